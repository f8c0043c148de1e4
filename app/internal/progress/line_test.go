package progress

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheLine(t *testing.T) {
	t.Parallel()
	earlier := reading{elapsed: 60 * time.Second, read: 1_000_000, fraction: 0.25}
	sized := reading{elapsed: 65 * time.Second, read: 2_250_000, acked: 2_240_000, fraction: 0.5}
	endless := reading{elapsed: 65 * time.Second, read: 1_000_500, acked: 9_999, deadLetters: 1, fraction: -1, note: "größe\x1b is stuck"}
	for _, c := range []struct {
		now   reading
		width int
		want  string
	}{
		{sized, 100, "[===============>              ]  50%  1:05  250.0k/s  2.2M read  2.2M acked  0:10 left"},
		{sized, 80, "[=====>    ]  50%  1:05  250.0k/s  2.2M read  2.2M acked  0:10 left"},
		{sized, 40, "[=====>    ]  50%  250.0k/s  0:10 left"},
		{endless, 100, `1:05  100/s  1.0M read  9999 acked  1 dead letter  gr\u00f6\u00dfe\x1b is stuck`},
	} {
		assert.Equal(t, c.want, strings.TrimRight(line([]reading{earlier, c.now}, c.width), " "))
	}
	for width := 1; width < 200; width++ {
		assert.Len(t, line([]reading{earlier, sized}, width), width)
		assert.Len(t, line([]reading{earlier, endless}, width), width)
	}
}

func TestTimeLeftGoesByWhatThisRunHasRead(t *testing.T) {
	t.Parallel()
	start, resumed := reading{fraction: -1}, reading{elapsed: time.Second, fraction: 0.75}

	_, known := timeLeft([]reading{start, resumed})
	assert.False(t, known)
	_, known = timeLeft([]reading{start, resumed, {elapsed: 9 * time.Second, fraction: 0.75}})
	assert.False(t, known, "a source that stands still")
	left, _ := timeLeft([]reading{start, resumed, {elapsed: 11 * time.Second, fraction: 0.875}})
	assert.Equal(t, 10*time.Second, left)
}

func TestLogLinesGoAboveTheStatus(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	console := NewConsole(&out)

	fmt.Fprintln(console, "one")
	console.show("50%")
	console.show("50%")
	fmt.Fprintln(console, "two")
	console.show("")
	fmt.Fprintln(console, "three")

	assert.Equal(t, "one\n\r50%\r   \rtwo\n50%\r   \rthree\n", out.String())
}
