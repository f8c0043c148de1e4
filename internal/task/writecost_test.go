package task

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWritesSettleAtTheSizeThatSuitsTheSink(t *testing.T) {
	t.Parallel()
	var cost writeCost
	size := firstWrite
	settle := func(perCall, perTuple time.Duration) int {
		for range 20 {
			write := timedWrite{size, perCall + time.Duration(size)*perTuple}
			size = min(max(cost.affordable(write, time.Second), batchesPerWindow), defaultWriteSize)
		}
		return size
	}
	assert.Equal(t, 10, settle(0, 100*time.Millisecond), "slow for each tuple")
	assert.Equal(t, defaultWriteSize, settle(3*time.Second, 0), "slow for each call")
	assert.Equal(t, 50, settle(2*time.Second, 20*time.Millisecond), "slow for both")
}
