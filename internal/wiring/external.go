package wiring

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"
)

// fxKey is how fx tells values apart.
type fxKey struct {
	t   reflect.Type
	tag reflect.StructTag
}

// fxName writes a key as fx's events do.
func fxName(k key) string {
	if k.name == "" {
		return k.t.String()
	}
	return fmt.Sprintf("%s[name = %q]", k.t, k.name)
}

func (p *plan) fxProvides(k key) bool {
	if len(p.fromFx) == 0 {
		return false
	}
	_, ok := p.fromFx[fxName(k)]
	return ok
}

// probeFx learns what the raw options provide. Options are sealed, so it makes an application of them and listens to
// its events. The application's last provider is malformed, which ends it before it invokes anything.
func (p *plan) probeFx() {
	p.fromFx = map[string]Site{}
	for _, raw := range p.raw {
		listener := &provisions{}
		fx.New(fx.Options(raw.options...), fx.Module("end", fx.Provide(0)), fx.WithLogger(func() fxevent.Logger { return listener }))
		for _, name := range listener.names {
			p.fromFx[name] = raw.site
		}
	}
}

type provisions struct{ names []string }

func (l *provisions) LogEvent(event fxevent.Event) {
	switch e := event.(type) {
	case *fxevent.Provided:
		if !e.Private && e.Err == nil && !strings.HasPrefix(e.ConstructorName, "go.uber.org/fx.") {
			l.names = append(l.names, e.OutputTypeNames...)
		}
	case *fxevent.Supplied:
		l.names = append(l.names, e.TypeName)
	}
}

// externalNode returns the node that stands for a value, or a group, that fx supplies.
func (p *plan) externalNode(d *need) *node {
	k := fxKey{d.t, tag("name", d.name)}
	if d.fxGroup != "" {
		k.tag = tag("group", d.fxGroup)
	}
	if n, ok := p.external[k]; ok {
		return n
	}
	n := p.add(&node{Declaration: &Declaration{Kind: KindFx, Site: p.fromFx[fxName(d.key)]}, title: "di.Fx"})
	n.outputs = []*output{{key: d.key, node: n, tag: k.tag, offered: d.fxGroup == ""}}
	p.external[k] = n
	if d.fxGroup != "" {
		n.title = fmt.Sprintf("fx group %q", d.fxGroup)
		for _, o := range p.global.all {
			if name, _, _ := strings.Cut(o.fxGroup, ","); name == d.fxGroup && !o.node.PerTask {
				n.feeders = append(n.feeders, o.node)
			}
		}
	}
	return n
}

// fxError rewrites an error of fx's without the frames of generated functions.
func fxError(err error) error {
	clauses := slices.DeleteFunc(strings.Split(err.Error(), ": "), func(clause string) bool {
		return strings.Contains(clause, "reflect") && strings.Contains(clause, "makeFuncStub") || strings.Contains(clause, "di#")
	})
	lines := strings.Split(strings.Join(clauses, ": "), "\n")
	if len(lines) > 2 { // the stack of a failed option lies between its first line and its last
		lines = []string{strings.TrimSuffix(lines[0], " from:"), lines[len(lines)-1]}
	}
	return &failure{"di.Fx: " + strings.Join(lines, " "), err}
}

// refusal stands in for fx's Shutdowner, whose requests only an application that runs itself would hear.
type refusal struct{}

func (refusal) Shutdown(...fx.ShutdownOption) error {
	return errors.New("fx.Shutdowner is not supported: a run ends with its sources, a signal or its context")
}
