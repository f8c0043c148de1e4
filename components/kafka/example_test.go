package kafka_test

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/components/kafka"
	"github.com/upspout/upspout/topology"
)

type Setting struct{ Name, Value string }

// This program copies the live entries of a compacted topic to another, as JSON.
func Example() {
	t := topology.New("settings")
	settings := kafka.AddSpout(t, "raw", kafka.Decode(func(record *kgo.Record) (Setting, error) {
		if record.Value == nil {
			return Setting{}, kafka.ErrSkip
		}
		return Setting{Name: string(record.Key), Value: string(record.Value)}, nil
	}))
	kafka.AddSink(t, "clean", kafka.Key(func(s Setting) string { return s.Name })).From(topology.Shuffle(settings))
	app.Main(t)
}
