package rows

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// datePattern is three parts of a date, then perhaps a time of day and an offset. It is matched in lower case.
var datePattern = regexp.MustCompile(`^(?:(\d{4})(\d\d)(\d\d)|(\d{1,4}|[a-z]{3,9})[-/., ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4}))` +
	`(?:(?:t|,? +)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([ap]m)?` +
	` ?(z|utc|gmt|([-+])([01]\d)(?::?([0-5]\d))?)?)?$`)

func (s *spelling) setTime(into reflect.Value, text string) error {
	parsed, err := s.parseTime(text)
	*into.Addr().Interface().(*time.Time) = parsed
	return err
}

func (s *spelling) parseTime(text string) (time.Time, error) {
	zone := cmp.Or(s.Zone, time.UTC)
	layout := time.RFC3339
	switch {
	case zone == time.UTC && len(text) == len(time.DateOnly):
		layout = time.DateOnly
	case zone == time.UTC && len(text) == len(time.DateTime):
		layout = time.DateTime
	}
	if parsed, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
		return parsed, nil
	}

	m := datePattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if m == nil {
		if isPlainDecimal(text) {
			return time.Time{}, fmt.Errorf("%s is a number, not a date: export the column as dates, such as 2024-01-31", quote(text))
		}
		return time.Time{}, fmt.Errorf("%s is not a date such as 2024-01-31 or 2024-01-31T09:30:00Z", quote(text))
	}
	year, month, day, err := s.orderDate(m[1]+m[4], m[2]+m[5], m[3]+m[6])
	if err != nil {
		return time.Time{}, fmt.Errorf("%s %w", quote(text), err)
	}
	hour, minute, second := atoi(m[7]), atoi(m[8]), atoi(m[9])
	if half := m[11]; half != "" && hour <= 12 {
		if hour %= 12; half == "pm" {
			hour += 12
		}
	}
	if m[12] != "" {
		zone = time.UTC
		if offset := atoi(m[13]+"1") * (atoi(m[14])*3600 + atoi(m[15])*60); offset != 0 {
			zone = time.FixedZone("", offset)
		}
	}
	parsed := time.Date(year, time.Month(month), day, hour, minute, second, atoi((m[10] + "000000000")[:9]), zone)
	// time.Date carries what is out of range over into the next larger unit.
	if int(parsed.Month()) != month || parsed.Day() != day || parsed.Hour() != hour || parsed.Minute() != minute {
		return time.Time{}, fmt.Errorf("%s is a date or a time of day that does not exist", quote(text))
	}
	return parsed, nil
}

// orderDate tells year, month and day apart. Its error continues a sentence about the date.
func (s *spelling) orderDate(first, second, third string) (year, month, day int, err error) {
	a, b := atoi(first), atoi(second)
	switch {
	case len(first) == 4 && isDigit(first[0]):
		return a, cmp.Or(b, monthNamed(second)), atoi(third), nil
	case len(third) != 4:
		return 0, 0, 0, fmt.Errorf("is ambiguous: write the year with four digits")
	case !isDigit(first[0]):
		month, day = monthNamed(first), b
	case !isDigit(second[0]):
		month, day = monthNamed(second), a
	case s.DateOrder == "dmy", s.DateOrder == "" && (a > 12 || a == b):
		month, day = b, a
	case s.DateOrder == "mdy", b > 12:
		month, day = a, b
	default:
		err = fmt.Errorf("is ambiguous, as the day or the month may come first: set %s.date-order to dmy or mdy", s.Prefix)
	}
	return atoi(third), month, day, err
}

// monthNamed returns the number of the month whose English name begins with name, or 0.
func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

// atoi returns 0 for what is no number.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
