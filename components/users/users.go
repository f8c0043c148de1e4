package users

import (
	"context"

	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/topology"
)

// ID returns a user's key, for [topology.Fields]. Grouped by it all the way, the last row of each id is the one stored.
func ID(user repository.User) int64 { return user.ID }

// FilterBolt passes on the users that the filter service allows.
type FilterBolt struct{ filter *services.FilterService }

// NewFilterBolt needs [services.Module].
func NewFilterBolt(filter *services.FilterService) *FilterBolt { return &FilterBolt{filter} }

// Execute emits user, if it is allowed.
func (b *FilterBolt) Execute(_ context.Context, user repository.User, out *topology.Emitter[repository.User]) error {
	if b.filter.Allows(user) {
		out.Emit(user)
	}
	return nil
}

// StoreBolt is a sink that upserts users.
type StoreBolt struct{ users repository.UserRepository }

// NewStoreBolt needs [repository.UserModule].
func NewStoreBolt(users repository.UserRepository) *StoreBolt { return &StoreBolt{users} }

// Write saves all of batch, or none.
func (b *StoreBolt) Write(ctx context.Context, batch []repository.User) error {
	return b.users.SaveAll(ctx, batch)
}
