package bridge

import (
	_ "embed"
	"strconv"
)

// ClassName is the Java class of every spout and bolt, and of their wait strategy and transport. Its constructor takes no arguments.
const ClassName = "upspout.Bridge"

// The entries of the submitted archive. Storm unpacks what lies under [ResourceDir] on each of the workers' machines.
const (
	ClassEntry  = "upspout/Bridge.class"
	ResourceDir = "resources/"
	BinaryEntry = ResourceDir + "upspout-worker"
)

//go:generate go test -run TestTheClassIsItsSourceCompiled -update

// Class is the content of [ClassEntry].
//
//go:embed Bridge.class
var Class string

// workerFlag is the first argument of a program that the bridge starts.
const workerFlag = "--storm-worker"

// Launch is what the bridge tells the program that it starts.
type Launch struct {
	Resources string // the folder that holds what was under ResourceDir
	Slot      int    // the worker's port
}

// Launched reports whether a program with these arguments, its own name left out, was started by the bridge.
func Launched(args []string) (Launch, bool) {
	if len(args) != 3 || args[0] != workerFlag {
		return Launch{}, false
	}
	slot, err := strconv.Atoi(args[2])
	return Launch{Resources: args[1], Slot: slot}, err == nil
}

// The streams, by the names that Bridge.java has for them.
const (
	batchStream  = "batches"
	signalStream = "signals" // pings and end marks downstream, and a bolt's answers to pings upstream
	pulseStream  = "pulse"   // has no subscriber: its acks give a deactivated spout turns in which to emit
)

// Component is a spout, bolt or sink. One without inputs is a spout.
type Component struct {
	Name   string
	Inputs []string // the components that it reads from
}

// Stream is a stream that a component declares.
type Stream struct {
	Fields []string
	Direct bool
}

// Subscription is one input of a component. Its grouping is always direct.
type Subscription struct{ Component, Stream string }

// Wiring is what Storm must be told of one component.
type Wiring struct {
	Streams map[string]Stream
	Inputs  map[Subscription]bool // a set
}

// Wire returns the wiring of each component, by its name.
func Wire(components []Component) map[string]Wiring {
	fields := []string{"frame"}
	wirings, isSpout := map[string]Wiring{}, map[string]bool{}
	for _, c := range components {
		streams := map[string]Stream{batchStream: {fields, true}, signalStream: {fields, true}}
		if isSpout[c.Name] = len(c.Inputs) == 0; isSpout[c.Name] {
			streams[pulseStream] = Stream{Fields: fields}
		}
		wirings[c.Name] = Wiring{Streams: streams, Inputs: map[Subscription]bool{}}
	}
	for _, c := range components {
		for _, from := range c.Inputs {
			wirings[c.Name].Inputs[Subscription{from, batchStream}] = true
			wirings[c.Name].Inputs[Subscription{from, signalStream}] = true
			if !isSpout[from] {
				wirings[from].Inputs[Subscription{c.Name, signalStream}] = true
			}
		}
	}
	return wirings
}
