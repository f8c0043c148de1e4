package rules

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
)

// A number is exact if it is whole and fits in 64 bits. Equal numbers are equal values, so a number can key a map.
type number struct {
	whole int64
	other float64 // zero if the number is whole
}

func floatNumber(f float64) number {
	if f == math.Trunc(f) && f >= -(1<<63) && f < 1<<63 {
		return number{whole: int64(f)}
	}
	return number{other: f}
}

func timeNumber(t time.Time) number { return number{whole: t.UnixMicro()} }

func (n number) compare(m number) int {
	if n.other == 0 && m.other == 0 {
		return cmp.Compare(n.whole, m.whole)
	}
	return cmp.Compare(float64(n.whole)+n.other, float64(m.whole)+m.other)
}

func (n number) append(text []byte) []byte {
	if n.other == 0 {
		return strconv.AppendInt(text, n.whole, 10)
	}
	return strconv.AppendFloat(text, n.other, 'f', -1, 64)
}

// parseNumber reads a decimal such as -12, 0.5 or 1e6. It gives strconv only what that accepts, since its errors allocate.
func parseNumber(text string) (number, bool) {
	const longest, maxInt = 100, "9223372036854775807"
	text = strings.TrimSpace(text)
	mantissa, exponent, scaled := unsigned(text), "", false
	if i := strings.IndexAny(mantissa, "eE"); i >= 0 {
		mantissa, exponent, scaled = mantissa[:i], unsigned(mantissa[i+1:]), true
	}
	whole, fraction, pointed := strings.Cut(mantissa, ".")
	if len(text) > longest || len(whole)+len(fraction) == 0 || !digits(whole) || !digits(fraction) ||
		scaled && (exponent == "" || len(exponent) > 2 || !digits(exponent)) {
		return number{}, false
	}
	whole = strings.TrimLeft(whole, "0")
	if !pointed && !scaled && (len(whole) < len(maxInt) || len(whole) == len(maxInt) && whole <= maxInt) {
		i, err := strconv.ParseInt(text, 10, 64)
		return number{whole: i}, err == nil
	}
	f, err := strconv.ParseFloat(text, 64)
	return floatNumber(f), err == nil
}

func unsigned(text string) string {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func digits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// parseTime reads RFC 3339, or ShenYu's "2006-01-02 15:04:05" or a date alone, both as UTC.
func parseTime(text string) (number, bool) {
	text = strings.TrimSpace(text)
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return number{}, false
	}
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	} else if text[len(time.DateOnly)] == ' ' {
		layout = time.DateTime
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	return timeNumber(t), err == nil
}
