package rows

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// marks are the combining marks, and the Korean letters that combine into syllables.
var marks = []*unicode.RangeTable{unicode.Mn, {R16: []unicode.Range16{{Lo: 0x1160, Hi: 0x11FF, Stride: 1}}}}

// careful has a bit for each character of the basic plane that needs care. It never changes.
var careful = func() (set [1 << 16 / 64]uint64) {
	others := &unicode.RangeTable{R16: []unicode.Range16{{Lo: '\uFEFF', Hi: utf8.RuneError, Stride: utf8.RuneError - '\uFEFF'}}}
	for _, table := range append(marks, unicode.White_Space, others) {
		for _, r := range table.R16 {
			for c := int(r.Lo); c <= int(r.Hi); c += int(r.Stride) {
				set[c/64] |= 1 << (c % 64)
			}
		}
	}
	return set
}()

// needsCare reports whether r, which is beyond ASCII, is a space, a mark, a byte-order mark or the sign of invalid text.
func needsCare(r rune) bool {
	if c := uint32(r); c < 1<<16 {
		return careful[c/64]&(1<<(c%64)) != 0
	}
	return unicode.In(r, marks...)
}

// tidy undoes differences that nobody can see: no-break spaces, which come with text from web pages, and accents apart
// from their letters, as macOS writes them. Text without such marks is not normalised, since NFC would also replace
// the compatibility ideographs of Japanese names.
func tidy(text string) string {
	text = strings.ReplaceAll(text, "\u00A0", " ")
	for _, r := range text {
		if r >= utf8.RuneSelf && needsCare(r) && unicode.In(r, marks...) {
			return norm.NFC.String(text)
		}
	}
	return text
}
