package probe

import "github.com/upspout/upspout/bench/workload"

// Shape is a workload that runs on Storm as it does locally. Shapes.java is the Java side.
type Shape struct {
	Load    string // its name in a run's
	Workers int    // two where the shape is about routing
	workload.Shape[workload.Record]
}

// Shapes returns them all.
func Shapes() []Shape {
	return []Shape{
		{"chain", 2, workload.Chain()},
		{"fanout", 2, workload.FanOut()},
		{"tasks", 2, workload.Keyed("64 tasks", 64, 1)},
		{"skewed", 2, workload.Skewed()},
		{"sleep", 1, workload.Sleeping()},
		{"held", 1, workload.Holding()},
		{"failures", 1, workload.Failing()},
	}
}

// ShapeOf returns the shape of a workload, if that is one.
func ShapeOf(load string) (Shape, bool) {
	for _, s := range Shapes() {
		if s.Load == load {
			return s, true
		}
	}
	return Shape{}, false
}
