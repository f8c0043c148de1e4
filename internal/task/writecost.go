package task

import "time"

// firstWrite bounds a write of a sink whose speed is unknown.
const firstWrite = 32

// A writeCost tells a sink that is slow for each tuple from one that is slow for each call. The first needs small
// writes, or it would not drain in time. The second needs large ones, and small ones would make it look slower still.
type writeCost struct {
	last  timedWrite
	other timedWrite // the latest of a clearly different size
}

type timedWrite struct {
	tuples int
	took   time.Duration
}

// differ reports whether both are known, and one is at least half as much again as the other.
func differ[N int | time.Duration](a, b N) bool { return min(a, b) > 0 && 2*max(a, b) >= 3*min(a, b) }

// affordable notes a write, and returns how many tuples would add no more than horizon to the cost of a call. Since two
// timings prove little, that is at most three times as many as were written.
func (c *writeCost) affordable(w timedWrite, horizon time.Duration) int {
	if differ(w.tuples, c.last.tuples) {
		c.other = c.last
	} else if differ(w.took, c.last.took) {
		c.other = timedWrite{} // the sink's speed has changed
	}
	c.last = w
	most := 3 * w.tuples
	if !differ(w.tuples, c.other.tuples) { // then another size is tried
		if w.tuples > firstWrite {
			return w.tuples / 2
		}
		return most
	}
	perTuple := (w.took - c.other.took) / time.Duration(w.tuples-c.other.tuples)
	return min(most, int(horizon/max(perTuple, 1)))
}
