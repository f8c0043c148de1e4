package nimbus

import (
	"encoding/json"
	"fmt"
)

// Topology is a graph as Storm sees it. Its maps are keyed by the components' names.
type Topology struct {
	Spouts, Bolts map[string]Component
	// WorkerMemoryMB is memory outside the JVM's heap that each worker needs once, however many tasks it has.
	WorkerMemoryMB float64
}

// Component is a spout or a bolt. Either Java or Shell is set.
type Component struct {
	Java      *JavaObject
	Shell     *Shell
	Inputs    map[StreamID]Grouping
	Streams   map[string]Stream
	Executors int
	Conf      map[string]any // the component's own settings, such as topology.tasks
}

// JavaObject names a class and the arguments of its constructor: each a string, bool, int32, int64 or float64.
type JavaObject struct {
	Class string
	Args  []any
}

// Shell is a multilang component: a command and its one argument.
type Shell struct {
	Command string `thrift:"1"`
	Script  string `thrift:"2"`
}

// StreamID names a stream of a component.
type StreamID struct {
	Component string `thrift:"1"`
	Stream    string `thrift:"2"`
}

// Stream declares an output stream.
type Stream struct {
	Fields []string `thrift:"1"`
	Direct bool     `thrift:"2"`
}

// Grouping says which tasks of a bolt get a tuple. Exactly one field is set.
type Grouping struct {
	Fields  []string  `thrift:"1,optional"`
	Shuffle *struct{} `thrift:"2"`
	Direct  *struct{} `thrift:"5"`
}

// Direct lets the sender name the task.
func Direct() Grouping { return Grouping{Direct: &struct{}{}} }

// Shuffle spreads tuples over the tasks.
func Shuffle() Grouping { return Grouping{Shuffle: &struct{}{}} }

// Fields sends tuples that agree in the named fields to one task. With no names, it is the global grouping.
func Fields(names ...string) Grouping { return Grouping{Fields: append([]string{}, names...)} }

type wireTopology struct {
	Spouts       map[string]wireComponent `thrift:"1"`
	Bolts        map[string]wireComponent `thrift:"2"`
	StateSpouts  map[string]wireComponent `thrift:"3"`
	SharedBy     map[string]set           `thrift:"9,optional"`
	SharedMemory map[string]wireMemory    `thrift:"10,optional"`
}

type wireMemory struct {
	Name          string  `thrift:"1"`
	OffHeapWorker float64 `thrift:"3"`
}

type wireComponent struct {
	Object struct {
		Shell *Shell    `thrift:"2"`
		Java  *wireJava `thrift:"3"`
	} `thrift:"1"`
	Common struct {
		Inputs    map[StreamID]Grouping `thrift:"1"`
		Streams   map[string]Stream     `thrift:"2"`
		Executors int32                 `thrift:"3,optional"`
		Conf      string                `thrift:"4,optional"`
	} `thrift:"2"`
}

type wireJava struct {
	Class string    `thrift:"1"`
	Args  []wireArg `thrift:"2"`
}

type wireArg struct {
	Int    *int32   `thrift:"1"`
	Long   *int64   `thrift:"2"`
	String *string  `thrift:"3"`
	Bool   *bool    `thrift:"4"`
	Double *float64 `thrift:"6"`
}

func (t Topology) wire() (wireTopology, error) {
	const region = "upspout"
	w := wireTopology{Spouts: map[string]wireComponent{}, Bolts: map[string]wireComponent{}}
	if t.WorkerMemoryMB > 0 {
		w.SharedBy = map[string]set{}
		w.SharedMemory = map[string]wireMemory{region: {Name: region, OffHeapWorker: t.WorkerMemoryMB}}
	}
	add := func(to map[string]wireComponent, from map[string]Component) (err error) {
		for name, component := range from {
			if to[name], err = component.wire(); err != nil {
				return fmt.Errorf("component %q: %w", name, err)
			}
			if w.SharedBy != nil {
				w.SharedBy[name] = set{region}
			}
		}
		return nil
	}
	if err := add(w.Spouts, t.Spouts); err != nil {
		return w, err
	}
	return w, add(w.Bolts, t.Bolts)
}

func (c Component) wire() (wireComponent, error) {
	var w wireComponent
	w.Object.Shell = c.Shell
	w.Common.Inputs, w.Common.Streams, w.Common.Executors = c.Inputs, c.Streams, int32(c.Executors)
	if len(c.Conf) > 0 {
		conf, err := json.Marshal(c.Conf)
		if err != nil {
			return w, err
		}
		w.Common.Conf = string(conf)
	}
	if c.Java == nil {
		return w, nil
	}
	w.Object.Java = &wireJava{Class: c.Java.Class, Args: make([]wireArg, len(c.Java.Args))}
	for i, arg := range c.Java.Args {
		switch to := &w.Object.Java.Args[i]; arg := arg.(type) {
		case int32:
			to.Int = &arg
		case int64:
			to.Long = &arg
		case string:
			to.String = &arg
		case bool:
			to.Bool = &arg
		case float64:
			to.Double = &arg
		default:
			return w, fmt.Errorf("a Java constructor cannot take a %T", arg)
		}
	}
	return w, nil
}
