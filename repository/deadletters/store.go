package deadletters

import (
	"context"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.uber.org/fx"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
)

const table = "upspout_dead_letters"

//go:embed migrations
var migrations embed.FS

// Module provides the [deadletter.Store], unless another module does. A run without dead letters creates no file and
// no table for its sake, but the boot fails if Postgres refuses database.url.
var Module = di.NewModule("deadletters",
	di.Import(repository.Module),
	repository.Migrations(Schema().Name, migrations),
	di.Provide(func(db repository.OnDemand, lifecycle fx.Lifecycle) (deadletter.Store, error) {
		lifecycle.Append(fx.StartHook(db.Probe))
		return New(db.DB)
	}, di.IfMissing()),
)

// Schema returns the migrations of the store's table, for [repository.Open].
func Schema() repository.Schema { return repository.Schema{Name: "dead_letters", Files: migrations} }

// row is a letter as it is stored.
type row struct {
	ID         int64     `db:"id,readonly"`
	Topology   string    `db:"topology"`
	Component  string    `db:"component"`
	Task       int       `db:"task"`
	Payload    string    `db:"payload"`
	Raw        []byte    `db:"raw"`
	Replayable bool      `db:"replayable"`
	Error      string    `db:"error"`
	Stack      string    `db:"stack"`
	Attempts   int       `db:"attempts"`
	FailedAt   time.Time `db:"failed_at"`
}

type store struct{ rows *repository.Repository[row] }

// New returns the store in db, which has [Schema].
func New(db *repository.DB) (deadletter.Store, error) {
	rows, err := repository.New[row](db, table)
	if err != nil {
		return nil, err
	}
	return store{rows}, nil
}

func (s store) Put(ctx context.Context, letters []deadletter.Letter) error {
	stored := make([]row, len(letters))
	for i, l := range letters {
		stored[i] = row{
			Topology: storable(l.Topology), Component: storable(l.Component), Task: l.Task,
			Payload: storable(l.Payload), Replayable: l.Replayable,
			Error: storable(l.Error), Stack: storable(l.Stack), Attempts: l.Attempts, FailedAt: l.Time,
		}
		if stored[i].Payload != l.Payload {
			stored[i].Raw = []byte(l.Payload)
		}
	}
	return s.rows.InsertAll(ctx, stored)
}

// storable replaces what a text column can't hold.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func (s store) List(ctx context.Context, filter deadletter.Filter) ([]deadletter.Letter, error) {
	stored, err := s.rows.Find(ctx, selecting(filter))
	if err != nil {
		return nil, err
	}
	letters := make([]deadletter.Letter, len(stored))
	for i, r := range stored {
		letters[i] = deadletter.Letter{
			ID: r.ID, Topology: r.Topology, Component: r.Component, Task: r.Task, Payload: r.Payload,
			Replayable: r.Replayable, Error: r.Error, Stack: r.Stack, Attempts: r.Attempts, Time: r.FailedAt.UTC(),
		}
		if r.Raw != nil {
			letters[i].Payload = string(r.Raw)
		}
	}
	return letters, nil
}

func (s store) Delete(ctx context.Context, filter deadletter.Filter) (int64, error) {
	return s.rows.Delete(ctx, selecting(filter))
}

func selecting(filter deadletter.Filter) repository.Query {
	condition, args := "id > $1", []any{filter.AfterID}
	and := func(comparison string, arg any) {
		args = append(args, arg)
		condition += fmt.Sprintf(" AND %s $%d", comparison, len(args))
	}
	if filter.Topology != "" {
		and("topology =", storable(filter.Topology))
	}
	if filter.Component != "" {
		and("component =", storable(filter.Component))
	}
	if !filter.Before.IsZero() {
		and("failed_at <", filter.Before)
	}
	if len(filter.IDs) > 0 { // written out, as both databases limit the number of arguments
		ids := make([]string, len(filter.IDs))
		for i, id := range filter.IDs {
			ids[i] = strconv.FormatInt(id, 10)
		}
		condition += " AND id IN (" + strings.Join(ids, ",") + ")"
	}
	if filter.Limit > 0 {
		condition = fmt.Sprintf("id IN (SELECT id FROM %s WHERE %s ORDER BY id LIMIT %d)", table, condition, filter.Limit)
	}
	return repository.Where(condition, args...)
}
