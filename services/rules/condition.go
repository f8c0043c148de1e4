package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

const (
	fieldParam = "field"

	missingField = -1 // a part of an HTTP request that tuples do not have
	clockField   = -2 // the present time
)

// ShenYu's kinds of parameter: those that have a name, and those that are their own name.
var (
	namedParams = []string{"header", "query", "cookie", "post"}
	bareParams  = []string{"uri", "host", "ip", "domain", "req_method"}
)

const operators = "=, !=, in, <, <=, >, >=, contains, startsWith, endsWith, regex, match, exclude, pathPattern, " +
	"isBlank, TimeBefore or TimeAfter"

// A test is a compiled condition. A blank value passes only if blank is set; any other goes to the function for its kind.
type test struct {
	field  int
	blank  bool
	text   func(string) bool
	number func(number) bool

	// For = and in, the values that pass.
	texts   []string
	numbers []number
}

func (t *test) indexable() bool { return t.field >= 0 && len(t.texts)+len(t.numbers) > 0 }

// compileCondition checks c against a plugin's fields. With no shape, any field is allowed.
func compileCondition(c Condition, sh *shape) (test, error) {
	operator, operand := strings.ToLower(strings.TrimSpace(c.Operator)), strings.TrimSpace(c.ParamValue)
	field, kind, err := findField(c, operator, sh)
	t := test{field: field}
	switch {
	case err != nil:
		return t, err
	case operator == "isblank":
		t.blank, t.text, t.number = true, func(string) bool { return false }, func(number) bool { return false }
		return t, nil
	case operator == "":
		return t, fmt.Errorf("it has no operator: use %s", operators)
	case operand == "":
		return t, errors.New("it has no paramValue: to test for an empty field, use the operator isBlank")
	}
	switch operator {
	case "=", "==":
		err = t.oneOf([]string{operand}, kind)
	case "!=":
		err = t.oneOf([]string{operand}, kind)
		t.text, t.number, t.texts, t.numbers = not(t.text), not(t.number), nil, nil
	case "in":
		var values []string
		if values, err = splitList(operand); err == nil {
			err = t.oneOf(values, kind)
		}
	case "<", "<=", ">", ">=":
		err = t.ordered(operator, operand, kind == timeKind)
	case "timebefore", "timeafter":
		if kind == numberKind {
			return t, fmt.Errorf("%s is a number, not a time: use < or >", c.ParamName)
		}
		err = t.ordered(map[string]string{"timebefore": "<", "timeafter": ">"}[operator], operand, true)
	default:
		if t.text, err = textOperator(operator, operand, c); err == nil && kind == timeKind {
			return t, fmt.Errorf("%s is a time, not text: use TimeBefore or TimeAfter", c.ParamName)
		}
		t.number = asText(t.text)
	}
	return t, err
}

func findField(c Condition, operator string, sh *shape) (int, kind, error) {
	name := strings.TrimSpace(c.ParamName)
	switch {
	case name == "" && (operator == "timebefore" || operator == "timeafter"):
		return clockField, timeKind, nil
	case slices.Contains(bareParams, c.ParamType):
		name = c.ParamType
	case c.ParamType != fieldParam && !slices.Contains(namedParams, c.ParamType):
		return 0, 0, fmt.Errorf("the paramType %q is unknown: use %q", clip(c.ParamType), fieldParam)
	case name == "":
		return 0, 0, errors.New("it has no paramName: name the field to test")
	}
	if sh == nil {
		return missingField, textKind, nil
	}
	i := slices.Index(sh.names, name)
	if i < 0 {
		i = slices.IndexFunc(sh.names, func(known string) bool { return strings.EqualFold(known, name) })
	}
	switch {
	case i >= 0:
		return i, sh.kinds[i], nil
	case c.ParamType == fieldParam:
		return 0, 0, fmt.Errorf("there is no field %q: use one of %s", clip(name), strings.Join(sh.names, ", "))
	}
	return missingField, textKind, nil
}

// splitList reads the operand of in: values between commas, or a JSON list of texts, which may hold commas.
func splitList(operand string) (values []string, err error) {
	if !strings.HasPrefix(operand, "[") {
		values = strings.Split(operand, ",")
	} else if json.Unmarshal([]byte(operand), &values) != nil {
		return nil, fmt.Errorf(`%q is not a list: write a,b or ["a","b"]`, clip(operand))
	}
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	if values = slices.DeleteFunc(values, func(v string) bool { return v == "" }); len(values) == 0 {
		return nil, errors.New("the list is empty")
	}
	return values, nil
}

func (t *test) oneOf(values []string, k kind) error {
	if k == textKind {
		t.texts, t.text = values, member(values)
		return nil
	}
	for _, value := range values {
		n, err := parseOperand(value, k == timeKind)
		if err != nil {
			return err
		}
		t.numbers = append(t.numbers, n)
	}
	t.number = member(t.numbers)
	return nil
}

func member[V comparable](values []V) func(V) bool {
	if len(values) <= 4 {
		return func(v V) bool { return slices.Contains(values, v) }
	}
	set := make(map[V]bool, len(values))
	for _, v := range values {
		set[v] = true
	}
	return func(v V) bool { return set[v] }
}

func not[V any](f func(V) bool) func(V) bool { return func(v V) bool { return !f(v) } }

func parseOperand(operand string, isTime bool) (number, error) {
	if isTime {
		if n, ok := parseTime(operand); ok {
			return n, nil
		}
		return number{}, fmt.Errorf("%q is not a time: write 2006-01-02 15:04:05 (UTC) or RFC 3339", clip(operand))
	}
	if n, ok := parseNumber(operand); ok {
		return n, nil
	}
	return number{}, fmt.Errorf("%q is not a number", clip(operand))
}

func (t *test) ordered(operator, operand string, isTime bool) error {
	bound, err := parseOperand(operand, isTime)
	passes := [3]bool{operator[0] == '<', strings.HasSuffix(operator, "="), operator[0] == '>'}
	within := func(n number) bool { return passes[n.compare(bound)+1] }
	parse := parseNumber
	if isTime {
		parse = parseTime
	}
	t.number, t.text = within, func(text string) bool {
		n, ok := parse(text)
		return ok && within(n)
	}
	return err
}

func textOperator(operator, operand string, c Condition) (func(string) bool, error) {
	switch operator {
	case "contains", "like":
		return func(text string) bool { return strings.Contains(text, operand) }, nil
	case "startswith":
		return func(text string) bool { return strings.HasPrefix(text, operand) }, nil
	case "endswith":
		return func(text string) bool { return strings.HasSuffix(text, operand) }, nil
	case "regex":
		return matching(compileRegexp(operand))
	case "pathpattern":
		return matching(compileAnt(operand))
	case "match":
		if c.ParamType == "uri" || strings.ContainsAny(operand, "*?") {
			return matching(compileAnt(operand))
		}
		return textOperator("contains", operand, c)
	case "exclude":
		match, err := textOperator("match", operand, c)
		return not(match), err
	}
	return nil, fmt.Errorf("the operator %q is unknown: use %s", clip(c.Operator), operators)
}

func matching(pattern *regexp.Regexp, err error) (func(string) bool, error) {
	if err != nil {
		return nil, err
	}
	return pattern.MatchString, nil
}

// asText applies a test of text to a number's decimal form.
func asText(passes func(string) bool) func(number) bool {
	buffers := &sync.Pool{New: func() any { return new([32]byte) }}
	return func(n number) bool {
		buffer := buffers.Get().(*[32]byte)
		defer buffers.Put(buffer)
		text := n.append(buffer[:0])
		// No operator keeps its text, so the bytes can be lent to it.
		return passes(unsafe.String(unsafe.SliceData(text), len(text)))
	}
}
