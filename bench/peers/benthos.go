//go:build peers

package peers

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	_ "github.com/redpanda-data/benthos/v4/public/components/pure" // the defaults, such as the tracer "none"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/bench/workload"
)

// benthosStream is an input, a processor and an output. Values travel as structured messages, unserialised.
type benthosStream struct {
	n, batchSize, threads int

	value   func(int) any
	process func(service.MessageBatch) []service.MessageBatch
	write   func(service.MessageBatch)

	next  int
	acked atomic.Int64
}

func benthosSweep(ctx context.Context, n int, work func(context.Context, *benthosStream) error) (sweep []harness.Side) {
	for _, batchSize := range []int{64, 256, 1024, 4096} {
		for _, threads := range []int{1, 2} {
			sweep = append(sweep, harness.Rate(n, func() error {
				return work(ctx, &benthosStream{n: n, batchSize: batchSize, threads: threads})
			}))
		}
	}
	return sweep
}

func structured(value any) *service.Message {
	message := service.NewMessage(nil)
	message.SetStructured(value)
	return message
}

func valueOf[T any](message *service.Message) T {
	value, _ := message.AsStructured() // it fails only for bytes
	return value.(T)
}

func benthosPipeline(ctx context.Context, s *benthosStream) error {
	var counted atomic.Int64
	filter := workload.NewFilter()
	s.value = func(i int) any { return workload.NewRecord(i) }
	s.process = func(batch service.MessageBatch) []service.MessageBatch {
		kept := make(service.MessageBatch, 0, len(batch))
		for _, message := range batch {
			if filter.Keeps(valueOf[workload.Record](message)) {
				kept = append(kept, message)
			}
		}
		return []service.MessageBatch{kept}
	}
	s.write = func(batch service.MessageBatch) { counted.Add(int64(len(batch))) }
	return errors.Join(s.run(ctx), harness.Expect("records counted", counted.Load(), int64(s.n/2)))
}

func benthosWordCount(ctx context.Context, s *benthosStream) error {
	counts := newTallies()
	s.value = func(i int) any { return sentence(i) }
	s.process = func(batch service.MessageBatch) []service.MessageBatch {
		words := make([]service.MessageBatch, partitions)
		for p := range words {
			words[p] = make(service.MessageBatch, 0, len(batch)*workload.WordsPerSentence*2/3)
		}
		for _, message := range batch {
			for word := range strings.SplitSeq(valueOf[string](message), " ") {
				p := partitionOf(word)
				words[p] = append(words[p], structured(word))
			}
		}
		return words
	}
	s.write = func(batch service.MessageBatch) {
		t := &counts[partitionOf(valueOf[string](batch[0]))]
		t.Lock()
		defer t.Unlock()
		for _, message := range batch {
			t.counts[valueOf[string](message)]++
		}
	}
	return errors.Join(s.run(ctx), counts.check(s.n))
}

func (s *benthosStream) run(ctx context.Context) error {
	env := service.NewEnvironment()
	builder := env.NewStreamBuilder()
	err := errors.Join(
		env.RegisterBatchInput("bench", service.NewConfigSpec(), func(*service.ParsedConfig, *service.Resources) (service.BatchInput, error) {
			return s, nil
		}),
		env.RegisterBatchProcessor("bench", service.NewConfigSpec(), func(*service.ParsedConfig, *service.Resources) (service.BatchProcessor, error) {
			return s, nil
		}),
		env.RegisterBatchOutput("bench", service.NewConfigSpec(), func(*service.ParsedConfig, *service.Resources) (service.BatchOutput, service.BatchPolicy, int, error) {
			return s, service.BatchPolicy{}, partitions, nil
		}),
		builder.SetYAML(fmt.Sprintf(`{input: {bench: {}}, pipeline: {threads: %d, processors: [bench: {}]}, output: {bench: {}},
			logger: {level: none}, metrics: {none: {}}, http: {enabled: false}}`, s.threads)),
	)
	if err != nil {
		return err
	}
	stream, err := builder.Build()
	if err != nil {
		return err
	}
	return errors.Join(stream.Run(ctx), harness.Expect("acks", s.acked.Load(), int64(s.n)))
}

func (s *benthosStream) Connect(context.Context) error { return nil }

func (s *benthosStream) Close(context.Context) error { return nil }

func (s *benthosStream) ReadBatch(context.Context) (service.MessageBatch, service.AckFunc, error) {
	size := min(s.batchSize, s.n-s.next)
	if size == 0 {
		return nil, nil, service.ErrEndOfInput
	}
	batch := make(service.MessageBatch, size)
	for i := range batch {
		batch[i] = structured(s.value(s.next + i))
	}
	s.next += size
	return batch, func(_ context.Context, err error) error {
		if err == nil {
			s.acked.Add(int64(size))
		}
		return nil
	}, nil
}

func (s *benthosStream) ProcessBatch(_ context.Context, batch service.MessageBatch) ([]service.MessageBatch, error) {
	return s.process(batch), nil
}

func (s *benthosStream) WriteBatch(_ context.Context, batch service.MessageBatch) error {
	s.write(batch)
	return nil
}
