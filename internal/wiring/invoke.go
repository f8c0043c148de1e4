package wiring

import (
	"context"
	"errors"
	"fmt"
)

// Invoke builds and starts only what function's parameters need, calls it, and stops what it started. The function
// returns nothing, or an error. Faults in the parts of spec that it does not need do not stand in its way.
func Invoke(ctx context.Context, spec Spec, function any) (err error) {
	n := &node{Declaration: &Declaration{Kind: kindCommand, Site: Caller(), Constructor: function}, title: "the command"}
	if err := n.parse(); err != nil {
		return &Faults{[]Fault{{Message: fmt.Sprintf("%s %v", n, err)}}}
	} else if len(n.outputs) > 0 {
		return &Faults{[]Fault{{Message: fmt.Sprintf("%s must return nothing, or an error", n)}}}
	}
	p := newPlan(spec)
	p.link(n)
	t := p.traverse([]*node{n})
	if err := t.faults.err(); err != nil {
		return err
	}
	defer func() { err = p.redacted(err) }()
	b := p.newBuild(t.order, newBuilt(), false)
	if err := b.run(ctx); err != nil {
		return err
	}
	_, err = n.call(n.arguments(b.valueOf, appender{b.starter, n}))
	if stopErr := p.stop(context.WithoutCancel(ctx), b.snapshot()); stopErr != nil {
		return errors.Join(err, stopErr)
	}
	return err
}
