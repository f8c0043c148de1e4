package local

import "github.com/upspout/upspout/internal/inprocess"

// State is where a topology of a [Cluster] stands.
type State string

// The states of a topology.
const (
	Active   State = "active"
	Inactive State = "inactive" // not reading: it is starting, deactivated or being killed
	Ended    State = "ended"    // its sources have ended, and it has drained
	Failed   State = "failed"
)

// Status describes a topology of a [Cluster].
type Status struct {
	Name       string
	State      State
	Err        error // why it has failed
	Components []ComponentStatus
}

// ComponentStatus counts what the tasks of one component have done.
type ComponentStatus struct {
	Name             string
	Executors, Tasks int

	Received, Emitted int64
	Acked             int64 // of a spout
	Failures          int64 // failed calls, retried or not
	DeadLetters       int64
}

func statusOf(t *inprocess.Topology) Status {
	status := Status{Name: t.Graph().Name, State: Inactive}
	select {
	case <-t.Done():
		if status.State, status.Err = Ended, t.Wait(); status.Err != nil {
			status.State = Failed
		}
	default:
		if t.Active() {
			status.State = Active
		}
	}
	for _, node := range t.Graph().Nodes {
		s := t.Stats(node)
		status.Components = append(status.Components, ComponentStatus{
			Name: node.Name, Executors: node.Executors, Tasks: node.Tasks,
			Received: s.Received, Emitted: s.Emitted, Acked: s.Acked, Failures: s.Failures, DeadLetters: s.DeadLetters,
		})
	}
	return status
}
