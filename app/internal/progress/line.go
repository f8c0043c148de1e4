package progress

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/upspout/upspout/app/internal/text"
)

const (
	minBar = 10
	maxBar = 30
	gap    = "  "
)

// part is some words of the line. On a narrow terminal, those of least worth go first.
type part struct {
	text  string
	worth int
}

// line returns the status after some readings, oldest first.
//
// It has exactly width characters. What the program prints by itself, as on standard output, therefore wraps to a line
// of its own, where the next status can't overwrite it.
func line(recent []reading, width int) string {
	first, now := recent[0], recent[len(recent)-1]
	rate := float64(now.read-first.read) / (now.elapsed - first.elapsed).Seconds()
	parts := []part{{clock(now.elapsed), 1}, {count(rate) + "/s", 5}, {count(float64(now.read)) + " read", 4}, {count(float64(now.acked)) + " acked", 2}}
	if now.deadLetters > 0 {
		parts = append(parts, part{text.Counted(now.deadLetters, "dead letter"), 3})
	}
	if left, ok := timeLeft(recent); ok {
		parts = append(parts, part{clock(left) + " left", 6})
	}
	if now.note != "" {
		parts = append(parts, part{strings.Trim(strconv.QuoteToASCII(now.note), `"`), 7})
	}
	if now.fraction < 0 {
		return padded(fitted(parts, width), width)
	}
	percent := fmt.Sprintf("%3d%%", int(now.fraction*100)) + gap
	words := percent + fitted(parts, width-len(percent)-minBar-len("[] "))
	// The bar's length goes by the terminal's, so that it stands still while the words change.
	return padded(bar(now.fraction, min(max(width-70, minBar), maxBar, max(width-len(words)-len("[] "), minBar)))+words, width)
}

func timeLeft(recent []reading) (time.Duration, bool) {
	now := recent[len(recent)-1]
	at := slices.IndexFunc(recent, func(r reading) bool { return r.fraction >= 0 })
	if at < 0 || now.fraction <= recent[at].fraction || now.fraction == 1 {
		return 0, false
	}
	first := recent[at]
	left := (now.elapsed - first.elapsed).Seconds() * (1 - now.fraction) / (now.fraction - first.fraction)
	return time.Duration(math.Ceil(left)) * time.Second, left < (1000 * time.Hour).Seconds()
}

func fitted(parts []part, width int) string {
	for {
		var words []string
		for _, p := range parts {
			words = append(words, p.text)
		}
		if joined := strings.Join(words, gap); len(joined) <= width || len(parts) == 1 {
			return joined
		}
		least := slices.Index(parts, slices.MinFunc(parts, func(a, b part) int { return a.worth - b.worth }))
		parts = slices.Delete(parts, least, least+1)
	}
}

func padded(text string, width int) string { return fmt.Sprintf("%-*.*s", width, width, text) }

func bar(fraction float64, length int) string {
	return "[" + padded(strings.Repeat("=", int(fraction*float64(length)))+">", length) + "] "
}

func clock(d time.Duration) string {
	s := int(d.Seconds())
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}

func count(n float64) string {
	if n < 10_000 {
		return strconv.FormatFloat(n, 'f', 0, 64)
	}
	value, prefix := humanize.ComputeSI(n)
	return fmt.Sprintf("%.1f%s", value, prefix)
}
