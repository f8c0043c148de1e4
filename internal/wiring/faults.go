package wiring

import (
	"fmt"
	"strings"
)

// Fault is one mistake in wiring or configuration.
type Fault struct {
	Message string
	Hints   []string // the chain that led there, near misses, and the likely fix
}

// String returns the message, with each hint on an indented line of its own.
func (f Fault) String() string {
	return strings.Join(append([]string{f.Message}, f.Hints...), "\n    ")
}

// Faults is the error of a container that cannot be built. No constructor has run.
type Faults struct{ List []Fault }

func (f *Faults) Error() string {
	if len(f.List) == 1 {
		return f.List[0].String()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%d faults:", len(f.List))
	for _, fault := range f.List {
		b.WriteString("\n" + fault.String())
	}
	return b.String()
}

// faultList gathers faults, each once.
type faultList struct {
	list []Fault
	seen map[string]bool
}

func (l *faultList) add(message string, hints ...string) {
	if l.seen[message] {
		return
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	l.seen[message] = true
	l.list = append(l.list, Fault{message, hints})
}

func (l *faultList) addErrors(errs []error) {
	for _, err := range errs {
		l.add(err.Error())
	}
}

func (l *faultList) addAll(faults []Fault) {
	for _, fault := range faults {
		l.add(fault.Message, fault.Hints...)
	}
}

func (l *faultList) err() error {
	if len(l.list) == 0 {
		return nil
	}
	return &Faults{l.list}
}
