package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/services/zookeeper"
)

// Config holds the keys under "rules".
type Config struct {
	Root    string `help:"the ZooKeeper node that holds plugin, selector and rule"`
	File    string `help:"the JSON or YAML file to follow when there is no zookeeper.servers; if not set, rules.yaml, which need not exist"`
	Default string `help:"what to do with a tuple that matches no rule: pass, drop or a label"`
}

// DefaultConfig returns the defaults.
func DefaultConfig() Config { return Config{Root: "/upspout/rules", Default: "pass"} }

// Validate reports what is wrong with c.
func (c Config) Validate() error {
	if err := zookeeper.CheckPath(c.Root); err != nil {
		return fmt.Errorf("rules.root: %w", err)
	}
	return nil
}

// A store is where the rules are kept.
type store interface {
	fmt.Stringer
	// follow calls f with the rules as they are, and then with each change, until ctx ends.
	follow(ctx context.Context, f func(news)) error
	read(ctx context.Context) (tree, error)
	// write replaces the rules, all at once, by what edit makes of them. It may call edit more than once.
	// For a refresh, the result of edit does not depend on its argument.
	write(ctx context.Context, refresh bool, edit func(tree) (tree, error)) error
}

// news is either an error or the whole tree, which is lent for the length of the call.
type news struct {
	err       error
	nodes     tree
	touched   []string // if not nil, no other path has changed since the last tree
	refreshed bool
}

func newStore(config Config, session *zookeeper.Session) store {
	if session != nil && session.Configured() {
		return &zooStore{session: session, root: config.Root}
	}
	return &fileStore{path: cmp.Or(config.File, defaultFile), optional: config.File == ""}
}

// Rules follows the stored rules, and keeps the last good ones compiled. It is safe for concurrent use.
type Rules struct {
	store    store
	shapes   shapes
	fallback Action
	log      *zap.Logger
	stop     func()

	current atomic.Pointer[Snapshot]
	status  atomic.Pointer[Status]

	publishing    sync.Mutex
	subscriptions []*subscription
}

// Status says how well the rules in force reflect the stored ones.
type Status struct {
	// Stale says why the rules in force may be out of date: the store cannot be read, or a plugin that this program
	// consults has a bad node. It is nil if they are not.
	Stale error
	// LastError is the latest fault, in any plugin. It stays after the fault is mended.
	LastError   error
	LastErrorAt time.Time
}

// New returns rules that come from ZooKeeper if session is configured, and otherwise from a file. Session may be nil.
// The schemas are the plugins that the program consults. Nothing is read before [Rules.Start].
func New(config Config, session *zookeeper.Session, log *zap.Logger, schemas ...AnySchema) (*Rules, error) {
	shapes, err := shapesOf(schemas)
	if err = cmp.Or(err, config.Validate()); err != nil {
		return nil, err
	}
	r := &Rules{store: newStore(config, session), shapes: shapes, fallback: actionOf(config.Default, ""), stop: func() {}}
	r.log = log.Named("rules").With(zap.Stringer("source", r.store))
	r.current.Store(&Snapshot{plans: make([]*plan, len(shapes))})
	r.status.Store(&Status{Stale: errors.New("not loaded yet")})
	return r, nil
}

// Start loads the rules, and goes on following them until [Rules.Stop]. It fails if they cannot be read or a plugin that
// the program consults is bad, since there is no last good set to fall back on; it may then be called again.
func (r *Rules) Start(ctx context.Context) error {
	following, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	stop := func() { cancel(); running.Wait() }
	loaded := make(chan error, 1)
	running.Go(func() { r.follow(following, loaded) })
	var err error
	select {
	case err = <-loaded:
	case <-ctx.Done():
		err = fmt.Errorf("no answer: %w", context.Cause(ctx))
	}
	if err != nil {
		stop()
		return fmt.Errorf("rules: cannot load %s: %w", r.store, err)
	}
	r.stop = stop
	return nil
}

// Stop ends the following. The last snapshot stays usable.
func (r *Rules) Stop() { r.stop() }

// follow sends one result to loaded, and goes no further if that is an error.
func (r *Rules) follow(ctx context.Context, loaded chan<- error) {
	b := newBuilder(r.shapes)
	var first sync.Once
	var failed error
	accept := func(n news) {
		if failed == nil {
			err := r.accept(b, n)
			first.Do(func() { failed = err; loaded <- err })
		}
	}
	if err := r.store.follow(ctx, accept); err != nil {
		accept(news{err: err})
	}
}

// accept puts what is good in n into force, and returns why the rules are stale.
func (r *Rules) accept(b *builder, n news) error {
	old := r.Snapshot()
	if n.err != nil {
		r.report(old, n.err, n.err)
		return n.err
	}
	next, events := b.build(old, n)
	consulted, all := b.problems()
	stale := errors.Join(consulted...)
	// The status follows the snapshot, so that rules which are said to be fresh are in force.
	defer r.report(old, stale, errors.Join(all...))
	if first := old.version == 0; first && stale == nil || !first && len(events) > 0 {
		changes := len(events)
		if first || n.refreshed {
			events = []Event{{Type: Refreshed}}
		}
		r.publish(next, events)
		r.log.Info("rules in force", zap.Uint64("version", next.version), zap.Int("changes", changes))
	}
	return stale
}

func (r *Rules) report(old *Snapshot, stale, fault error) {
	status := *r.status.Load()
	running := old.version > 0
	if fault != nil && (status.LastError == nil || fault.Error() != status.LastError.Error() || status.Stale == nil && stale != nil) {
		status.LastError, status.LastErrorAt = fault, time.Now()
		if running || stale == nil {
			r.log.Error("keeping the last good rules", zap.Error(fault))
		}
	}
	if running && status.Stale != nil && stale == nil {
		r.log.Info("the rules are up to date again")
	}
	status.Stale = stale
	r.status.Store(&status)
}

// Snapshot returns the rules in force. It takes no lock.
func (r *Rules) Snapshot() *Snapshot { return r.current.Load() }

// Status returns how things stand now.
func (r *Rules) Status() Status { return *r.status.Load() }

// Check returns an error while the rules are stale.
func (r *Rules) Check(context.Context) error {
	if stale := r.Status().Stale; stale != nil {
		return fmt.Errorf("the rules are stale, and version %d stays in force: %w", r.Snapshot().version, stale)
	}
	return nil
}
