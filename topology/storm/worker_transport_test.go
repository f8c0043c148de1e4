package storm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	stormenv "github.com/upspout/upspout/internal/testenv/storm"
	"github.com/upspout/upspout/topology"
)

const (
	heldTuples  = 300_000 // above the largest window
	floodTuples = 1 << 19 // of 4 KiB each
)

func transportTopology(name string) *topology.Topology {
	t := topology.New(name, notesModule)

	flood := addStep(t, "b-flood", addCounter(t, "a-one", 1, 0), func(n notes, _ int, out *topology.Emitter[[]byte]) error {
		tuple := make([]byte, 4<<10)
		for range floodTuples {
			out.Emit(tuple)
		}
		return n.addHeap()
	})
	addEnd(t, "c-drain", flood, func(n notes, batch [][]byte) error {
		time.Sleep(time.Duration(len(batch)) * 40 * time.Microsecond)
		return errors.Join(n.addHeap(), n.add("drained", len(batch)))
	})

	queued := addStep(t, "e-pass", addCounter(t, "d-queued", 1000, 0), passOn)
	addStep(t, "f-slow", queued, func(n notes, in int, _ *topology.Emitter[int]) error {
		if in == 0 {
			time.Sleep(3*messageTimeout + time.Second)
		}
		return n.add("executed", in)
	})

	many := addStep(t, "h-pass", addCounter(t, "g-many", heldTuples, 0), passOn)
	total := topology.AddBolt[*summer](t, "i-sum", func(n notes) (*summer, error) {
		return new(summer), n.add("i-sum.pid", os.Getpid())
	}).From(topology.Shuffle(many))
	addEnd(t, "j-total", total, func(n notes, batch []int) error { return n.add("totals", batch...) })

	values := addStep(t, "l-make", addCounter(t, "k-values", 5, 0), func(_ notes, in int, out *topology.Emitter[exact]) error {
		out.Emit(exactValue(in))
		return nil
	})
	addEnd(t, "m-compare", values, func(n notes, batch []exact) (err error) {
		for _, got := range batch {
			if !reflect.DeepEqual(got, exactValue(got.Number)) {
				return topology.Reject(errors.New("a value has changed"))
			}
			err = errors.Join(err, n.add("same", got.Number))
		}
		return err
	})

	topology.AddBolt[noisy](t, "o-noisy", func(log *zap.Logger) noisy { return noisy{log} }).
		From(topology.Shuffle(addCounter(t, "n-few", 3, 0)))
	return t
}

// summer holds its inputs, and emits their sum in Flush.
type summer struct {
	held []topology.Held
	sum  int
}

func (s *summer) Execute(_ context.Context, in int, out *topology.Emitter[int]) error {
	s.held, s.sum = append(s.held, out.Hold()), s.sum+in
	return nil
}

func (s *summer) Flush(_ context.Context, out *topology.Emitter[int]) error {
	out.EmitFrom(s.sum, s.held...)
	for _, h := range s.held {
		h.Done()
	}
	s.held = nil
	return nil
}

// exact holds what JSON would change.
type exact struct {
	Number int
	Big    int64
	Bytes  []byte
	When   time.Time
	Nested struct {
		Empty, Nil []string
		Infinite   float64
	}
	Picky picky
}

// picky can't encode 1, and can't decode 3.
type picky struct{ n byte }

func (p picky) MarshalBinary() ([]byte, error) {
	if p.n == 1 {
		return nil, errors.New("1 is not to be written")
	}
	return []byte{p.n}, nil
}

func (p *picky) UnmarshalBinary(data []byte) error {
	if p.n = data[0]; p.n == 3 {
		return errors.New("3 is not to be read")
	}
	return nil
}

func exactValue(number int) exact {
	value := exact{
		Number: number, Big: 9007199254740993, Bytes: []byte{0x00, 0xff},
		When: time.Date(2024, 2, 29, 1, 2, 3, 123456789, time.FixedZone("", 19800)), Picky: picky{byte(number)},
	}
	value.Nested.Empty, value.Nested.Infinite = []string{}, math.Inf(-1)
	return value
}

// noisy writes wherever a protocol on standard streams would be.
type noisy struct{ log *zap.Logger }

func (b noisy) Execute(ctx context.Context, in int, _ *topology.Emitter[int]) error {
	fmt.Println("printed by fmt", in)
	b.log.Info(strings.Repeat("long", 1<<18))
	child := exec.CommandContext(ctx, "sh", "-c", "cat; echo printed by a child, which has $(ls /proc/$$/fd/4 2>/dev/null || echo no pipe)")
	child.Stdin, child.Stdout = os.Stdin, os.Stdout
	return errors.Join(child.Run(), os.WriteFile("/proc/self/fd/1", []byte("printed on descriptor 1\n"), 0))
}

func TestTransportBetweenTwoWorkers(t *testing.T) {
	t.Parallel()
	metrics := workerDir(t)
	j, n := submitWithNotes(t, "transport", map[string]string{
		"storm.set.topology.subprocess.timeout.secs": "25",
		"storm.set.topology.metrics.reporters": fmt.Sprintf(`[{"class": "org.apache.storm.metrics2.reporters.CsvStormReporter",
			"csv.log.dir": %q, "report.period": 2, "report.period.units": "SECONDS",
			"filter": {"class": "org.apache.storm.metrics2.filters.RegexFilter", "expression": ".*upspout-acked.*"}}]`, metrics),
	})

	t.Run("one input emits 2 GB to a slow sink, in flat memory", func(t *testing.T) {
		n.requireApart(t, "b-flood", "c-drain")
		var jvm int64
		for drained, writes := 0, 0; drained < floodTuples; {
			for _, count := range n.await(t, "drained", writes+1)[writes:] {
				drained, writes = drained+count, writes+1
			}
			for _, worker := range j.Workers() {
				jvm = max(jvm, stormenv.Resident(worker.JVM))
			}
			require.LessOrEqual(t, drained, floodTuples)
		}
		n.awaitAcks(t, "a-one")
		assert.Less(t, slices.Max(n.read("heap")), 400, "MiB in Go")
		assert.Less(t, jvm>>20, int64(600), "MiB in a JVM")
	})
	t.Run("a queue that waits three timeouts, behind an Execute that outlasts the subprocess timeout, runs once", func(t *testing.T) {
		n.awaitAcks(t, "d-queued")
		assert.Equal(t, upTo(1000), n.read("executed"))
		n.requireApart(t, "e-pass", "f-slow")
	})
	t.Run("a bolt holds more than a window until its one Flush", func(t *testing.T) {
		n.awaitAcks(t, "g-many")
		assert.Equal(t, []int{heldTuples * (heldTuples - 1) / 2}, n.read("totals"))
		n.requireApart(t, "h-pass", "i-sum")
	})
	t.Run("Storm's metrics have the count of tuples", func(t *testing.T) {
		eventually(t, "the spout's acks are reported", func() bool {
			paths, _ := filepath.Glob(filepath.Join(metrics, "*g-many*upspout-acked*"))
			return slices.ContainsFunc(paths, func(path string) bool {
				rows, _ := os.ReadFile(path)
				return strings.HasSuffix(string(rows), fmt.Sprintf(",%d\n", heldTuples))
			})
		})
	})
	t.Run("values arrive the same, and one that can't cross is a dead letter alone", func(t *testing.T) {
		n.awaitAcks(t, "k-values")
		n.requireApart(t, "l-make", "m-compare")
		assert.Equal(t, []int{0, 2, 4}, n.read("same"))
		j.AwaitLog("stored a dead letter", 2)
		eventually(t, "Storm lists the dead letters", func() bool {
			errs := j.Errors()
			return strings.Contains(errs, "1 is not to be written") && strings.Contains(errs, "3 is not to be read")
		})
	})
	t.Run("whatever a bolt prints is in the log", func(t *testing.T) {
		n.awaitAcks(t, "n-few")
		for _, text := range []string{"printed by fmt", "printed on descriptor 1", "printed by a child, which has no pipe", strings.Repeat("long", 1<<18)} {
			j.AwaitLog(text, 3)
		}
	})
	assert.False(t, strings.Contains(j.Log(), "replaying"), "something was replayed")
}
