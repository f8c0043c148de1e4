package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/upspout/upspout/fault"
)

const (
	// After emptyCalls calls of Next in a row that emit nothing, a spout sleeps between calls: a millisecond at first,
	// as in Storm, and later up to maxEmptySleep.
	emptyCalls    = 64
	maxEmptySleep = 10 * time.Millisecond
)

// Nexter is a spout. S is the type by which it knows its [Outlet].
type Nexter[S any] interface {
	Next(ctx context.Context, out *S) error
}

// NewSpout returns the node of a spout of type C.
func NewSpout[C, T, S any](name string, constructor any, source func(*Outlet[T]) *S) *Node {
	node := newSpout[C](name, constructor, source)
	node.standIn = standIn[T]
	return node
}

// newSpout leaves out the stand-in, whose own replay spout would make the instantiation endless.
func newSpout[C, T, S any](name string, constructor any, source func(*Outlet[T]) *S) *Node {
	node := newNode[C](KindSpout, name, constructor, func(t *Task) runner {
		s := &spout[T, S]{task: t}
		t.acker = newAcker(t)
		s.source, s.out.acker = source(&s.out), t.acker
		return s
	})
	node.Out = reflect.TypeFor[T]()
	return node
}

type spout[T, S any] struct {
	task   *Task
	nexter Nexter[S]
	out    Outlet[T]
	source *S

	empty int      // calls in a row that emitted nothing
	tries attempts // calls in a row that failed
}

// sized is a spout that knows how far it has got.
type sized interface {
	Progress() (done, total int64)
}

func (s *spout[T, S]) bind(component any) error {
	s.nexter = component.(Nexter[S])
	s.out.init(s.task)
	s.task.acker.spout, _ = component.(acknowledger)
	if size, ok := component.(sized); ok {
		s.task.size.Store(&size)
	}
	return nil
}

func (s *spout[T, S]) settle() { s.out.nudge() }

// read calls Next while the run is active, until the source ends or the run stops.
func (s *spout[T, S]) read() {
	t := s.task
	for {
		t.executor.alert.Store(0)
		ctx := t.run.gate.pass()
		if ctx == nil {
			break
		}
		if !t.acker.catchUp(ctx) {
			continue
		}
		err := s.loop(ctx)
		s.out.flush(nil)
		// Only io.EOF itself ends a source: one that is wrapped is how a broken connection is often reported.
		if err == io.EOF { //nolint:errorlint // see above
			break
		}
		if err != nil {
			s.failed(ctx, err)
		} else if s.empty >= emptyCalls {
			sleep(ctx, min(time.Duration(s.empty/emptyCalls)*time.Millisecond, maxEmptySleep))
		}
	}
	t.recovered(reading)
	t.finish()
}

// loop is the hot path. It calls Next until that fails or has nothing to give, or the executor is alerted.
func (s *spout[T, S]) loop(ctx context.Context) (err error) {
	defer catch(&err)
	alert, nexter, source, out := &s.task.executor.alert, s.nexter, s.source, &s.out
	for alert.Load() == 0 {
		n, laps := out.n, out.laps
		err := nexter.Next(ctx, source)
		emitted := n != out.n || laps != out.laps
		if s.tries.failed > 0 && (err == nil || emitted) {
			s.tries = attempts{}
			s.task.recovered(reading)
		}
		if err != nil {
			return err
		}
		if emitted {
			s.empty = 0
		} else if s.empty++; s.empty >= emptyCalls {
			break
		}
	}
	return nil
}

func (s *spout[T, S]) failed(ctx context.Context, err error) {
	t := s.task
	_, panicked := errors.AsType[*panicError](err)
	if panicked || fault.IsRejected(err) {
		// The spout has probably moved past some input. The letter is stored before any later ack can cover that up.
		t.bury(payload{}, nil, err, 1)
		t.letters.wait(t.run.ctx, 0)
	}
	switch {
	case fault.IsRejected(err):
		s.tries = attempts{}
		t.recovered(reading)
	case ctx.Err() != nil: // how Next answers a stop or a pause
	case s.tries.again(t, err, false):
		t.failed(reading, err, false)
		sleep(ctx, t.backoff(err, s.tries.failed))
	default:
		t.run.fail(fmt.Errorf("%s: %w", t.node.Component.Label, err))
	}
}
