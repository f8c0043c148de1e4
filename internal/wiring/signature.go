package wiring

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"go.uber.org/dig"
	"go.uber.org/fx"
)

// parse reads the constructor's signature. Its error reads on from the node's name.
func (n *node) parse() error {
	function := reflect.ValueOf(n.Constructor)
	switch {
	case !function.IsValid() || function.Kind() == reflect.Func && function.IsNil():
		return errors.New("has nil as its constructor")
	case function.Kind() != reflect.Func && reflect.Indirect(function).IsValid() &&
		reflect.Indirect(function).Type().PkgPath() == lifecycleType.PkgPath():
		return errors.New("is given an annotation or an option of fx: put it in di.Fx, or use di.As and di.Named")
	case function.Kind() != reflect.Func:
		return fmt.Errorf("has a value of type %T as its constructor: pass a function, and do not call it", n.Constructor)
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
	case t.PkgPath() == publicPackage && strings.HasPrefix(t.Name(), "Group["):
		d.form, d.t = group, t.Elem()
	case t.PkgPath() == publicPackage && reflect.PointerTo(t).Implements(slotType):
		d.form, d.t = optional, reflect.New(t).Interface().(anySlot).holds()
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
	n.outputs = append(n.outputs, &output{key: key{t, cmp.Or(tag.Get("name"), n.Name)}, node: n, at: at, fxGroup: tag.Get("group")})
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
	case n.Kind == KindService && n.Service == "":
		return errors.New("has no name")
	case n.Kind == KindService && n.PerTask:
		return errors.New("is di.PerTask, but a service is a singleton: use di.Provide")
	case n.Member && n.Name != "":
		return errors.New("is both di.Named and a di.Member: a group's members have no names")
	case len(n.outputs) == 0 && (n.Kind != KindService || len(n.As) > 0):
		return errors.New("returns no value: to run it for its effects, use di.Service")
	case len(n.outputs) == 0:
		return nil
	}
	first := n.outputs[0]
	first.service = n.Service
	if len(n.As) == 0 {
		return nil
	}
	var outputs []*output
	var err error
	for _, t := range n.As {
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
