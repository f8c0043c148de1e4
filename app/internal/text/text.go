// Package text shapes words for the command line.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Counted returns "1 task" or "2 tasks".
func Counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "gy"); ok {
		return fmt.Sprintf("%d %sgies", n, stem)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Harmless escapes the control characters that data in an error could use to drive a terminal.
func Harmless(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Shortened returns at most limit characters of text.
func Shortened(text string, limit int) string {
	count := 0
	for i := range text {
		if count++; count == limit && len(text) > i+3 {
			return text[:i] + "…"
		}
	}
	return text
}
