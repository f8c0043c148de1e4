package weigh_test

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/upspout/upspout/internal/weigh"
)

const megabyte = 1 << 20

func of[T any](value T) int { return weigh.Value(&value) }

func TestAMegabyteIsFoundWhereverItIs(t *testing.T) {
	t.Parallel()
	text, kilobyte := strings.Repeat("x", megabyte), strings.Repeat("x", 1024)
	type page struct {
		At   time.Time
		Body []byte
	}
	pages := map[int]*page{}
	for i := range 1024 {
		pages[i] = &page{Body: []byte(kilobyte)}
	}
	for name, weight := range map[string]int{
		"a string":            of(text),
		"a field":             of(page{time.Now(), []byte(text)}),
		"an unexported field": of(struct{ lines []string }{slices.Repeat([]string{kilobyte}, 1024)}),
		"behind a pointer":    of(&page{Body: []byte(text)}),
		"a buffer":            of(bytes.NewBufferString(text)),
		"an array":            of([2]string{"", text}),
		"a large map":         of(pages),
		"decoded JSON":        of(map[string]any{"id": 1.0, "doc": map[string]any{"tags": []any{"a"}, "body": text}}),
	} {
		assert.InEpsilon(t, megabyte, weight, 0.1, name)
	}
}

func TestASmallValueWeighsItsSize(t *testing.T) {
	t.Parallel()
	assert.Equal(t, 8, of(int64(1)))
	assert.Equal(t, 24, of(time.Now()))
	assert.Equal(t, 8, of((*string)(nil)))
	assert.Equal(t, 8, of(map[string]string(nil)))
}

func TestACycleEnds(t *testing.T) {
	t.Parallel()
	type ring struct{ Next []*ring }
	r := new(ring)
	r.Next = slices.Repeat([]*ring{r}, 100_000)
	assert.Positive(t, of(r))
}

func TestWhatALockGuardsIsNotRead(t *testing.T) {
	t.Parallel()
	type cache struct {
		sync.Mutex
		Pages map[int]string
	}
	assert.Equal(t, 8, of(&cache{Pages: map[int]string{1: strings.Repeat("x", megabyte)}}))
}
