package task

import (
	"errors"
	"fmt"

	"github.com/upspout/upspout/deadletter"
)

var errInputEnded = errors.New("the component's input has ended")

// Redeliver gives a letter's tuple to the running task that it failed on, so that it meets that task's state. It
// returns nil once the tuple and all that descends from it are done, which may be as new dead letters.
// All of the graph's tasks must be in this run.
func (r *Run) Redeliver(letter deadletter.Letter) error {
	node := r.graph.Node(letter.Component)
	if node == nil || node.input == nil {
		return fmt.Errorf("the topology has no bolt or sink %q", letter.Component)
	}
	in, err := node.input.revive(letter)
	if err != nil {
		return err
	}
	tasks := r.Tasks(node)
	t := tasks[max(letter.Task, 0)%len(tasks)]
	outcome := make(chan error, 1)
	t.Do(func() {
		if t.inputEnded.Load() { // its subscribers may have flushed already
			outcome <- errInputEnded
			return
		}
		in.Adopt(0, func() {
			if !r.over.Load() {
				outcome <- nil
			}
		})
		t.counts.received.Add(1)
		t.runner.(consumer).process(in)
	})
	select {
	case err = <-outcome:
		return err
	case <-r.ctx.Done():
	}
	select {
	case err = <-outcome: // it was done in the last moments of the drain
		return err
	default:
		return errors.New("the run ended first")
	}
}

func (t *batchType[T]) revive(letter deadletter.Letter) (Batch, error) {
	value, err := tupleOf[T](letter)
	if err != nil {
		return nil, err
	}
	return t.copyOf([]T{value}, []uint32{0}, nil), nil
}
