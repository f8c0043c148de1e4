package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	maxLastOffset = 30 // of L-n
	maxNth        = 5  // of d#n
	lastOfMonth   = -1 // as days.nth
)

// days are the two day fields.
type days struct {
	ofMonth        set // from 0
	beforeLast     set // L-n
	near           set // nW, from 0
	nearBeforeLast set // L-nW

	ofWeek set // as time.Weekday
	nth    int // which of the month's such weekdays; 0 for each

	either bool // one field's match is enough, as in Unix cron when both are set
}

func (d *days) parseOfMonth(text string) error {
	return dayField.parse(text, &d.ofMonth, func(term string) (bool, error) {
		day, near := strings.CutSuffix(term, "W")
		if offset, last := strings.CutPrefix(day, "L"); last {
			return true, d.addLast(term, offset, near)
		}
		if !near {
			return false, nil
		}
		n, ok := number(day)
		if !ok || n < dayField.min || n > dayField.max {
			return true, fmt.Errorf("in %q, W must follow one day from 1 to 31: write it as 15W, or LW for the last weekday", term)
		}
		d.near.add(n - 1)
		return true, nil
	})
}

func (d *days) addLast(term, offset string, near bool) error {
	n := 0
	if offset != "" {
		digits, dashed := strings.CutPrefix(offset, "-")
		var ok bool
		if n, ok = number(digits); !dashed || !ok || n > maxLastOffset {
			return fmt.Errorf("%q is not allowed: write L, LW, L-n or L-nW, with n up to %d", term, maxLastOffset)
		}
	}
	if near {
		d.nearBeforeLast.add(n)
	} else {
		d.beforeLast.add(n)
	}
	return nil
}

func (d *days) parseOfWeek(text string) error {
	return weekdayField.parse(text, &d.ofWeek, func(term string) (bool, error) {
		day, nth, numbered := strings.Cut(term, "#")
		last := !numbered && strings.HasSuffix(term, "L")
		switch {
		case !numbered && !last:
			return false, nil
		case term != text:
			return true, errors.New("a list can't hold L or #: write one alone, as in 6L or 6#3, or list plain days, as in SAT,SUN")
		case term == "L":
			d.ofWeek.add(int(time.Saturday))
			return true, nil
		case last:
			day, d.nth = strings.TrimSuffix(term, "L"), lastOfMonth
		default:
			var ok bool
			if d.nth, ok = number(nth); !ok || d.nth < 1 || d.nth > maxNth {
				return true, fmt.Errorf("in %q, # must be followed by 1 to %d: write it as 6#3 for the third Friday", term, maxNth)
			}
		}
		weekday, err := weekdayField.parseValue(day)
		d.ofWeek.add(weekday)
		return true, err
	})
}

// in returns the days of a month that match, from 1.
func (d *days) in(year int, month time.Month) (matches set) {
	start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	length, firstWeekday := start.AddDate(0, 1, -1).Day(), int(start.Weekday())
	weekday := func(day int) time.Weekday { return time.Weekday((firstWeekday + day - 1) % 7) }

	var ofMonth set
	for day := 1; day <= length; day++ {
		if d.ofMonth.has(day-1) || d.beforeLast.has(length-day) {
			ofMonth.add(day)
		}
		if d.near.has(day-1) || d.nearBeforeLast.has(length-day) {
			ofMonth.add(nearestWorkday(day, weekday(day), length))
		}
	}
	for day := 1; day <= length; day++ {
		ofWeek := d.ofWeek.has(int(weekday(day))) && (d.nth == 0 || d.nth == (day+6)/7 || d.nth == lastOfMonth && day+7 > length)
		if ofWeek && ofMonth.has(day) || d.either && (ofWeek || ofMonth.has(day)) {
			matches.add(day)
		}
	}
	return matches
}

// nearestWorkday never leaves the month.
func nearestWorkday(day int, weekday time.Weekday, length int) int {
	switch {
	case weekday == time.Saturday && day == 1:
		return day + 2
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == length:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}
