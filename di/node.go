package di

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"go.uber.org/dig"
	"go.uber.org/fx"
)

var (
	errorType     = reflect.TypeFor[error]()
	lifecycleType = reflect.TypeFor[fx.Lifecycle]()
	groupType     = reflect.TypeFor[anyGroup]()
	optionalType  = reflect.TypeFor[anyOptional]()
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
	*declaration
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
	return position{p.index, append(p.field[:len(p.field):len(p.field)], field)}
}

// label names the node without its place.
func (n *node) label() string {
	switch {
	case n.title != "":
		return n.title
	case n.kind == KindService:
		return fmt.Sprintf("service %q", n.service)
	case n.kind == KindConfig:
		return fmt.Sprintf("configuration %q", n.prefix)
	case n.kind == KindReplacement:
		return "di.Replace[" + n.value.Type().String() + "]"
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
	case n.site.File == "":
		return n.label()
	case n.module == "":
		return fmt.Sprintf("%s (%s)", n.label(), n.site)
	}
	return fmt.Sprintf("%s (%s, module %s)", n.label(), n.site, n.module)
}

// parse reads the constructor's signature. Its error reads on from the node's name.
func (n *node) parse() error {
	function := reflect.ValueOf(n.constructor)
	switch {
	case !function.IsValid() || function.Kind() == reflect.Func && function.IsNil():
		return errors.New("has nil as its constructor")
	case function.Kind() != reflect.Func && reflect.Indirect(function).IsValid() &&
		reflect.Indirect(function).Type().PkgPath() == lifecycleType.PkgPath():
		return errors.New("is given an annotation or an option of fx: put it in di.Fx, or use di.As and di.Named")
	case function.Kind() != reflect.Func:
		return fmt.Errorf("has a value of type %T as its constructor: pass a function, and do not call it", n.constructor)
	}
	n.function = function
	t := function.Type()
	var errs []error
	for i := range n.arity() {
		errs = append(errs, n.addNeed(t.In(i), "", position{index: i}))
	}
	for i := range t.NumOut() {
		if t.Out(i) != errorType {
			errs = append(errs, n.addOutput(t.Out(i), "", position{index: i}))
		} else if i < t.NumOut()-1 {
			errs = append(errs, errors.New("returns an error before its last result"))
		}
	}
	return cmp.Or(errs...)
}

// arity leaves out a variadic parameter, as fx does: those are a constructor's own options.
func (n *node) arity() int {
	t := n.function.Type()
	if t.IsVariadic() {
		return t.NumIn() - 1
	}
	return t.NumIn()
}

func (n *node) addNeed(t reflect.Type, tag reflect.StructTag, at position) error {
	if t.Kind() == reflect.Pointer && dig.IsIn(t.Elem()) {
		return fmt.Errorf("takes %s: take the fx.In struct by value", t)
	}
	if t.Kind() == reflect.Struct && dig.IsIn(t) {
		return eachField[fx.In](t, at, n.addNeed)
	}
	d := &need{key: key{t, tag.Get("name")}, declared: t, at: at, fxGroup: tag.Get("group")}
	switch {
	case t == lifecycleType:
		d.form = lifecycle
	case t.Kind() == reflect.Slice && t.Implements(groupType):
		d.form, d.t = group, t.Elem()
	case t.Kind() == reflect.Struct && t.PkgPath() == groupType.PkgPath() && t.Implements(optionalType):
		d.form, d.t = optional, reflect.Zero(t).Interface().(anyOptional).holds()
	case tag.Get("optional") == "true":
		d.form = zeroIfNone
	case d.fxGroup != "" && t.Kind() != reflect.Slice:
		return fmt.Errorf("takes the fx group %q as %s, which is not a slice", d.fxGroup, t)
	}
	n.needs = append(n.needs, d)
	return nil
}

func (n *node) addOutput(t reflect.Type, tag reflect.StructTag, at position) error {
	if t.Kind() == reflect.Pointer && dig.IsOut(t.Elem()) {
		return fmt.Errorf("returns %s: return the fx.Out struct by value", t)
	}
	if t.Kind() == reflect.Struct && dig.IsOut(t) {
		return eachField[fx.Out](t, at, n.addOutput)
	}
	if t.Kind() == reflect.Struct && dig.IsIn(t) || t == lifecycleType || t == errorType {
		return fmt.Errorf("returns %s, which cannot be provided", t)
	}
	n.outputs = append(n.outputs, &output{key: key{t, cmp.Or(tag.Get("name"), n.name)}, node: n, at: at, fxGroup: tag.Get("group")})
	return nil
}

// eachField visits the fields of a struct that embeds Marker.
func eachField[Marker any](t reflect.Type, at position, visit func(reflect.Type, reflect.StructTag, position) error) error {
	marker, _ := t.FieldByName(reflect.TypeFor[Marker]().Name())
	for i := range t.NumField() {
		switch field := t.Field(i); {
		case field.Type == reflect.TypeFor[Marker]():
		case field.IsExported():
			if err := visit(field.Type, field.Tag, at.child(i)); err != nil {
				return err
			}
		case marker.Tag.Get("ignore-unexported") != "true":
			return fmt.Errorf("uses %s, whose field %s is not exported", t, field.Name)
		}
	}
	return nil
}

// qualify applies the ProvideOptions that shape the outputs.
func (n *node) qualify() error {
	switch {
	case n.kind == KindService && n.service == "":
		return errors.New("has no name")
	case n.kind == KindService && n.perTask:
		return errors.New("is di.PerTask, but a service is a singleton: use di.Provide")
	case n.member && n.name != "":
		return errors.New("is both di.Named and a di.Member: a group's members have no names")
	case len(n.outputs) == 0 && (n.kind != KindService || len(n.as) > 0):
		return errors.New("returns no value: to run it for its effects, use di.Service")
	case len(n.outputs) == 0:
		return nil
	}
	first := n.outputs[0]
	first.service = n.service
	if len(n.as) == 0 {
		return nil
	}
	var outputs []*output
	var err error
	for _, t := range n.as {
		view := *first
		view.t = t
		outputs = append(outputs, &view)
		if !first.t.AssignableTo(t) {
			err = fmt.Errorf("is provided as %s, but returns %s%s", t, first.t, whyNot(first.t, t))
		}
	}
	n.outputs = append(outputs, n.outputs[1:]...)
	return err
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
			target.Set(target.Interface().(anyOptional).holding(valueOf(d.sources[0])))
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
