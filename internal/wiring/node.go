package wiring

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/fx"
)

var (
	errorType     = reflect.TypeFor[error]()
	lifecycleType = reflect.TypeFor[fx.Lifecycle]()
	slotType      = reflect.TypeFor[anySlot]()
)

// key is what a consumer asks for.
type key struct {
	t    reflect.Type
	name string
}

func (k key) String() string {
	if k.name == "" {
		return k.t.String()
	}
	return fmt.Sprintf("%s named %q", k.t, k.name)
}

// node is a declaration's part in one container.
type node struct {
	*Declaration
	id       int
	module   string
	owner    *unit  // the component that it is private to, if any
	title    string // in place of the label that its declaration implies
	function reflect.Value
	bound    reflect.Value // what it provides, if it has no function
	invalid  []error       // the faults of a Config
	broken   bool          // its shape is a fault, so it is not followed
	needs    []*need
	outputs  []*output
	feeders  []*node // those that add to the fx group that it stands for
}

// output is one value that a node provides.
type output struct {
	key
	node    *node
	at      position
	service string
	fxGroup string            // the group tag of an fx.Out field
	tag     reflect.StructTag // with its type, its key in fx
	offered bool              // consumers can ask for it
}

// need is one value that a node takes.
type need struct {
	key
	form     form
	declared reflect.Type // of the parameter or field
	at       position
	fxGroup  string
	sources  []*output
}

type form int

const (
	required   form = iota
	optional        // an Optional[T]
	zeroIfNone      // an fx.In field tagged optional
	group           // a Group[T]
	lifecycle
)

// position is a parameter or a result, or a field within one.
type position struct {
	index int // -1 for the marker of a node that has nothing else to ask fx for
	field []int
}

func (p position) in(values []reflect.Value) reflect.Value {
	if len(p.field) == 0 {
		return values[p.index]
	}
	return values[p.index].FieldByIndex(p.field)
}

func (p position) child(field int) position {
	return position{p.index, append(slices.Clip(p.field), field)}
}

// label names the node without its place.
func (n *node) label() string {
	switch {
	case n.title != "":
		return n.title
	case n.Kind == KindService:
		return fmt.Sprintf("service %q", n.Service)
	case n.Kind == KindConfig:
		return fmt.Sprintf("configuration %q", n.Prefix)
	case n.Kind == KindReplacement:
		return "di.Replace[" + n.Value.Type().String() + "]"
	case !n.function.IsValid():
		return "di.Provide"
	}
	name := functionName(n.function)
	if name == "" && len(n.outputs) > 0 && n.outputs[0].at.index >= 0 {
		return "the provider of " + n.outputs[0].t.String()
	}
	return cmp.Or(name, "di.Provide")
}

func (n *node) String() string {
	switch {
	case n.Site.File == "":
		return n.label()
	case n.module == "":
		return fmt.Sprintf("%s (%s)", n.label(), n.Site)
	}
	return fmt.Sprintf("%s (%s, module %s)", n.label(), n.Site, n.module)
}

// arguments assembles the constructor's arguments from the values of its sources.
func (n *node) arguments(valueOf func(*output) reflect.Value, hooks fx.Lifecycle) []reflect.Value {
	args := make([]reflect.Value, n.arity())
	for i := range args {
		args[i] = reflect.New(n.function.Type().In(i)).Elem()
	}
	for _, d := range n.needs {
		switch target := d.at.in(args); {
		case d.form == lifecycle:
			target.Set(reflect.ValueOf(hooks))
		case d.form == group:
			target.Set(d.members(valueOf))
		case len(d.sources) == 0:
		case d.form == optional:
			target.Addr().Interface().(anySlot).fill(valueOf(d.sources[0]))
		default:
			target.Set(valueOf(d.sources[0]))
		}
	}
	return args
}

func (d *need) members(valueOf func(*output) reflect.Value) reflect.Value {
	members := reflect.MakeSlice(d.declared, len(d.sources), len(d.sources))
	for i, source := range d.sources {
		members.Index(i).Set(valueOf(source))
	}
	return members
}

// call runs the constructor, and returns a value for each output.
func (n *node) call(args []reflect.Value) (values []reflect.Value, err error) {
	err = protect(func() error {
		results := n.function.Call(args)
		if last := len(results) - 1; last >= 0 && results[last].Type() == errorType && !results[last].IsNil() {
			return results[last].Interface().(error)
		}
		for _, o := range n.outputs {
			if o.at.index < 0 {
				values = append(values, reflect.Zero(o.t))
			} else {
				values = append(values, o.at.in(results))
			}
		}
		return nil
	})
	return values, err
}

// protect turns a panic into an error that says where it began.
func protect(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic at %s: %v", panicSite(), r)
		}
	}()
	return f()
}
