package multilang

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// The classes that Storm's JSON parser makes, and its serializer does not know.
const (
	longFloatClass = "java.math.BigDecimal" // of any number that has a point and more than 18 characters
	listClass      = "org.apache.storm.shade.net.minidev.json.JSONArray"
	mapClass       = "org.apache.storm.shade.net.minidev.json.JSONObject"
)

// checkKryo refuses an output that would end its worker as soon as a value of one of those classes had to leave it.
func (s *setup) checkKryo(t reflect.Type, output shape) error {
	if s.Conf.Workers <= 1 || s.Conf.JavaSerialization {
		return nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	classes := map[string]bool{}
	for _, f := range output {
		addClasses(classes, f.of(reflect.Zero(t)).Type(), map[reflect.Type]bool{})
	}
	maps.DeleteFunc(classes, func(class string, _ bool) bool { return bytes.Contains(s.Conf.Registered, []byte(class)) })
	if len(classes) > 0 {
		return fmt.Errorf("some of its values reach Java as %v, which Storm cannot send between workers: "+
			"pass each class to the topology's Config.registerSerialization", slices.Sorted(maps.Keys(classes)))
	}
	return nil
}

func addClasses(classes map[string]bool, t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] || marshalsItself(t) {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		classes[longFloatClass] = true
	case reflect.Pointer:
		addClasses(classes, t.Elem(), seen)
	case reflect.Slice, reflect.Array:
		if isBase64 := t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8; !isBase64 {
			classes[listClass] = true
			addClasses(classes, t.Elem(), seen)
		}
	case reflect.Map:
		classes[mapClass] = true
		addClasses(classes, t.Elem(), seen)
	case reflect.Struct:
		classes[mapClass] = true
		for _, f := range fieldsOf(t) {
			addClasses(classes, t.FieldByIndex(f.index).Type, seen)
		}
	}
}
