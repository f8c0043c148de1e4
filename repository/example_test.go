package repository_test

import (
	"context"
	"embed"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/fault"
	"github.com/upspout/upspout/repository"
)

type Account struct {
	ID      int64    `db:"id,key"`
	Owner   string   `db:"owner"`
	Balance int64    `db:"balance"`
	Labels  []string `db:"labels,json"`
}

//go:embed testdata/migrations
var migrations embed.FS

var Module = di.NewModule("accounts",
	di.Import(repository.Module),
	repository.Migrations("accounts", migrations),
	di.Provide(func(db *repository.DB) (*repository.Repository[Account], error) {
		return repository.New[Account](db, "example_accounts")
	}),
)

// withAccounts calls function with what it needs of Module, on a new SQLite file.
func withAccounts(function any) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	values := config.Map(map[string]string{"database.file": filepath.Join(dir, "example.db")})
	if err := di.Invoke(context.Background(), di.Spec{Modules: []*di.Module{Module}, Config: values}, function); err != nil {
		log.Panic(err)
	}
}

func ExampleRepository() {
	withAccounts(func(accounts *repository.Repository[Account]) error {
		ctx := context.Background()
		err := accounts.SaveAll(ctx, []Account{{1, "north", 50, nil}, {2, "south", 200, nil}, {1, "north", 300, []string{"new"}}})
		if err != nil {
			return err
		}
		richest, err := accounts.Find(ctx, repository.Where("balance >= $1", 100).OrderBy("-balance").Page(0, 20))
		fmt.Println(richest)
		return err
	})
	// Output: [{1 north 300 [new]} {2 south 200 []}]
}

func ExampleDB_InTx() {
	withAccounts(func(db *repository.DB, accounts *repository.Repository[Account]) error {
		ctx := context.Background()
		err := db.InTx(ctx, func(ctx context.Context) error {
			if err := accounts.Save(ctx, Account{ID: 1, Owner: "north", Balance: 5}); err != nil {
				return err
			}
			_, err := db.Conn(ctx).ExecContext(ctx, "UPDATE example_accounts SET balance = balance - $1", 10)
			return err
		})
		fmt.Println("rejected:", fault.IsRejected(err))

		count, err := accounts.Count(ctx, repository.Query{})
		fmt.Println("accounts:", count)
		return err
	})
	// Output:
	// rejected: true
	// accounts: 0
}

type Warehouse struct{ *repository.DB }

var WarehouseModule = repository.NewModule[Warehouse]("warehouse", repository.Schema{Name: "accounts", Files: migrations})

func ExampleNewModule() {
	values := config.Map(map[string]string{"warehouse.url": "postgres://127.0.0.1/warehouse"})
	_, err := di.New(di.Spec{Modules: []*di.Module{WarehouseModule}, Config: values})
	fmt.Println("faults:", err)
	// Output: faults: <nil>
}
