package rules

import (
	"slices"
	"sync/atomic"

	"go.uber.org/zap"
)

// EventType says what happened to the rules.
type EventType uint8

// Refreshed means that anything may have changed: it stands for the first load, a refresh, or the changes that were made
// while the connection was lost.
const (
	Created EventType = iota
	Updated
	Deleted
	Refreshed
)

func (t EventType) String() string { return [...]string{"create", "update", "delete", "refresh"}[t] }

// Event is one change to the rules.
type Event struct {
	Type     EventType
	Entry    Entry     // as it is now, or as it was before it was deleted; empty for Refreshed
	Snapshot *Snapshot // already in force, with this change and all that were made along with it
}

// Listener is told of each change that comes into force.
type Listener interface {
	// RulesChanged is called for one event at a time, in order. Later changes wait until it returns.
	// It must not call [Rules.Listen].
	RulesChanged(Event)
}

// ListenerFunc makes a [Listener] of a function.
type ListenerFunc func(Event)

// RulesChanged calls f.
func (f ListenerFunc) RulesChanged(event Event) { f(event) }

type subscription struct {
	listener  Listener
	cancelled atomic.Bool
}

// Listen tells listener of changes until cancel is called. Its first event is always [Refreshed]: at once if the rules
// are loaded, and otherwise when they are.
func (r *Rules) Listen(listener Listener) (cancel func()) {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	s := &subscription{listener: listener}
	r.subscriptions = append(slices.DeleteFunc(r.subscriptions, func(s *subscription) bool { return s.cancelled.Load() }), s)
	if current := r.Snapshot(); current.version > 0 {
		r.tell(s, Event{Type: Refreshed, Snapshot: current})
	}
	return func() { s.cancelled.Store(true) }
}

func (r *Rules) publish(next *Snapshot, events []Event) {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	r.current.Store(next)
	for _, event := range events {
		event.Snapshot = next
		for _, s := range r.subscriptions {
			r.tell(s, event)
		}
	}
}

func (r *Rules) tell(s *subscription, event Event) {
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("a listener panicked", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	if !s.cancelled.Load() {
		s.listener.RulesChanged(event)
	}
}
