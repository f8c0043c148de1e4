// Package fault classes errors by what should follow them.
//
// An error that is neither rejected nor transient is tried a few times, and its tuple then becomes a dead letter.
// Where one class wraps the other, the outermost counts.
package fault

import "errors"

type classed struct {
	error
	transient bool
}

func (c *classed) Unwrap() error { return c.error }

// Reject marks err as caused by data that will never succeed. It returns nil for nil.
func Reject(err error) error { return mark(err, false) }

// Transient marks err as caused by the outside world, so that the same call may work later. It returns nil for nil.
func Transient(err error) error { return mark(err, true) }

func mark(err error, transient bool) error {
	if err == nil {
		return nil
	}
	return &classed{err, transient}
}

// IsRejected reports whether err was marked by [Reject].
func IsRejected(err error) bool {
	c, ok := errors.AsType[*classed](err)
	return ok && !c.transient
}

// IsTransient reports whether err was marked by [Transient].
func IsTransient(err error) bool {
	c, ok := errors.AsType[*classed](err)
	return ok && c.transient
}
