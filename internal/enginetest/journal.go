package enginetest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/topology"
)

const pollEvery = 10 * time.Millisecond

var module = di.NewModule("enginetest",
	di.Config("enginetest", journal{}),
	di.Provide(func(j journal) deadletter.Store { return letterJournal{journal: j} }),
)

// journal is the directory through which components and test talk. A case has a file for each kind of event, and one
// for each gate that has been opened.
type journal struct{ Dir string }

// event is something that a component saw.
type event struct {
	Task int
	Text string
	N    int
}

func appendLines[T any](j journal, name string, values ...T) error {
	var lines bytes.Buffer
	for _, value := range values {
		if err := json.NewEncoder(&lines).Encode(value); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(filepath.Join(j.Dir, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines.Bytes())
	return errors.Join(err, file.Close())
}

func readLines[T any](j journal, name string) []T {
	data, _ := os.ReadFile(filepath.Join(j.Dir, name)) // there is no file before the first line
	var values []T
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var value T
		if decoder.Decode(&value) != nil {
			return values
		}
		values = append(values, value)
	}
}

func (j journal) isOpen(gate string) bool {
	_, err := os.Stat(filepath.Join(j.Dir, gate+".gate"))
	return err == nil
}

// probe is a component's side of the journal.
type probe struct {
	journal journal
	task    *topology.Task
}

// caseOf returns the name of the case that a component belongs to.
func caseOf(component string) string {
	name, _, _ := strings.Cut(component, "-")
	return name
}

func (p probe) file(kind string) string { return caseOf(p.task.Component()) + "." + kind }

func (p probe) record(kind string, events ...event) error {
	for i := range events {
		events[i].Task = p.task.Index()
	}
	return appendLines(p.journal, p.file(kind), events...)
}

func (p probe) isOpen(gate string) bool { return p.journal.isOpen(p.file(gate)) }

// await blocks until the test opens a gate.
func (p probe) await(ctx context.Context, gate string) error {
	for !p.isOpen(gate) {
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// letterJournal stores a case's dead letters in the journal. It is down for the case "unstored" until told otherwise.
type letterJournal struct {
	deadletter.Store
	journal journal
}

func (l letterJournal) Put(_ context.Context, letters []deadletter.Letter) error {
	name := caseOf(letters[0].Component)
	if name == "unstored" && !l.journal.isOpen("unstored.store") {
		return errors.New("the store is down")
	}
	return appendLines(l.journal, name+".letters", letters...)
}
