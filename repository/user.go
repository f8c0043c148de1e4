package repository

import (
	"context"
	"embed"
)

//go:embed migrations
var userMigrations embed.FS

// UserSchema returns the migrations of the table example_users, for [Open].
func UserSchema() Schema { return Schema{Name: "example_users", Files: userMigrations} }

// User is a row of example_users.
type User struct {
	ID    int64  `db:"id" json:"id"`
	Name  string `db:"name" json:"name"`
	Email string `db:"email" json:"email"`
	Age   int    `db:"age" json:"age"`
}

// UserRepository stores users. Its calls join the transaction that their context is in.
type UserRepository interface {
	// SaveAll inserts or updates all of the users, or none. Of those with one ID, the last wins.
	SaveAll(ctx context.Context, users []User) error
	// FindByID returns an error that wraps [ErrNotFound] if there is no such user.
	FindByID(ctx context.Context, id int64) (User, error)
	// Find returns the users that query selects.
	Find(ctx context.Context, query Query) ([]User, error)
	// Count returns the number of users.
	Count(ctx context.Context) (int64, error)
	// DeleteAll deletes every user, and returns how many there were.
	DeleteAll(ctx context.Context) (int64, error)
}

// NewUserRepository returns the users of db, which has [UserSchema].
func NewUserRepository(db *DB) (UserRepository, error) {
	users, err := New[User](db, "example_users")
	if err != nil {
		return nil, err
	}
	return userRepository{users}, nil
}

type userRepository struct{ *Repository[User] }

func (r userRepository) FindByID(ctx context.Context, id int64) (User, error) {
	return r.Repository.FindByID(ctx, id)
}

func (r userRepository) Count(ctx context.Context) (int64, error) {
	return r.Repository.Count(ctx, Query{})
}
