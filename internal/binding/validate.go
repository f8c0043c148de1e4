package binding

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-playground/validator/v10"
)

// validate applies the tags' rules to *target and then, if all is well, the Validate methods.
func (w *walk) validate(target reflect.Value, prefix string) {
	defer func() { // the validator panics at a malformed tag
		if r := recover(); r != nil {
			w.faults = append(w.faults, fmt.Errorf("validating %s as %s panicked: %s", prefix, target.Type().Elem(), w.Redact(fmt.Sprint(r))))
		}
	}()
	if root := reflect.Indirect(target.Elem()); root.IsValid() && typeName(root.Type()) == "section" {
		w.applyRules(root, prefix)
	} else if root.IsValid() {
		w.sections = append(w.sections, section{prefix, root})
	}
	for _, s := range w.sections {
		if len(w.faults) > 0 || w.deferred {
			return
		}
		if self, ok := reflect.TypeAssert[interface{ Validate() error }](s.value.Addr()); ok {
			if err := self.Validate(); err != nil {
				w.faults = append(w.faults, w.inSection(s.name, w.Redact(err.Error())))
			}
		}
	}
}

// inSection names the key that the message begins with, or else the section, unless the message already does.
func (w *walk) inSection(name, message string) error {
	if field, cause, ok := strings.Cut(message, ": "); ok && !strings.Contains(field, " ") {
		if key, _, ok := w.Lookup(join(name, field)); ok && key.Name != "" {
			return fmt.Errorf("%s (%s): %s", key.Name, key.Origin, cause)
		}
	}
	if strings.HasPrefix(message, name) {
		return errors.New(message)
	}
	return fmt.Errorf("%s: %s", name, message)
}

func (w *walk) applyRules(root reflect.Value, prefix string) {
	if !hasRules(root.Type(), map[reflect.Type]bool{}) {
		return // making a validator takes longer than the rest of a start
	}
	if w.validator == nil {
		w.validator = validator.New(validator.WithRequiredStructEnabled())
	}
	broken, _ := errors.AsType[validator.ValidationErrors](w.validator.Struct(root.Addr().Interface()))
	for _, rule := range broken {
		path := "." + strings.TrimPrefix(rule.StructNamespace(), root.Type().Name()+".")
		key, ok := w.fields[path]
		subject := ""
		if i := strings.LastIndex(path, "["); !ok && i >= 0 {
			key, ok = w.fields[path[:i]]
			subject = "has an item that "
		}
		switch {
		case !ok:
			w.faults = append(w.faults, fmt.Errorf("%s %s", join(prefix, kebab(rule.StructField())), requirement(rule)))
		case strings.HasPrefix(rule.Tag(), "required") && key.Origin == DefaultOrigin:
			w.faults = append(w.faults, fmt.Errorf("%s is required: set it by --%[1]s, by %s or in %s", key.Name, EnvName(key.Name), defaultFile))
		default:
			w.refuse(key, errors.New(subject+requirement(rule)))
		}
	}
}

func hasRules(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return hasRules(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("validate") != "" || hasRules(field.Type, seen) {
				return true
			}
		}
	}
	return false
}

func requirement(rule validator.FieldError) string {
	verb := "must be "
	if kind := rule.Kind(); kind == reflect.String || kind == reflect.Slice || kind == reflect.Map {
		verb = "must have a length of "
	}
	switch rule.Tag() {
	case "required":
		return "must not be empty or zero"
	case "min", "gte":
		return verb + "at least " + rule.Param()
	case "max", "lte":
		return verb + "at most " + rule.Param()
	case "gt":
		return verb + "more than " + rule.Param()
	case "lt":
		return verb + "less than " + rule.Param()
	case "len":
		return verb + rule.Param()
	case "oneof":
		return "must be one of " + strings.Join(strings.Fields(rule.Param()), ", ")
	case "hostname_port":
		return "must be HOST:PORT"
	}
	return "breaks the rule " + strings.TrimSuffix(rule.Tag()+"="+rule.Param(), "=")
}
