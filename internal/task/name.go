package task

import (
	"regexp"
	"unicode/utf8"
)

// NameRule says what [ValidName] accepts.
const NameRule = "a name has up to 100 letters, digits, - and _, and begins with a letter or digit"

// The length is left out of the pattern, which would otherwise take milliseconds of each start to compile.
var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)

// ValidName reports whether a topology or component may have that name, which is also part of configuration keys, of
// Storm's ids and of file names there.
func ValidName(name string) bool {
	return utf8.RuneCountInString(name) <= 100 && namePattern.MatchString(name)
}
