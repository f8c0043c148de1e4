package cron

import (
	"math"
	"time"
)

// Schedule is a parsed expression in a time zone. It is safe for concurrent use.
type Schedule struct {
	seconds, minutes, hours set
	days                    days
	months, years           set // from 0
	everyHour               bool
	zone                    *time.Location
}

const (
	secondsPerHour = 3600
	secondsPerDay  = 24 * secondsPerHour
)

// Next returns the first fire time strictly after a moment, in UTC. It reports false if there is none before 2200.
func (s *Schedule) Next(after time.Time) (time.Time, bool) {
	// Within a period of one offset, wall time and elapsed time agree. So each period is searched in turn.
	for at := max(after.Unix()+1, -secondsPerDay); ; {
		p := periodAt(at, s.zone)
		from := at + p.offset
		if !s.everyHour {
			// Seen is how far the wall clock had got before this period: beyond its start after a change back, and
			// short of it after a gap.
			if seen := p.start + p.previous; at == p.start || seen > from {
				from = seen
			}
		}
		wall, ok := s.nextWall(from)
		if fire := max(wall-p.offset, at); ok && fire < p.end {
			return time.Unix(fire, 0).UTC(), true
		}
		if !ok && p.end > at+secondsPerDay { // no change of the clock can bring a match back
			return time.Time{}, false
		}
		at = p.end
	}
}

// Last returns the latest fire time that is after one moment and not after another. It reports false if there is none.
// Its cost does not depend on how many there are.
func (s *Schedule) Last(after, until time.Time) (time.Time, bool) {
	var last time.Time
	found := false
	for low, high := after.Unix(), until.Unix(); low < high; {
		middle := low + (high-low)/2
		if fire, ok := s.Next(time.Unix(middle, 0)); ok && fire.Unix() <= high {
			last, found, low = fire, true, fire.Unix()
		} else {
			high = middle
		}
	}
	return last, found
}

// period is a stretch of time with one offset from UTC, in Unix seconds.
type period struct {
	start, end       int64
	offset, previous int64
}

func periodAt(at int64, zone *time.Location) period {
	offsetAt := func(at int64) int64 {
		_, offset := time.Unix(at, 0).In(zone).Zone()
		return int64(offset)
	}
	start, end := time.Unix(at, 0).In(zone).ZoneBounds()
	p := period{start: start.Unix(), end: end.Unix(), offset: offsetAt(at), previous: offsetAt(start.Unix() - 1)}
	switch {
	case end.IsZero():
		p.end = math.MaxInt64
	case p.end <= at: // where a zone is given by a rule, ZoneBounds ends a leap year a day early
		p.end += secondsPerDay
	}
	return p
}

// nextWall returns the first match at or after a reading of the wall clock. Both are counted as if the zone were UTC.
func (s *Schedule) nextWall(from int64) (int64, bool) {
	t := time.Unix(max(from, 0), 0).UTC()
	year, month, day := t.Date()
	clock := int(t.Unix() % secondsPerDay)
	for ; year <= lastYear; year, month, day, clock = year+1, time.January, 1, 0 {
		if !s.years.has(year - firstYear) {
			continue
		}
		for ; month <= time.December; month, day, clock = month+1, 1, 0 {
			if !s.months.has(int(month) - 1) {
				continue
			}
			days := s.days.in(year, month)
			for match := days.from(day); match >= 0; match = days.from(match + 1) {
				if match > day {
					clock = 0
				}
				if second, ok := s.nextClock(clock); ok {
					return time.Date(year, month, match, 0, 0, second, 0, time.UTC).Unix(), true
				}
			}
		}
	}
	return 0, false
}

// nextClock returns the first matching second of a day, from a given one.
func (s *Schedule) nextClock(from int) (int, bool) {
	for hour := s.hours.from(from / secondsPerHour); hour >= 0; hour = s.hours.from(hour + 1) {
		inHour := max(from-hour*secondsPerHour, 0)
		for minute := s.minutes.from(inHour / 60); minute >= 0; minute = s.minutes.from(minute + 1) {
			if second := s.seconds.from(max(inHour-minute*60, 0)); second >= 0 {
				return hour*secondsPerHour + minute*60 + second, true
			}
		}
	}
	return 0, false
}
