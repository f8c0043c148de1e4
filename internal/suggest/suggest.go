// Package suggest finds the name that someone probably meant to type.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the part of a name that is compared, since the work is the product of two lengths.
const longest = 128

// Nearest returns the known name that is the fewest edits away from typed, ignoring case, and whether it is near
// enough to be a likely slip. It returns "" if no names are known.
func Nearest(typed string, known []string) (name string, near bool) {
	typed = strings.ToLower(typed[:min(len(typed), longest)])
	best := -1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(typed, strings.ToLower(candidate)); best < 0 || d < best {
			name, best = candidate, d
		}
	}
	return name, best >= 0 && best <= max(2, len(typed)/4)
}
