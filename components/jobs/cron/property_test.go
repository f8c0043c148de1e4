package cron_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs/cron"
)

// part is a piece of an expression, with what it means.
type part[T any] struct {
	text    string
	matches func(T) bool
}

func listOf[T any](r *rand.Rand, term func() part[T]) part[T] {
	first := term()
	if r.IntN(3) > 0 {
		return first
	}
	rest := listOf(r, term)
	return part[T]{first.text + "," + rest.text, func(v T) bool { return first.matches(v) || rest.matches(v) }}
}

func randomTerm(r *rand.Rand, low, high int) part[int] {
	size := high - low + 1
	a, b, step := low+r.IntN(size), low+r.IntN(size), 1+r.IntN(size/2)
	past := func(v int) int { return (v - a + size) % size }
	return []part[int]{
		{"*", func(int) bool { return true }},
		{fmt.Sprint(a), func(v int) bool { return v == a }},
		{fmt.Sprintf("*/%d", step), func(v int) bool { return (v-low)%step == 0 }},
		{fmt.Sprintf("%d/%d", a, step), func(v int) bool { return v >= a && (v-a)%step == 0 }},
		{fmt.Sprintf("%d-%d", a, b), func(v int) bool { return past(v) <= past(b) }},
		{fmt.Sprintf("%d-%d/%d", a, b, step), func(v int) bool { return past(v) <= past(b) && past(v)%step == 0 }},
	}[r.IntN(6)]
}

func randomField(r *rand.Rand, low, high int) part[int] {
	return listOf(r, func() part[int] { return randomTerm(r, low, high) })
}

func monthLength(t time.Time) int { return t.AddDate(0, 1, -t.Day()).Day() }

// isNearestWorkday looks outwards from target for a workday of the same month.
func isNearestWorkday(t time.Time, target int) bool {
	if target < 1 || target > monthLength(t) {
		return false
	}
	for _, distance := range []int{0, -1, 1, -2, 2} {
		day := t.AddDate(0, 0, target+distance-t.Day())
		if day.Month() == t.Month() && day.Weekday() != time.Saturday && day.Weekday() != time.Sunday {
			return day.Day() == t.Day()
		}
	}
	return false
}

// randomDays returns the text of day of month, a place for the month, and day of week.
func randomDays(r *rand.Rand) part[time.Time] {
	if r.IntN(2) == 0 {
		days := listOf(r, func() part[time.Time] {
			plain, n := randomTerm(r, 1, 31), r.IntN(31)
			return []part[time.Time]{
				{plain.text, func(t time.Time) bool { return plain.matches(t.Day()) }},
				{fmt.Sprintf("L-%d", n), func(t time.Time) bool { return t.Day() == monthLength(t)-n }},
				{fmt.Sprintf("%dW", n+1), func(t time.Time) bool { return isNearestWorkday(t, n+1) }},
				{fmt.Sprintf("L-%dW", n), func(t time.Time) bool { return isNearestWorkday(t, monthLength(t)-n) }},
			}[r.IntN(4)]
		})
		return part[time.Time]{days.text + " %s ?", days.matches}
	}
	plain, day, n := randomField(r, 1, 7), 1+r.IntN(7), 1+r.IntN(5)
	weeksOff := func(t time.Time, weeks int) bool { return t.AddDate(0, 0, 7*weeks).Month() != t.Month() }
	is := func(t time.Time) bool { return int(t.Weekday())+1 == day }
	days := []part[time.Time]{
		{plain.text, func(t time.Time) bool { return plain.matches(int(t.Weekday()) + 1) }},
		{fmt.Sprintf("%dL", day), func(t time.Time) bool { return is(t) && weeksOff(t, 1) }},
		{fmt.Sprintf("%d#%d", day, n), func(t time.Time) bool { return is(t) && weeksOff(t, -n) && !weeksOff(t, 1-n) }},
	}[r.IntN(3)]
	return part[time.Time]{"? %s " + days.text, days.matches}
}

// expectSame compares a schedule with the fire times that were found by trying each moment of a span.
func expectSame(t *testing.T, expression, zone string, from, to time.Time, want []time.Time) {
	t.Helper()
	schedule, err := cron.Parse(expression, zone)
	require.NoError(t, err)
	var got []time.Time
	for at, ok := schedule.Next(from); ok && !at.After(to); at, ok = schedule.Next(at) {
		got = append(got, at)
	}
	require.Equal(t, want, got, "%s in %s after %s", expression, zone, from)
	last, found := schedule.Last(from, to)
	require.Equal(t, len(want) > 0, found)
	if found {
		require.Equal(t, want[len(want)-1], last)
	}
}

func TestDaysAgreeWithTryingEachDay(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	for range 400 {
		days, months := randomDays(r), randomField(r, 1, 12)
		from := time.Date(1990+r.IntN(150), 1, 1+r.IntN(365), 0, 0, 0, 0, time.UTC)
		to := from.AddDate(1, 2, 0)
		var want []time.Time
		for day := from.AddDate(0, 0, 1); !day.After(to); day = day.AddDate(0, 0, 1) {
			if months.matches(int(day.Month())) && days.matches(day) {
				want = append(want, day)
			}
		}
		expectSame(t, "0 0 0 "+fmt.Sprintf(days.text, months.text), "UTC", from, to, want)
	}
}

func TestSecondsAgreeWithTryingEachSecond(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(2, 2))
	for range 60 {
		seconds, minutes := randomField(r, 0, 59), randomField(r, 0, 59)
		from := time.Date(2026, 12, 31, 23, r.IntN(60), r.IntN(60), 0, time.UTC)
		to := from.Add(70 * time.Minute)
		var want []time.Time
		for at := from.Add(time.Second); !at.After(to); at = at.Add(time.Second) {
			if seconds.matches(at.Second()) && minutes.matches(at.Minute()) {
				want = append(want, at)
			}
		}
		expectSame(t, seconds.text+" "+minutes.text+" * * * ?", "UTC", from, to, want)
	}
}

func TestClockChangesAgreeWithWatchingTheWallClock(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 3))
	zones := []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Havana", "Antarctica/Troll"}
	for range 250 {
		zone, err := cron.LoadZone(zones[r.IntN(len(zones))])
		require.NoError(t, err)
		_, change := time.Date(2013+r.IntN(60), time.Month(2+5*r.IntN(2)), 1, 0, 0, 0, 0, zone).ZoneBounds()
		minutes, hours := randomField(r, 0, 59), randomField(r, 0, 23)
		matches := func(wall time.Time) bool { return minutes.matches(wall.Minute()) && hours.matches(wall.Hour()) }
		wildcard := true
		for hour := range 24 {
			wildcard = wildcard && hours.matches(hour)
		}
		wallAt := func(at time.Time) time.Time {
			_, offset := at.In(zone).Zone()
			return at.Add(time.Duration(offset) * time.Second)
		}

		start := change.UTC().Add(-4 * time.Hour)
		from, to := start.Add(time.Duration(r.IntN(6*3600))*time.Second), start.Add(12*time.Hour)
		var want []time.Time
		for at, seen := start, wallAt(start); !at.After(to); at = at.Add(time.Minute) {
			fires := wildcard && matches(wallAt(at))
			for ; !wildcard && !seen.After(wallAt(at)); seen = seen.Add(time.Minute) {
				fires = fires || matches(seen) // each reading counts once, when the clock first reaches or passes it
			}
			if fires && at.After(from) {
				want = append(want, at)
			}
		}
		expectSame(t, strings.Join([]string{"0", minutes.text, hours.text, "* * ?"}, " "), zone.String(), from, to, want)
	}
}
