package worker

import (
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
)

// A worker is the [task.Engine] of one Go process. Its maps and slices are complete before any task runs.
type worker struct {
	layout *layout
	out    *outbox
	start  int64
	run    *task.Run

	tasks    []*task.Task
	ports    map[portKey][]task.Port
	links    map[route]*link
	linksOf  map[*task.Task][]*link
	journals []*journal
	inboxes  map[int32]*inbox
	handles  handles
	active   bool
}

type portKey struct {
	from *task.Task
	edge *task.Edge
}

func newWorker(layout *layout, out *outbox, run *task.Run, settings task.Settings) *worker {
	w := &worker{
		layout: layout, out: out, start: time.Now().UnixNano(), run: run,
		ports: map[portKey][]task.Port{}, links: map[route]*link{}, linksOf: map[*task.Task][]*link{},
		inboxes: map[int32]*inbox{}, handles: handles{waiting: map[uint64]handed{}},
	}
	graph := run.Graph()
	for _, node := range graph.Nodes {
		for _, t := range run.Tasks(node) {
			w.tasks = append(w.tasks, t)
			if node.Kind != task.KindSpout {
				w.inboxes[layout.id(t)] = w.newInbox(t, layout.id(t))
			}
			for _, edge := range graph.Outputs(node) {
				w.connect(t, edge, settings.QueueSize)
			}
		}
	}
	return w
}

func (w *worker) connect(from *task.Task, edge *task.Edge, queueSize int) {
	to := w.run.Graph().Node(edge.To)
	for _, target := range w.layout.tasks[to.Name] {
		l := &link{
			route:  route{w.layout.id(from), target, uint32(slices.Index(to.Inputs, edge))},
			worker: w, sender: from, local: w.layout.isLocal[target],
		}
		l.changed.L = &l.mu
		l.window.init(to, l.local, queueSize)
		w.links[l.route], w.linksOf[from] = l, append(w.linksOf[from], l)
		var port task.Port = l
		if from.Node().Kind == task.KindSpout {
			l.journal = &journal{link: l, index: uint64(len(w.journals)), roots: map[uint64]*attempt{}}
			w.journals, port = append(w.journals, l.journal), l.journal
		}
		w.ports[portKey{from, edge}] = append(w.ports[portKey{from, edge}], port)
	}
}

// Ports implements [task.Engine].
func (w *worker) Ports(from *task.Task, edge *task.Edge) []task.Port {
	return w.ports[portKey{from, edge}]
}

// Finished implements [task.Engine]. The spouts of a failed run finish too, but their sources have not ended.
func (w *worker) Finished(t *task.Task) {
	if w.run.Err() == nil {
		w.rest(t, endMark)
	}
}

func (w *worker) rest(t *task.Task, mark messageKind) {
	for _, l := range w.linksOf[t] {
		l.rest(mark)
	}
}

// repeat wakes all that wait on a link, and has each say again what may have been lost.
func (w *worker) repeat() {
	for _, l := range w.links {
		l.repeat()
	}
}

// longestTimeout is a time by which Storm has failed a tuple that was lost: it does so within two timeouts.
func (w *worker) longestTimeout() time.Duration { return 3 * w.layout.timeout }

func (w *worker) replayed(spout *task.Task, batches int) {
	spout.Logger().Warn("replaying what Storm has lost", zap.Int("batches", batches))
}

// handle acts on one frame from the bridge. It never blocks.
func (w *worker) handle(f *bridge.Frame) error {
	in, journal := w.inboxes[f.Task], f.ID>>journalShift
	switch {
	case f.Kind == bridge.Input && in != nil:
		m, err := parseMessage(f.Payload)
		if err != nil {
			return err
		}
		return in.receive(f.Peer, f.ID, m)
	case (f.Kind == bridge.Acked || f.Kind == bridge.Failed) && journal < uint64(len(w.journals)):
		w.journals[journal].settled(f.ID, f.Kind == bridge.Acked)
	case f.Kind == bridge.Activate || f.Kind == bridge.Deactivate:
		w.setActive(f.Kind == bridge.Activate)
	default:
		return fmt.Errorf("the bridge sent a frame of kind %d for task %d, which makes no sense here", f.Kind, f.Task)
	}
	return nil
}

// setActive follows the first of the worker's spouts to be told.
func (w *worker) setActive(active bool) {
	if active == w.active {
		return
	}
	w.active = active
	mark := messageKind(0)
	if !active {
		mark = pauseMark
		w.run.Deactivate()
	}
	for _, j := range w.journals {
		j.rest(mark)
	}
	if active {
		w.run.Activate()
	}
}
