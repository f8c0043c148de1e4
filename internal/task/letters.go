package task

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/kr/pretty"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/fault"
)

// maxUnstored is how many of a task's dead letters may wait for the store before the task does.
const maxUnstored = 1000

// payload is what a dead letter keeps of a tuple.
type payload struct {
	text       string
	replayable bool
}

// payloadOf returns value as JSON if that reads back as the same value, and otherwise a dump.
func payloadOf[T any](value T) payload {
	var whole payload
	_ = call(func() error { // a failure, in the user's marshalling methods too, leaves the dump
		text, err := json.Marshal(&value)
		var back T
		if err == nil && json.Unmarshal(text, &back) == nil {
			everyField := cmp.Exporter(func(reflect.Type) bool { return true })
			whole = payload{string(text), reflect.DeepEqual(value, back) || cmp.Equal(value, back, everyField, cmpopts.EquateEmpty())}
		}
		return nil
	})
	if whole.replayable {
		return whole
	}
	return payload{text: pretty.Sprint(value)}
}

// unreplayable is the payload of a tuple that failed between two components, and so has none to enter again.
func unreplayable[T any](value T) payload { return payload{text: payloadOf(value).text} }

// unstored is a dead letter on its way to the store, with the pin that keeps its message from being acked.
type unstored struct {
	letter deadletter.Letter
	pin    *pin
}

// bury queues a dead letter, and releases p once it is stored. Any goroutine may call it.
func (t *Task) bury(input payload, p *pin, err error, attempts int) {
	letter := deadletter.Letter{
		Topology: t.run.graph.Name, Component: t.node.Name, Task: t.index,
		Payload: input.text, Replayable: input.replayable,
		Error: t.note("dead letter", err), Attempts: attempts, Time: time.Now(),
	}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		letter.Stack = panicked.stack
	}
	if t.letters.add(unstored{letter, p}) > maxUnstored {
		t.letters.wait(t.run.ctx, maxUnstored)
	}
}

func (t *Task) storeLetters(queued []unstored) {
	letters := make([]deadletter.Letter, len(queued))
	for i, u := range queued {
		letters[i] = u.letter
	}
	result, _ := t.persistInBackground(storing, func() error {
		return fault.Transient(call(func() error { return t.run.putLetters(letters) }))
	})
	if result == succeeded {
		t.counts.deadLetters.Add(int64(len(queued)))
		for _, u := range queued {
			u.pin.release()
		}
	}
}

func (r *Run) putLetters(letters []deadletter.Letter) error {
	services, err := di.Resolve[*engineServices](r.container)
	if err != nil {
		return err
	}
	return services.letters.Put(r.ctx, letters)
}
