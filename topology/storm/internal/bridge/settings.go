package bridge

import (
	"errors"
	"fmt"
	"strconv"
)

// MessageTimeout is the key of the time after which Storm gives a tuple up for lost.
const MessageTimeout = "topology.message.timeout.secs"

const (
	minTimeout      = 3 // seconds; inputs are renewed every third of it
	minReceiveQueue = 1024
)

// Defaults returns the settings that a topology is submitted with, unless its operator sets them.
// They also override what a cluster's own defaults may have that [Check] refuses.
func Defaults() map[string]any {
	return map[string]any{
		"topology.spout.wait.strategy":         ClassName,
		"topology.bolt.wait.strategy":          ClassName,
		"storm.messaging.transport":            ClassName,
		"topology.stats.sample.rate":           1.0,
		"topology.disable.loadaware.messaging": true, // Go names every target
		"topology.enable.message.timeouts":     true,
		"topology.producer.batch.size":         1,
		"topology.transfer.batch.size":         1,
		"topology.transfer.buffer.size":        32768, // a deactivated spout never retries what did not fit
		"topology.max.spout.pending":           nil,
	}
}

// Check refuses the settings that would break delivery, each with its reason. A missing or null setting passes.
func Check(settings map[string]any) error {
	var faults []error
	refuse := func(key string, bad func(value string) bool, reason string) {
		if value := settings[key]; value != nil && bad(fmt.Sprint(value)) {
			faults = append(faults, fmt.Errorf("%s=%v is refused: %s", key, value, reason))
		}
	}
	const batching = "Upspout makes its own batches, and Storm would strand tuples in these; leave it at 1"
	refuse("topology.acker.executors", below(1),
		"without ackers a source is acked before its tuples are processed, so a fault loses them; leave it unset")
	refuse("topology.enable.message.timeouts", func(value string) bool { return value != "true" },
		"only a timeout reveals what a dead worker lost, and waiting never causes one; leave it on")
	refuse(MessageTimeout, below(minTimeout),
		fmt.Sprintf("inputs could not be renewed in time; give it at least %d", minTimeout))
	refuse("topology.producer.batch.size", func(value string) bool { return value != "1" }, batching)
	refuse("topology.transfer.batch.size", func(value string) bool { return value != "1" }, batching)
	refuse("topology.max.spout.pending", func(string) bool { return true },
		"Upspout has its own back pressure, and this limit would stall a bolt that holds its input; leave it unset")
	refuse("topology.executor.receive.buffer.size", below(minReceiveQueue),
		fmt.Sprintf("the batches in flight must fit in it; give it at least %d", minReceiveQueue))
	return errors.Join(faults...)
}

func below(least float64) func(string) bool {
	return func(value string) bool {
		number, err := strconv.ParseFloat(value, 64)
		return err != nil || number < least
	}
}
