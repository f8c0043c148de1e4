package rows

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// numberPattern is a number as people write it: sign, digits with their marks, exponent.
var numberPattern = regexp.MustCompile(`^([-+\x{2212}]?)([\d.,](?:[\d.,' \x{A0}\x{202F}\x{2019}]*[\d.,])?)(?:[eE]([-+]?\d{1,3}))?$`)

// groupsPattern is a whole number with its thousands marked by "_", in the Western or the Indian way.
var groupsPattern = regexp.MustCompile(`^[1-9](?:\d{0,2}(?:_\d{3})+|\d?(?:_\d\d)+_\d{3})$`)

// number is a decimal number taken apart.
type number struct {
	sign, whole, fraction string
	exponent              int
}

func (s *spelling) setInt(into reflect.Value, text string) error {
	n, err := strconv.Atoi(text) // has a short cut that ParseInt lacks
	value := int64(n)
	if err != nil {
		digits, fault := s.wholeNumber(text)
		if fault != nil {
			return fault
		}
		value, err = strconv.ParseInt(digits, 10, 64)
	}
	if err != nil || into.OverflowInt(value) {
		return outOfRange(into, text)
	}
	into.SetInt(value)
	return nil
}

func (s *spelling) setUint(into reflect.Value, text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		digits, fault := s.wholeNumber(text)
		if fault != nil {
			return fault
		}
		value, err = strconv.ParseUint(digits, 10, 64)
	}
	if err != nil || into.OverflowUint(value) {
		return outOfRange(into, text)
	}
	into.SetUint(value)
	return nil
}

func (s *spelling) setFloat(into reflect.Value, text string) error {
	plain := text
	if s.Decimal == "comma" || s.Decimal == "" && s.pointInDoubt || !isPlainDecimal(text) {
		n, err := s.parseNumber(text, s.pointInDoubt)
		if err != nil {
			return err
		}
		plain = n.sign + n.whole + "." + n.fraction + "e" + strconv.Itoa(n.exponent)
	}
	value, err := strconv.ParseFloat(plain, into.Type().Bits())
	if err != nil {
		return outOfRange(into, text)
	}
	into.SetFloat(value)
	return nil
}

func outOfRange(into reflect.Value, text string) error {
	return fmt.Errorf("%s is out of range for %v", quote(text), into.Kind())
}

// isPlainDecimal reports whether text is digits with at most a minus sign and one point.
func isPlainDecimal(text string) bool {
	digits, points := 0, 0
	for _, c := range []byte(strings.TrimPrefix(text, "-")) {
		switch {
		case isDigit(c):
			digits++
		case c == '.':
			points++
		default:
			return false
		}
	}
	return digits > 0 && points <= 1
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// wholeNumber returns the sign and digits of a number such as 12.0, 1.2E+01 or 1,234,567.
func (s *spelling) wholeNumber(text string) (string, error) {
	n, err := s.parseNumber(text, true)
	if err != nil {
		return "", err
	}
	digits, zeros := n.whole+n.fraction, n.exponent-len(n.fraction)
	if zeros <= 0 {
		keep := max(len(digits)+zeros, 0)
		if strings.Trim(digits[keep:], "0") != "" {
			return "", fmt.Errorf("%s is not a whole number", quote(text))
		}
		return n.sign + "0" + digits[:keep], nil
	}
	// Spreadsheets shorten numbers of this many digits, such as ids, to 1.23457E+11.
	const shortenedFrom = 12
	if len(digits)+zeros >= shortenedFrom {
		return "", fmt.Errorf("%s may have lost digits to a spreadsheet: export the column as text, or with all its digits", quote(text))
	}
	return n.sign + digits + strings.Repeat("0", zeros), nil
}

// parseNumber reads text with either decimal mark, and refuses it if both fit.
// A point is taken as the decimal mark unless pointInDoubt is set.
func (s *spelling) parseNumber(text string, pointInDoubt bool) (number, error) {
	parts := numberPattern.FindStringSubmatch(width.Fold.String(strings.TrimSpace(text)))
	if parts == nil {
		return number{}, fmt.Errorf("%s is not a number", quote(text))
	}
	n, pointFits := cutNumber(parts[2], ".")
	withComma, commaFits := cutNumber(parts[2], ",")
	switch {
	case s.Decimal == "point" && !pointFits, s.Decimal == "comma" && !commaFits:
		return n, fmt.Errorf("%s is not a number with a decimal %s, which %s.decimal asks for", quote(text), s.Decimal, s.Prefix)
	case s.Decimal == "comma", !pointFits && commaFits:
		n = withComma
	case !pointFits:
		return n, fmt.Errorf("%s is not a number", quote(text))
	case s.Decimal == "" && commaFits && n != withComma && parts[3] == "" && (pointInDoubt || withComma.fraction != ""):
		return n, fmt.Errorf("%s is ambiguous, as its mark may set off decimals or thousands: set %s.decimal to point or comma", quote(text), s.Prefix)
	case s.Decimal == "" && commaFits && withComma.fraction != "":
		n = withComma // thousands are never marked before an exponent
	}
	s.pointInDoubt = s.pointInDoubt || !pointFits
	if parts[1] != "" && parts[1] != "+" {
		n.sign = "-"
	}
	n.exponent, _ = strconv.Atoi(parts[3]) // zero if there is none
	return n, nil
}

// cutNumber splits digits at a decimal mark, and reports whether all other marks set off thousands.
func cutNumber(digits, mark string) (n number, ok bool) {
	n.whole, n.fraction, _ = strings.Cut(digits, mark)
	notDigit := func(r rune) bool { return r < '0' || r > '9' }
	if i := strings.IndexFunc(n.whole, notDigit); i >= 0 {
		group := string([]rune(n.whole[i:])[:1])
		if !groupsPattern.MatchString(strings.ReplaceAll(n.whole, group, "_")) {
			return n, false
		}
		n.whole = strings.ReplaceAll(n.whole, group, "")
	}
	return n, n.whole+n.fraction != "" && !strings.ContainsFunc(n.fraction, notDigit)
}
