package task

import (
	"math/rand/v2"
	"time"
)

// Settings are the configuration keys under "engine".
type Settings struct {
	DrainTimeout   time.Duration `validate:"gt=0" help:"how long a stop may take to finish what is in flight"`
	Attempts       int           `validate:"gte=1" help:"calls that end in a plain error or a panic before a dead letter"`
	Backoff        time.Duration `validate:"gte=0" help:"wait before the first retry; each further wait is four times as long"`
	MaxBackoff     time.Duration `validate:"gte=0" help:"longest wait between retries"`
	Streak         int           `validate:"gte=1" help:"dead letters in a row after which a task treats its failures as transient"`
	StuckAfter     time.Duration `validate:"gte=10ms" help:"how long one call may take before health fails"`
	QueueSize      int           `validate:"gte=1" help:"most tuples that wait for one executor"`
	QueueMegabytes int           `validate:"gte=1,lte=1000000" help:"about the most memory that the tuples waiting for one component take"`
	MaxHeld        int           `validate:"gte=1" help:"most inputs that one task may hold"`
}

var defaultSettings = Settings{
	DrainTimeout:   30 * time.Second,
	Attempts:       3,
	Backoff:        5 * time.Millisecond,
	MaxBackoff:     2 * time.Second,
	Streak:         100,
	StuckAfter:     time.Minute,
	QueueSize:      32_768,
	QueueMegabytes: 32,
	MaxHeld:        1_000_000,
}

// backoff is the wait after the given number of failures, less up to a quarter so that tasks don't retry in step.
func (s *Settings) backoff(failures int) time.Duration {
	wait := s.Backoff
	for i := 1; i < failures && 0 < wait && wait < s.MaxBackoff; i++ {
		wait *= 4
	}
	wait = min(wait, s.MaxBackoff)
	return wait - rand.N(wait/4+1)
}
