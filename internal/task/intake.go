package task

// An intake says how many inputs may wait for a bolt: as many as would fill the queues downstream. The bolt's own speed
// can't tell that, since a quick bolt is not held up by a slow one until too much has been taken in.
type intake struct {
	task  *Task
	room  func() int // downstream, in emitted tuples
	ports int

	yield   yield
	emitted int64
	unasked int // inputs since room was asked
	limit   int
}

func newIntake(t *Task, room func() int) intake {
	in := intake{task: t, room: room, limit: room()}
	for _, l := range t.links {
		in.ports += len(l.ports)
	}
	return in
}

// after returns the limit, now that some more inputs are done.
func (in *intake) after(done int) int {
	// Asking for room visits each port, so it waits until that is no more than a step for each tuple.
	if in.unasked += done; in.unasked >= in.ports {
		emitted := in.task.counts.emitted.Load()
		in.yield.add(in.unasked, int(emitted-in.emitted))
		in.limit, in.emitted, in.unasked = in.yield.inputsFor(in.room()), emitted, 0
	}
	return in.limit
}

// A yield is how many outputs a step has lately made of how many inputs.
type yield struct{ in, out float64 }

func (y *yield) add(in, out int) {
	y.in, y.out = y.in+float64(in), y.out+float64(out)
	if y.in > maxStaged {
		y.in, y.out = y.in/2, y.out/2
	}
}

// inputsFor returns how many inputs make that many outputs, but no fewer than outputs, nor more than a queue could hold.
func (y *yield) inputsFor(outputs int) int {
	return int(min(float64(outputs)*max((y.in+1)/(y.out+1), 1), 1<<30))
}
