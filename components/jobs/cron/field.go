package cron

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// set holds numbers from 0 to 255.
type set [4]uint64

func (s *set) add(n int) { s[n/64] |= 1 << (n % 64) }

func (s *set) has(n int) bool { return n >= 0 && s[n/64]>>(n%64)&1 != 0 }

// from returns the least member that is at least n, or -1.
func (s *set) from(n int) int {
	for ; n < len(s)*64; n = (n/64 + 1) * 64 {
		if rest := s[n/64] >> (n % 64); rest != 0 {
			return n + bits.TrailingZeros64(rest)
		}
	}
	return -1
}

// field is the grammar of one field. Its values are stored less min, so that months and weekdays count from 0.
type field struct {
	name     string
	min, max int
	maxStep  int
	spell    func(offset int) string // the English name of a value, if values have names
	legend   string                  // how to write a value, if the bounds don't say it all
	linear   bool                    // a range can't wrap
	maxIsMin bool                    // max is another spelling of min
}

const (
	firstYear = 1970
	lastYear  = 2199
)

func monthName(offset int) string   { return time.Month(offset + 1).String() }
func weekdayName(offset int) string { return time.Weekday(offset).String() }

var (
	secondField  = field{name: "second", max: 59, maxStep: 59}
	minuteField  = field{name: "minute", max: 59, maxStep: 59}
	hourField    = field{name: "hour", max: 23, maxStep: 23}
	dayField     = field{name: "day of month", min: 1, max: 31, maxStep: 31}
	monthField   = field{name: "month", min: 1, max: 12, maxStep: 12, spell: monthName, legend: "1 to 12, or JAN to DEC"}
	weekdayField = field{name: "day of week", min: 1, max: 7, maxStep: 7, spell: weekdayName, legend: "1 (Sunday) to 7, or SUN to SAT"}
	yearField    = field{name: "year", min: firstYear, max: lastYear, maxStep: lastYear - firstYear, linear: true}

	unixMinuteField  = field{name: "minute", max: 59, maxStep: 60}
	unixHourField    = field{name: "hour", max: 23, maxStep: 24}
	unixWeekdayField = field{
		name: "day of week", max: 7, maxStep: 7, spell: weekdayName, legend: "0 (Sunday) to 7, or SUN to SAT", maxIsMin: true,
	}
)

// size is the number of distinct values.
func (f field) size() int {
	if f.maxIsMin {
		return f.max - f.min
	}
	return f.max - f.min + 1
}

// parse reads a list. Special, if there is one, gets each term first, and reports whether it took it.
func (f field) parse(text string, into *set, special func(term string) (bool, error)) error {
	for term := range strings.SplitSeq(text, ",") {
		var taken bool
		var err error
		if special != nil {
			taken, err = special(term)
		}
		if !taken && err == nil {
			err = f.parseTerm(term, into)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

func (f field) parseTerm(term string, into *set) error {
	if term == "" {
		return errors.New("a list has an empty item: write it as 1,2,3, with no spaces")
	}
	span, stepText, stepped := strings.Cut(term, "/")
	first, last, closed, err := f.parseSpan(span, stepped)
	if err != nil {
		return err
	}
	step := 1
	if stepped {
		var ok bool
		if step, ok = number(stepText); !ok || step == 0 {
			return fmt.Errorf("%q needs a step of 1 or more after the slash: write it as %s/2", term, span)
		}
		if step > f.maxStep && !closed {
			return fmt.Errorf("the step in %q is above %d, and steps restart within the field: "+
				"put the step in a larger field, as in \"0 0/2 * * * ?\" for every 120 seconds", term, f.maxStep)
		}
	}
	for n := first; n <= last; n += step {
		into.add(n % f.size())
	}
	return nil
}

// parseSpan returns offsets, of which last is past the field's end if the span wraps. A closed span names both ends.
func (f field) parseSpan(span string, stepped bool) (first, last int, closed bool, err error) {
	if span == "*" || span == "" {
		return 0, f.size() - 1, false, nil
	}
	from, to, closed := strings.Cut(span, "-")
	if closed && (from == "" || to == "") {
		return 0, 0, false, fmt.Errorf("the range %q lacks an end: write it as %d-%d", span, f.min, f.max)
	}
	if first, err = f.parseValue(from); err != nil {
		return 0, 0, false, err
	}
	switch {
	case !closed && stepped:
		return first, max(first, f.size()-1), false, nil
	case !closed:
		return first, first, false, nil
	}
	if last, err = f.parseValue(to); err != nil {
		return 0, 0, false, err
	}
	if last < first {
		if f.linear {
			return 0, 0, false, fmt.Errorf("the range %q runs backwards: write %s-%s", span, to, from)
		}
		last += f.size()
	}
	return first, last, true, nil
}

// parseValue returns the offset of a number or a name.
func (f field) parseValue(text string) (int, error) {
	if n, ok := number(text); ok && f.min <= n && n <= f.max {
		return n - f.min, nil
	}
	for offset := 0; f.spell != nil && offset < f.size(); offset++ {
		if name := strings.ToUpper(f.spell(offset)); text == name || text == name[:3] {
			return offset, nil
		}
	}
	legend := f.legend
	if legend == "" {
		legend = fmt.Sprintf("%d to %d", f.min, f.max)
	}
	switch {
	case text == "?":
		return 0, errors.New("? stands only alone, in one day field of a Quartz expression: write * for every value")
	case isDayRule(text):
		return 0, fmt.Errorf("%q is not allowed here, since L, W and # stand only in the day fields of a Quartz expression, "+
			"as in \"0 0 12 L * ?\" and \"0 0 12 ? * 6#3\": write %s", text, legend)
	}
	return 0, fmt.Errorf("%q is not allowed: write %s", text, legend)
}

func isDayRule(text string) bool {
	rest := strings.Trim(text, "0123456789")
	return rest == "L" || rest == "W" || rest == "LW" || strings.Contains(text, "#")
}

// number reads plain decimal digits.
func number(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 16)
	return int(n), err == nil
}
