package cron

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zoneinfo
)

// maxLength bounds an expression, in bytes. One that lists every value of every field is shorter.
const maxLength = 2048

// Parse reads an expression whose times are those of an IANA zone, such as Europe/Paris. An empty zone is UTC.
// Its error says how to write what was probably meant.
func Parse(expression, zone string) (*Schedule, error) {
	if len(expression) > maxLength {
		return nil, fmt.Errorf("a cron expression has at most %d bytes, and this one has %d", maxLength, len(expression))
	}
	location, err := LoadZone(zone)
	if err != nil {
		return nil, err
	}
	s := &Schedule{zone: location}
	if err := s.parse(strings.Fields(strings.ToUpper(expression))); err != nil {
		return nil, fmt.Errorf("cron expression %q: %w", expression, err)
	}
	s.everyHour = s.hours == set{1<<24 - 1}
	return s, nil
}

// LoadZone returns the IANA zone of that name, or UTC for an empty one. It works on a machine without zoneinfo.
// It refuses Local, on which machines can disagree.
func LoadZone(name string) (*time.Location, error) {
	location, err := time.LoadLocation(name)
	if err != nil || location == time.Local {
		return nil, fmt.Errorf("unknown time zone %q: write an IANA name, such as Europe/Paris or UTC", name)
	}
	return location, nil
}

func (s *Schedule) parse(fields []string) error {
	switch {
	case len(fields) > 0 && strings.HasPrefix(fields[0], "@"):
		return refuseMacro(fields[0])
	case len(fields) > 0 && strings.Contains(fields[0], "TZ="):
		return errors.New("a zone is not part of the expression: set it apart, as the job's zone or with --zone")
	case len(fields) == 5:
		return s.parseUnix(fields)
	case len(fields) == 6:
		return s.parseQuartz(fields, "*")
	case len(fields) == 7:
		return s.parseQuartz(fields, fields[6])
	}
	return fmt.Errorf("it needs 5 to 7 fields, and has %d: write second, minute, hour, day of month, month, day of week "+
		"and perhaps year, as in \"0 30 9 ? * MON-FRI\", or the five fields of Unix cron", len(fields))
}

func refuseMacro(macro string) error {
	meant := map[string]string{
		"@YEARLY": "0 0 0 1 1 ?", "@ANNUALLY": "0 0 0 1 1 ?", "@MONTHLY": "0 0 0 1 * ?", "@WEEKLY": "0 0 0 ? * SUN",
		"@DAILY": "0 0 0 * * ?", "@MIDNIGHT": "0 0 0 * * ?", "@HOURLY": "0 0 * * * ?",
	}[macro]
	if meant == "" {
		return errors.New("there are no macros: write fields, as in \"0 0/5 * * * ?\" for every five minutes")
	}
	return fmt.Errorf("there are no macros: write %q", meant)
}

func (s *Schedule) parseQuartz(fields []string, years string) error {
	every := func(day string) string {
		if day == "?" {
			return "*"
		}
		return day
	}
	return cmp.Or(
		secondField.parse(fields[0], &s.seconds, nil),
		minuteField.parse(fields[1], &s.minutes, nil),
		hourField.parse(fields[2], &s.hours, nil),
		s.days.parseOfMonth(every(fields[3])),
		monthField.parse(fields[4], &s.months, nil),
		s.days.parseOfWeek(every(fields[5])),
		yearField.parse(years, &s.years, nil),
		checkQuestionMark(fields),
	)
}

// checkQuestionMark wants ? in exactly one of the day fields.
func checkQuestionMark(fields []string) error {
	const ofMonth, ofWeek = 3, 5
	with := func(index int, text string) string {
		changed := slices.Clone(fields)
		changed[index] = text
		return strings.Join(changed, " ")
	}
	const rule = "exactly one of day of month and day of week must be ?"
	switch month, week := fields[ofMonth], fields[ofWeek]; {
	case (month == "?") != (week == "?"):
		return nil
	case month == "?":
		return fmt.Errorf("%s: write %q", rule, with(ofMonth, "*"))
	case week == "*":
		return fmt.Errorf("%s: write %q", rule, with(ofWeek, "?"))
	case month == "*":
		return fmt.Errorf("%s: write %q (1 is Sunday)", rule, with(ofMonth, "?"))
	}
	return fmt.Errorf("%s: write %q or %q", rule, with(ofWeek, "?"), with(ofMonth, "?"))
}

func (s *Schedule) parseUnix(fields []string) error {
	if line := strings.Join(fields, " "); slices.Contains(fields, "?") {
		return fmt.Errorf("five fields are Unix cron, which begins with the minute and has no ?: write %q, "+
			"or add the field that Quartz lacks", strings.ReplaceAll(line, "?", "*"))
	}
	s.seconds.add(0)
	s.days.either = !strings.HasPrefix(fields[2], "*") && !strings.HasPrefix(fields[4], "*")
	err := cmp.Or(
		unixMinuteField.parse(fields[0], &s.minutes, nil),
		unixHourField.parse(fields[1], &s.hours, nil),
		dayField.parse(fields[2], &s.days.ofMonth, nil),
		monthField.parse(fields[3], &s.months, nil),
		unixWeekdayField.parse(fields[4], &s.days.ofWeek, nil),
		yearField.parse("*", &s.years, nil),
	)
	if err != nil {
		return fmt.Errorf("read as Unix cron, since it has five fields: %w", err)
	}
	return nil
}
