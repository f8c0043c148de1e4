package topologytest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/components/users"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/topologytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type Dictionary interface {
	Translate(word string) (string, error)
}

var Module = di.NewModule("dictionary", di.Provide(func() Dictionary { panic("the real one needs a network") }))

type fakeDictionary struct{}

func (fakeDictionary) Translate(word string) (string, error) {
	if word == "" {
		return "", errors.New("no word")
	}
	return strings.ToUpper(word), nil
}

type TranslateBolt struct{ dictionary Dictionary }

func NewTranslateBolt(d Dictionary) *TranslateBolt { return &TranslateBolt{d} }

func (b *TranslateBolt) Execute(_ context.Context, word string, out *topology.Emitter[string]) error {
	translated, err := b.dictionary.Translate(word)
	if err == nil {
		out.Emit(translated)
	}
	return err
}

// sentenceBolt joins the words that came since the last tick.
type sentenceBolt struct {
	words []string
	held  []topology.Held
}

func (b *sentenceBolt) Execute(_ context.Context, word string, out *topology.Emitter[string]) error {
	b.words, b.held = append(b.words, word), append(b.held, out.Hold())
	return nil
}

func (b *sentenceBolt) Tick(ctx context.Context, _ time.Time, out *topology.Emitter[string]) error {
	return b.Flush(ctx, out)
}

func (b *sentenceBolt) Flush(_ context.Context, out *topology.Emitter[string]) error {
	out.EmitFrom(strings.Join(b.words, " "), b.held...)
	for _, h := range b.held {
		h.Done()
	}
	*b = sentenceBolt{}
	return nil
}

func newTopology() *topology.Topology {
	t := topology.New("translation", Module)
	words := topology.AddSpoutFunc(t, "words", func(context.Context, *topology.Source[string]) error { panic("not fed") })
	translated := topology.AddBolt[*TranslateBolt](t, "translate", NewTranslateBolt).From(topology.Shuffle(words))
	topology.AddBolt[*sentenceBolt](t, "sentence", func() *sentenceBolt { return new(sentenceBolt) }).
		TickEvery(time.Nanosecond).From(topology.Shuffle(translated))
	return t
}

var fake = topologytest.Provide[Dictionary](fakeDictionary{})

func TestOneBolt(t *testing.T) {
	t.Parallel()
	got := topologytest.RunBolt[*TranslateBolt](t, NewTranslateBolt, []string{"oak", "elm"},
		topologytest.Provide[Dictionary](fakeDictionary{}))
	require.Equal(t, []string{"OAK", "ELM"}, got)
}

func TestWholeTopology(t *testing.T) {
	t.Parallel()
	h := topologytest.New(t, newTopology(), topologytest.Replace[Dictionary](fakeDictionary{}))
	words := topologytest.Feed[string](h, "words")
	sentences := topologytest.Capture[string](h, "sentence")

	words.Send("oak", "", "elm")
	require.Equal(t, []string{"oak", "elm"}, words.Unacked()) // they are held
	require.Len(t, h.DeadLetters(), 1)

	h.Tick("sentence", time.Now())
	require.Equal(t, []string{"OAK ELM"}, sentences.Values())
	require.Empty(t, words.Unacked())

	words.Send("ash")
	h.Finish()
	require.Equal(t, []string{"OAK ELM", "ASH"}, sentences.Values())
}

func TestOneSpoutAndOneSink(t *testing.T) {
	t.Parallel()
	type spout = topology.SpoutFunc[int]
	got := topologytest.RunSpout[spout](t, func() spout {
		return func(_ context.Context, out *topology.Source[int]) error {
			out.Emit(7, 0)
			return io.EOF
		}
	})
	require.Equal(t, []int{7}, got)

	type sink = topology.SinkFunc[int]
	h := topologytest.RunSink[sink](t, func(written *[]int) sink {
		return func(_ context.Context, batch []int) error {
			*written = append(*written, batch...)
			return nil
		}
	}, []int{7}, topologytest.Provide(new([]int)), topologytest.FailFirstAttempts())
	written, err := di.Resolve[*[]int](h.Services())
	require.NoError(t, err)
	require.Equal(t, []int{7, 7}, *written)
}

func TestFailFirstAttemptsExecutesEachInputTwice(t *testing.T) {
	t.Parallel()
	got := topologytest.RunBolt[*TranslateBolt](t, NewTranslateBolt, []string{"oak", "elm"}, fake, topologytest.FailFirstAttempts())
	require.Equal(t, []string{"OAK", "OAK", "ELM", "ELM"}, got)
}

func passing[T any]() topology.BoltFunc[T, T] {
	return func(_ context.Context, in T, out *topology.Emitter[T]) error {
		out.Emit(in)
		return nil
	}
}

func TestEncodeTuplesPassesCopies(t *testing.T) {
	t.Parallel()
	seven := 7
	got := topologytest.RunBolt[topology.BoltFunc[*int, *int]](t, passing[*int], []*int{&seven}, topologytest.EncodeTuples())
	require.Equal(t, 7, *got[0])
	require.NotSame(t, &seven, got[0])
}

// doomed is a test that is expected to fail.
type doomed struct {
	testing.TB
	said     strings.Builder
	cleanups []func()
}

func (d *doomed) Cleanup(f func())                  { d.cleanups = append(d.cleanups, f) }
func (d *doomed) Error(args ...any)                 { fmt.Fprint(&d.said, args...) }
func (d *doomed) Errorf(format string, args ...any) { fmt.Fprintf(&d.said, format, args...) }
func (d *doomed) Fatal(args ...any)                 { d.Error(args...); runtime.Goexit() }
func (d *doomed) Fatalf(format string, args ...any) { d.Errorf(format, args...); runtime.Goexit() }

func TestMistakesFailTheTestWithTheirCause(t *testing.T) {
	t.Parallel()
	type private struct{ hidden int }
	for want, test := range map[string]func(testing.TB){
		"1 dead letters that the test did not ask for": func(tb testing.TB) {
			topologytest.RunBolt[*TranslateBolt](tb, NewTranslateBolt, []string{""}, fake)
		},
		"Dictionary, which no module provides": func(tb testing.TB) {
			topologytest.RunBolt[*TranslateBolt](tb, NewTranslateBolt, nil)
		},
		"hidden": func(tb testing.TB) {
			topologytest.RunBolt[topology.BoltFunc[private, private]](tb, passing[private], []private{{1}}, topologytest.EncodeTuples())
		},
		`has no component "word", only ["words"`: func(tb testing.TB) { topologytest.Feed[string](topologytest.New(tb, newTopology()), "word") },
		`spout "words" emits string, not int`:    func(tb testing.TB) { topologytest.Feed[int](topologytest.New(tb, newTopology()), "words") },
		"a step took over 2s: sink \"sink\" task 0 has been retrying": func(tb testing.TB) {
			type sink = topology.SinkFunc[int]
			topologytest.RunSink[sink](tb, func() sink {
				return func(context.Context, []int) error { return topology.Transient(io.ErrClosedPipe) }
			}, []int{1}, topologytest.Timeout(2*time.Second), topologytest.Config(map[string]string{"engine.backoff": "1s"}))
		},
	} {
		d, done := &doomed{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			test(d)
		}()
		<-done
		for _, cleanup := range d.cleanups {
			cleanup()
		}
		require.Contains(t, d.said.String(), want)
	}
}

func TestATestMayEndWhileInputsAreHeld(t *testing.T) {
	t.Parallel()
	topo := topology.New("holding")
	topology.AddBoltFunc(topo, "holder", func(_ context.Context, _ int, out *topology.Emitter[int]) error {
		out.Hold()
		return nil
	}).From(topology.Shuffle(topology.AddSpoutFunc[int](topo, "numbers", nil)))

	numbers := topologytest.Feed[int](topologytest.New(t, topo), "numbers")
	numbers.Send(1)
	require.Equal(t, []int{1}, numbers.Unacked())
}

func TestEachHarnessHasADatabaseOfItsOwn(t *testing.T) {
	t.Parallel()
	for id := range int64(2) {
		h := topologytest.RunSink[*users.StoreBolt](t, users.NewStoreBolt, []repository.User{{ID: id}}, topologytest.Modules(repository.UserModule))
		stored, err := di.Resolve[repository.UserRepository](h.Services())
		require.NoError(t, err)
		count, err := stored.Count(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, 1, count)
	}
	require.NoDirExists(t, ".upspout")
}
