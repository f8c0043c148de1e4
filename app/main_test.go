package app_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/cli"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/topology"
)

func TestMain(m *testing.M) {
	cli.Main(m, map[string]func(){
		"words":    func() { app.Main(words("words")) },
		"other":    func() { app.Main(words("other")) },
		"both":     func() { app.Main(words("words"), words("other")) },
		"miswired": func() { app.Main(miswired()) },
	})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	cli.Scripts(t)
}

// words emits the words of in.words, makes them upper case, and prints them.
func words(name string) *topology.Topology {
	t := topology.New(name, judgeModule)
	in := topology.AddSpout[*wordSpout](t, "in", newWordSpout).With(di.Config("in", wordConfig{}))
	upper := topology.AddBolt[*upperBolt](t, "upper", newUpperBolt).From(topology.Shuffle(in))
	topology.AddSink[printSink](t, "print", func() printSink { return printSink{} }).Batch(1000, time.Hour).From(topology.Shuffle(upper))
	return t.Workers(2)
}

func miswired() *topology.Topology {
	t := topology.New("miswired")
	in := topology.AddSpout[*wordSpout](t, "in", newWordSpout).With(di.Config("in", wordConfig{}))
	topology.AddBolt[*upperBolt](t, "upper", newUpperBolt).From(topology.Shuffle(in))
	topology.AddSink[printSink](t, "print", 42)
	return t
}

type wordConfig struct {
	Words []string `help:"what to emit" validate:"required"`
	Stay  bool     `help:"wait for more at the end"`
}

type wordSpout struct {
	wordConfig
	emitted bool
}

func newWordSpout(config wordConfig) *wordSpout { return &wordSpout{wordConfig: config} }

func (s *wordSpout) Next(ctx context.Context, out *topology.Source[string]) error {
	if !s.emitted {
		s.emitted = true
		for i, word := range s.Words {
			if strings.HasPrefix(word, "?") {
				out.Reject(word, uint64(i), errors.New("is no word"))
			} else {
				out.Emit(word, uint64(i))
			}
		}
		return nil
	}
	if s.Stay {
		<-ctx.Done()
	}
	return io.EOF
}

func (s *wordSpout) Ack(_ context.Context, ids []uint64) error {
	for range ids {
		fmt.Fprintln(os.Stderr, "ack")
	}
	return nil
}

type judgeConfig struct {
	Refuse   []string
	URL      string
	Password string
	Down     bool
}

type judge struct{ judgeConfig }

func newJudge(config judgeConfig, lifecycle fx.Lifecycle, log *zap.Logger) *judge {
	lifecycle.Append(fx.StartHook(func() error {
		if log.Debug("judge starts", zap.String("url", config.URL)); config.Down {
			return fmt.Errorf("%s refuses \x1b[2J%s", config.URL, config.Password)
		}
		return nil
	}))
	return &judge{config}
}

var judgeModule = di.NewModule("judge",
	di.Config("judge", judgeConfig{}),
	di.Provide(newJudge),
	di.Attach(ops.Command(refusesCommand)),
)

func refusesCommand(program ops.Program) *cobra.Command {
	return &cobra.Command{
		Use:   "refuses WORD",
		Short: "Tell whether the judge refuses a word",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return program.Invoke(cmd.Context(), func(j *judge) { cmd.Println(slices.Contains(j.Refuse, args[0])) })
		},
	}
}

type upperBolt struct{ judge *judge }

func newUpperBolt(j *judge) *upperBolt { return &upperBolt{j} }

// Execute waits, for the word wait:FILE, until that file exists.
func (b *upperBolt) Execute(ctx context.Context, word string, out *topology.Emitter[string]) error {
	if slices.Contains(b.judge.Refuse, word) {
		return topology.Reject(fmt.Errorf("%s is refused", word))
	}
	file, waits := strings.CutPrefix(word, "wait:")
	if !waits {
		out.Emit(strings.ToUpper(word))
		return nil
	}
	fmt.Fprintln(os.Stderr, "waiting")
	for _, err := os.Stat(file); err != nil && ctx.Err() == nil; _, err = os.Stat(file) {
		time.Sleep(5 * time.Millisecond)
	}
	return ctx.Err()
}

type printSink struct{}

func (printSink) Write(_ context.Context, batch []string) error {
	_, err := fmt.Println(strings.Join(batch, " "))
	return err
}
