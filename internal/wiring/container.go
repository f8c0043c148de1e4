package wiring

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/binding"
)

// Component is something that is built once for each task, such as a bolt.
type Component struct {
	Label       string // such as `bolt "filter"`, for faults
	Namespace   string // the topology's name
	Site        Site
	Constructor any // returns Result, or (Result, error)
	Result      reflect.Type
	// Options that provide or replace are private to the component, and shadow the modules' own; imports are global.
	// A Config here is bound at PREFIX and at NAMESPACE.PREFIX, or only at the latter if two namespaces use the prefix.
	Options []Option
}

// Spec is all that a container is made of.
type Spec struct {
	Modules    []*Module
	Options    []Option // at the root, such as a test's Replace
	Components []*Component
	TaskTypes  []reflect.Type  // the types that the engine passes to [Scope.Build]
	Config     *binding.Values // nil means the defaults
	Logger     *zap.Logger     // nil means no logs
	// Partial says that Config may hold keys of modules that are not here, such as those that [Container.Extend] will
	// add, so that an unknown key is no fault.
	Partial bool
}

// Container holds the singletons of one run. Its methods are safe for concurrent use.
type Container struct {
	plan      *plan
	reach     *traversal
	units     map[*Component]*unit
	family    *family
	extension bool

	once     sync.Once
	bootErr  error
	registry atomic.Pointer[registry]
}

// New binds configuration and checks the wiring. It runs no constructor. Its error is a [*Faults].
func New(spec Spec) (*Container, error) {
	c := check(spec)
	if err := c.reach.faults.err(); err != nil {
		return nil, err
	}
	return c, nil
}

func check(spec Spec) *Container {
	p := newPlan(spec)
	c := &Container{plan: p, reach: p.traverse(p.roots), units: map[*Component]*unit{}, family: &family{built: newBuilt()}}
	c.reach.checkRest()
	p.checkFx(c.reach)
	for _, u := range p.units {
		c.units[u.Component] = u
	}
	return c
}

// Extend returns a container of c's modules and options, and those of spec. It shares each singleton with c and with
// c's other extensions: whichever boots first builds it. It has c's configuration, in which an unknown key is a
// fault only if it lies in a section that the extension has: any other may be for a later one.
// The extension is booted by its own Boot, which fails if a singleton that is already built would take something new.
// Its Stop stops only what is private to its components; c's stops all.
func (c *Container) Extend(spec Spec) (*Container, error) {
	base := c.plan.spec
	spec.Modules = slices.Concat(base.Modules, spec.Modules)
	spec.Options = slices.Concat(base.Options, spec.Options)
	spec.Config = base.Config
	spec.Logger = cmp.Or(spec.Logger, base.Logger)
	spec.Partial = true
	if spec.TaskTypes == nil {
		spec.TaskTypes = base.TaskTypes
	}
	extension := check(spec)
	c.family.keysMu.Lock()
	defer c.family.keysMu.Unlock()
	if c.family.keys == nil {
		c.family.keys = binding.NewBinder(base.Config)
	}
	extension.reach.faults.addErrors(extension.plan.binder.Stray(c.family.keys))
	c.family.keys.Learn(extension.plan.binder)
	if err := extension.reach.faults.err(); err != nil {
		return nil, err
	}
	extension.family, extension.extension = c.family, true
	return extension, nil
}

// UnknownKeys returns a fault for each key that no extension has had so far, or nil if there has been no extension.
func (c *Container) UnknownKeys() []error {
	c.family.keysMu.Lock()
	defer c.family.keysMu.Unlock()
	if c.family.keys == nil {
		return nil
	}
	return c.family.keys.Unknown()
}

// Boot builds the services and all that they and the components need, and runs the start hooks. The first call does
// the work; the others wait and share its result. Transient errors are retried until boot.timeout ends. After a
// failure, what had started has been stopped.
func (c *Container) Boot(ctx context.Context) error {
	c.once.Do(func() { c.bootErr = c.plan.redacted(c.boot(ctx)) })
	return c.bootErr
}

func (c *Container) boot(ctx context.Context) error {
	c.family.mu.Lock()
	defer c.family.mu.Unlock()
	if c.family.stopped {
		return errors.New("the container has been stopped")
	}
	if err := c.family.built.latecomers(c.reach.order); err != nil {
		return err
	}
	if idle := c.plan.idleProfiles(); len(idle) > 0 && !c.plan.spec.Partial {
		c.plan.logger().Warn("a profile has no file and selects no provider", zap.Strings("profile", idle))
	}
	b := c.plan.newBuild(c.reach.order, c.family.built, true)
	if err := b.run(ctx); err != nil {
		return err
	}
	b.commit()
	c.family.hooks = append(c.family.hooks, b.snapshot()...)
	c.registry.Store(c.freeze(b))
	return nil
}

// Stop runs the stop hooks, newest first. One that fails, panics or overruns does not keep the others from running.
// Stop waits for a boot that is under way. It is safe to call twice, and without a boot.
func (c *Container) Stop(ctx context.Context) error {
	c.family.mu.Lock()
	defer c.family.mu.Unlock()
	var due []*hook
	c.family.hooks = slices.DeleteFunc(c.family.hooks, func(h *hook) bool {
		if c.extension && (h.owner == nil || !slices.Contains(c.plan.units, h.owner.owner)) {
			return false
		}
		due = append(due, h)
		return true
	})
	c.family.stopped = c.family.stopped || !c.extension
	return c.plan.redacted(c.plan.stop(ctx, due))
}

// Bound returns the value of a module's di.Config of type T, or its replacement. It needs no boot.
func Bound[T any](c *Container) (T, bool) {
	for _, o := range c.plan.global.byKey[key{t: reflect.TypeFor[T]()}] {
		if o.node.bound.IsValid() {
			return reflect.TypeAssert[T](o.node.bound)
		}
	}
	var zero T
	return zero, false
}

// Redact hides the configuration's secrets in text, such as an error's.
func (c *Container) Redact(text string) string { return c.plan.binder.Redact(text) }

// redacted returns err with no secret in its text.
func (p *plan) redacted(err error) error {
	if err == nil {
		return nil
	}
	if text := p.binder.Redact(err.Error()); text != err.Error() {
		return &failure{text, err}
	}
	return err
}
