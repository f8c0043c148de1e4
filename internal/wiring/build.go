package wiring

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"go.uber.org/fx"
)

// build is one fx application. Each singleton enters it as a generated function that takes the node's sources and
// returns its outputs, so that fx orders the calls, and plain fx modules can take part.
type build struct {
	*starter
	shared  *built // what other containers of the family have built
	raw     []*rawOptions
	wanted  []*node // the singletons to build, each after those that it needs
	offered []*node // further ones that the raw options may ask for

	running atomic.Pointer[node]
	values  map[*output]reflect.Value
	failure error // the constructor's own, which fx would bury
}

// newBuild prepares to build the singletons among nodes. The raw options take part if they are needed, or withFx.
func (p *plan) newBuild(nodes []*node, shared *built, withFx bool) *build {
	b := &build{starter: &starter{plan: p}, shared: shared, values: map[*output]reflect.Value{}}
	wanted := map[*node]bool{}
	for _, n := range nodes {
		withFx = withFx || n.Kind == KindFx
		if !n.PerTask && n.Kind != kindCommand {
			wanted[n] = true
			b.wanted = append(b.wanted, n)
		}
	}
	for _, raw := range p.raw {
		if withFx && !shared.raw[raw] {
			b.raw = append(b.raw, raw)
		}
	}
	if len(b.raw) == 0 {
		return b
	}
	for _, n := range p.nodes {
		offered := slices.ContainsFunc(n.outputs, func(o *output) bool { return o.offered })
		if offered && !wanted[n] && !n.PerTask && n.owner == nil && n.Kind != KindFx {
			b.offered = append(b.offered, n)
		}
	}
	return b
}

func (b *build) options(ctx context.Context) []fx.Option {
	var providers, decorators []any
	for _, n := range slices.Concat(b.wanted, b.offered) {
		switch {
		case n.Kind == KindFx && b.known(n) == nil:
		case n.Kind == KindReplacement && n.owner == nil && len(b.raw) > 0 && b.plan.fxProvides(n.outputs[0].key):
			decorators = append(decorators, b.provider(ctx, n))
		default:
			providers = append(providers, b.provider(ctx, n))
		}
	}
	options := []fx.Option{fx.Provide(providers...)}
	if len(b.raw) > 0 {
		decorators = append(decorators,
			func() fx.Lifecycle { return appender{b.starter, nil} },
			func() fx.Shutdowner { return refusal{} })
		options = append(options, fx.Decorate(decorators...), fx.RecoverFromPanics())
	}
	for _, raw := range b.raw {
		options = append(options, raw.options...)
	}
	return append(options, fx.Invoke(b.collector()), fx.NopLogger)
}

// known returns the node's values if nothing needs to run for them.
func (b *build) known(n *node) []reflect.Value {
	switch {
	case n.bound.IsValid():
		return []reflect.Value{n.bound}
	case n.Kind == KindFx:
		if value, ok := b.shared.external[n.outputs[0].fxKey()]; ok && n.outputs[0].offered {
			return []reflect.Value{value}
		}
	case n.owner == nil:
		return b.shared.providers[n.Declaration].values
	}
	return nil
}

func (o *output) fxKey() fxKey { return fxKey{o.t, o.tag} }

// provider returns the function that stands for n in fx.
func (b *build) provider(ctx context.Context, n *node) any {
	known := b.known(n)
	var sources []*output
	for _, d := range n.needs {
		if known != nil {
			break
		}
		sources = append(sources, d.sources...)
		if d.form == required && len(d.sources) == 0 { // only a raw option can reach n, and then fx reports it
			sources = append(sources, &output{key: d.key, tag: tag("name", d.name)})
		}
	}
	in, out := shapeOf[fx.In](sources), shapeOf[fx.Out](n.outputs)
	signature := reflect.FuncOf(in.types, append(out.types, errorType), false)
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		b.keep(sources, in.unpack(args))
		values, err := known, cmp.Or(n.invalid...)
		if known == nil {
			values, err = b.construct(ctx, n)
		}
		b.failure = cmp.Or(b.failure, err)
		b.keep(n.outputs, values)
		return append(out.pack(values), reflect.ValueOf(&err).Elem())
	}).Interface()
}

// collector returns the function whose invocation builds all that is wanted. It gets the values as fx has decorated them.
func (b *build) collector() any {
	var outputs []*output
	for _, n := range b.wanted {
		for _, o := range n.outputs {
			if o.fxGroup == "" {
				outputs = append(outputs, o)
			}
		}
	}
	in := shapeOf[fx.In](outputs)
	return reflect.MakeFunc(reflect.FuncOf(in.types, nil, false), func(args []reflect.Value) []reflect.Value {
		b.keep(outputs, in.unpack(args))
		return nil
	}).Interface()
}

func (b *build) keep(outputs []*output, values []reflect.Value) {
	for i, value := range values {
		b.values[outputs[i]] = value
	}
}

func (b *build) valueOf(o *output) reflect.Value { return b.values[o] }

func (b *build) construct(ctx context.Context, n *node) (values []reflect.Value, err error) {
	b.running.Store(n)
	defer b.running.Store(nil)
	err = b.retry(ctx, n, func() error {
		mark := b.count()
		if values, err = n.call(n.arguments(b.valueOf, appender{b.starter, n})); err != nil {
			b.truncate(mark)
		}
		return err
	})
	return values, err
}

// run builds and starts. If that fails, it stops what had started.
func (b *build) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, b.plan.boot.Timeout)
	defer cancel()
	returned, err := await(ctx, func() error {
		if err := fx.New(b.options(ctx)...).Err(); err != nil && b.failure == nil {
			return fxError(err)
		}
		return b.failure
	})
	if !returned {
		subject := "a constructor of di.Fx"
		if n := b.running.Load(); n != nil {
			subject = n.String()
		}
		err = b.overdue(ctx, subject)
	}
	if err == nil {
		err = b.start(ctx)
	}
	if err != nil {
		return b.rollBack(ctx, err)
	}
	return nil
}

// checkFx has fx itself check the raw options, in a dry run.
func (p *plan) checkFx(t *traversal) {
	if len(p.raw) == 0 || len(t.faults.list) > 0 {
		return
	}
	if err := fx.ValidateApp(p.newBuild(t.order, newBuilt(), true).options(context.Background())...); err != nil {
		t.faults.add(fxError(err).Error(), fmt.Sprintf("see the options given to di.Fx (%s)", p.raw[0].site))
	}
}
