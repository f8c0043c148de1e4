package monitor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upspout/upspout/internal/task"
)

func TestTheBottleneckIsWhatInputWaitsFor(t *testing.T) {
	t.Parallel()
	flowing := func(busy, blocked, queue float64) Activity {
		return Activity{Queued: int(queue * 100), Load: Load{Rate: 100, Busy: busy, Blocked: blocked, Queue: queue}}
	}
	for name, c := range map[string]struct {
		parse, price, audit Activity // parse feeds the other two
		want                string
	}{
		"nothing moves": {},
		"all keep up":   {flowing(.2, 0, 0), flowing(.5, 0, .1), flowing(.1, 0, 0), ""},
		"a sink fills its time with small writes":   {flowing(.2, 0, 0), flowing(.2, 0, 0), flowing(1, 0, .01), ""},
		"a full queue upstream is only a symptom":   {flowing(.05, .95, 1), flowing(1, 0, .6), flowing(.1, 0, 0), "price"},
		"a busy sibling has no backlog":             {flowing(.05, .95, 1), flowing(.95, 0, .6), flowing(1, 0, .01), "price"},
		"the backlog waits at the sender":           {flowing(.05, .95, 1), flowing(1, 0, .1), flowing(.1, 0, 0), "price"},
		"the first stage is slow":                   {flowing(1, 0, .8), flowing(.8, 0, 0), flowing(.1, 0, 0), "parse"},
		"one call does not end":                     {flowing(1, 0, 1), Activity{InCall: 4, Load: Load{Busy: 1}}, Activity{}, "price"},
		"a retry ranks above a bolt that is slow":   {flowing(.1, .9, 1), flowing(1, 0, 1), Activity{Condition: Retrying, Load: Load{Busy: 1}}, "audit"},
		"a long call that nothing waits for is not": {Activity{}, Activity{InCall: 4, Load: Load{Busy: 1, Rate: 5}}, Activity{}, ""},
	} {
		topology := Topology{
			Components: []Component{
				{Name: "parse", Kind: task.KindBolt, Activity: c.parse},
				{Name: "price", Kind: task.KindBolt, Activity: c.price},
				{Name: "audit", Kind: task.KindSink, Activity: c.audit},
			},
			Edges: []Edge{{From: "parse", To: "price"}, {From: "parse", To: "audit"}},
		}
		assert.Equal(t, c.want, bottleneck(topology), name)
	}
}
