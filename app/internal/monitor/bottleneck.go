package monitor

import "github.com/upspout/upspout/internal/task"

const (
	saturated  = 0.7  // of its time busy
	backlogged = 0.25 // of its queue full
	heldBack   = 0.5  // of a sender's time blocked
	longCall   = 3.0  // seconds
)

// bottleneck names the bolt or sink that holds the topology back, if one does.
//
// Being busy is not enough, since a sink that keeps up fills its time with small writes: input must be waiting for it
// too. Nor is a full queue, which all that is upstream of the bottleneck has; those are blocked, not busy.
func bottleneck(t Topology) string {
	blocked := map[string]float64{}
	for _, c := range t.Components {
		blocked[c.Name] = c.Blocked
	}
	senderBlocked := map[string]bool{}
	for _, e := range t.Edges {
		senderBlocked[e.To] = senderBlocked[e.To] || blocked[e.From] >= heldBack
	}
	name, worst := "", 0.0
	for _, c := range t.Components {
		if c.Kind == task.KindSpout || c.Busy < saturated {
			continue
		}
		score := c.Busy + c.Queue
		switch {
		case c.Condition != "" || c.InCall >= longCall && (c.Queued > 0 || c.Rate == 0):
			score += 2 // ahead of all that still moves
		case c.Queue < backlogged && (c.Queued == 0 || !senderBlocked[c.Name]):
			continue
		}
		if score > worst {
			name, worst = c.Name, score
		}
	}
	return name
}
