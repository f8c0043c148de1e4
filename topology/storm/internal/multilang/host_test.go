//go:build unix

package multilang

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
	"github.com/upspout/upspout/topology"
)

// These tests play Storm's part against this binary as a child process, to bring about what a cluster rarely does.
// The tests of package storm run against the real one.

const componentVariable = "MULTILANG_TEST_COMPONENT"

func TestMain(m *testing.M) {
	if component := os.Getenv(componentVariable); component != "" {
		if err := Run(context.Background(), wiring.Spec{}, task.GraphOf(parts()), component); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

type counter struct{}

func (c *counter) Next(_ context.Context, out *topology.Source[float64]) error {
	for n := range uint64(3) {
		out.Emit(float64(n), n)
	}
	return io.EOF
}

func (c *counter) Ack(_ context.Context, ids []uint64) error {
	for _, id := range ids {
		fmt.Println("acked", id)
	}
	return nil
}

// pairs emits the sum of each two inputs. It blocks on a negative one.
type pairs struct {
	held []topology.Held
	sum  float64
}

func (p *pairs) Execute(ctx context.Context, n float64, out *topology.Emitter[float64]) error {
	if n < 0 {
		if err := noise(); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	}
	p.held, p.sum = append(p.held, out.Hold()), p.sum+n
	if len(p.held) == 2 {
		out.EmitFrom(p.sum, p.held...)
		for _, held := range p.held {
			held.Done()
		}
		*p = pairs{}
	}
	return nil
}

func (p *pairs) Close(context.Context) error { return os.WriteFile("closed", nil, 0o600) }

func noise() error {
	fmt.Println("end")
	child := exec.Command("sh", "-c", "cat; echo from a child >&2")
	child.Stdin, child.Stderr = os.Stdin, os.Stderr
	return child.Run()
}

type printedLetters struct{ deadletter.Store }

func (printedLetters) Put(_ context.Context, letters []deadletter.Letter) error {
	for _, letter := range letters {
		fmt.Println("letter:", letter.Error)
	}
	return nil
}

func parts() *topology.Topology {
	t := topology.New("parts", di.NewModule("letters", di.Provide(func() deadletter.Store { return printedLetters{} })))
	numbers := topology.AddSpout[*counter](t, "counter", func() *counter { return new(counter) })
	topology.AddBolt[*pairs](t, "pairs", func() *pairs { return new(pairs) }).From(topology.Shuffle(numbers))
	return t
}

// fakeStorm is the JVM's end of the pipes.
type fakeStorm struct {
	t      *testing.T
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Scanner
	stderr strings.Builder
	logged []string
}

func start(t *testing.T, component, inputs string) *fakeStorm {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	s := &fakeStorm{t: t, cmd: exec.CommandContext(ctx, os.Args[0])}
	s.cmd.Dir, s.cmd.Env, s.cmd.Stderr = t.TempDir(), append(os.Environ(), componentVariable+"="+component), &s.stderr
	out, err := s.cmd.StdoutPipe()
	require.NoError(t, err)
	s.in, err = s.cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, s.cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = s.cmd.Wait()
	})
	s.out = bufio.NewScanner(out)
	s.send(`{"pidDir": %q, "context": {"taskid": 3, "componentid": "theirs", "task->component": {"1": "__acker", "3": "theirs"}, `+
		`"stream->outputfields": {"default": ["n"]}, "source->stream->fields": {%s}}}`, s.cmd.Dir, inputs)
	require.True(t, s.out.Scan())
	require.JSONEq(t, fmt.Sprintf(`{"pid": %d}`, s.cmd.Process.Pid), s.out.Text())
	require.FileExists(t, fmt.Sprintf("%s/%d", s.cmd.Dir, s.cmd.Process.Pid))
	return s
}

func (s *fakeStorm) send(format string, args ...any) {
	_, err := fmt.Fprintf(s.in, format+"\nend\n", args...)
	require.NoError(s.t, err)
}

func (s *fakeStorm) tuple(id int, value string) {
	s.send(`{"id": "%d", "comp": "up", "stream": "default", "task": 2, "tuple": [%s]}`, id, value)
}

func (s *fakeStorm) receive() (c command) {
	s.t.Helper()
	require.True(s.t, s.out.Scan() && s.out.Text() == "end" && s.out.Scan(), "the protocol broke off")
	require.NoError(s.t, json.Unmarshal(s.out.Bytes(), &c))
	if c.Command == "log" {
		s.logged = append(s.logged, c.Text)
	}
	return c
}

// await skips to the next command of a kind.
func (s *fakeStorm) await(kind string) command {
	s.t.Helper()
	for {
		if c := s.receive(); c.Command == kind {
			return c
		}
	}
}

func (s *fakeStorm) awaitLogs(n int) []string {
	for len(s.logged) < n {
		s.receive()
	}
	return s.logged
}

// ask sends a spout a command, and returns what it emits in answer.
func (s *fakeStorm) ask(name, id string) (emits []command) {
	s.send(`{"command": %q, "id": %q}`, name, id)
	for c := s.receive(); c.Command != "sync"; c = s.receive() {
		if c.Command == "emit" {
			emits = append(emits, c)
		}
	}
	return emits
}

func (s *fakeStorm) take(n int) (ids, tuples []string) {
	for len(ids) < n {
		for _, c := range s.ask("next", "") {
			ids, tuples = append(ids, c.ID), append(tuples, string(c.Tuple))
		}
		time.Sleep(time.Millisecond)
	}
	return ids, tuples
}

const fromUp = `"up": {"default": ["n"]}`

func TestASpoutResendsInOrderAllThatFollowsAFailure(t *testing.T) {
	t.Parallel()
	s := start(t, "counter", "")
	s.ask("activate", "")
	first, tuples := s.take(3)
	require.Equal(t, []string{"[0.0]", "[1.0]", "[2.0]"}, tuples)

	s.ask("ack", first[2])
	s.ask("ack", first[0])
	s.ask("fail", first[1])
	again, tuples := s.take(2)

	assert.Equal(t, []string{"[1.0]", "[2.0]"}, tuples)
	assert.Equal(t, []string{"acked 0"}, s.awaitLogs(1))
	s.ask("ack", again[1])
	s.ask("ack", again[0])
	assert.ElementsMatch(t, []string{"acked 0", "acked 1", "acked 2"}, s.awaitLogs(3))
}

func TestHeldInputsAreAckedAfterWhatIsAnchoredToThem(t *testing.T) {
	t.Parallel()
	s := start(t, "pairs", fromUp)
	s.tuple(-7, "1")
	s.tuple(8, "2.5")

	c := s.receive()
	for c.Command == "sync" {
		c = s.receive()
	}

	require.Equal(t, "[3.5]", string(c.Tuple))
	assert.ElementsMatch(t, []string{"-7", "8"}, c.Anchors)
	assert.ElementsMatch(t, c.Anchors, []string{s.await("ack").ID, s.await("ack").ID})
}

func TestATupleThatIsNotJSONBecomesADeadLetter(t *testing.T) {
	t.Parallel()
	s := start(t, "pairs", fromUp)

	s.tuple(1, "NaN")

	assert.Equal(t, "1", s.await("ack").ID)
	assert.Contains(t, s.awaitLogs(1)[0], `letter: field "n"`)
}

func TestABlockedBoltThatPrintsShowsSignsOfLifeAndClosesWhenStormEnds(t *testing.T) {
	t.Parallel()
	s := start(t, "pairs", fromUp)

	s.tuple(1, "-1")

	assert.Equal(t, []string{"end", "from a child"}, s.awaitLogs(2))
	s.await("sync")
	s.await("sync")
	require.NoError(t, s.in.Close())
	require.NoError(t, s.cmd.Wait(), s.stderr.String())
	assert.FileExists(t, s.cmd.Dir+"/closed")
}

func TestAStreamThatDoesNotFitEndsTheTaskWithTheReason(t *testing.T) {
	t.Parallel()
	s := start(t, "pairs", `"up": {"default": ["a", "b"]}`)

	require.Error(t, s.cmd.Wait())

	assert.Contains(t, s.stderr.String(), `bolt "pairs" as Storm's "theirs": the stream "default" of "up": float64 is one value`)
}
