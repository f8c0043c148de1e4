package storm

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/topology/storm/internal/bridge"
	"github.com/upspout/upspout/topology/storm/internal/nimbus"
)

// What a submit notes among a topology's visible settings, for the commands that come later.
const (
	drainSetting = "upspout.drain.secs"
	adminSetting = "upspout.admin.offset"
)

// typed gives the operator's settings the types that Storm checks: what reads as JSON is that, and the rest is text.
func typed(texts map[string]string) map[string]any {
	const environment = "topology.environment" // a map, which YAML's nesting has flattened
	settings, variables := map[string]any{}, map[string]string{}
	for key, text := range texts {
		if name, ok := strings.CutPrefix(key, environment+"."); ok {
			variables[name], settings[environment] = text, variables
			continue
		}
		var value any = text
		if json.Valid([]byte(text)) {
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			_ = decoder.Decode(&value) // it is valid
		}
		settings[key] = value
	}
	return settings
}

// checkSettings refuses what would break delivery, and the pieces of a value that was split at its commas.
func checkSettings(texts map[string]string) error {
	faults := []error{bridge.Check(typed(texts))}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		if !strings.Contains(key, ".") {
			faults = append(faults, fmt.Errorf("%q is no setting of Storm's: write a value that holds commas as --storm.set.KEY=VALUE", key))
		}
	}
	return errors.Join(faults...)
}

// topologySettings returns our defaults for Storm's settings, overlaid with the operator's.
func (c clusterConfig) topologySettings(g *task.Graph) map[string]any {
	settings := bridge.Defaults()
	settings["topology.workers"] = g.Workers
	maps.Copy(settings, typed(c.Set))
	return settings
}

// stormTopology returns the graph as Storm is to see it, and the settings of components that would break delivery.
func (c clusterConfig) stormTopology(g *task.Graph) (nimbus.Topology, []error) {
	var components []bridge.Component
	for _, node := range g.Nodes {
		component := bridge.Component{Name: node.Name}
		for _, edge := range node.Inputs {
			component.Inputs = append(component.Inputs, edge.From)
		}
		components = append(components, component)
	}
	wirings := bridge.Wire(components)

	t := nimbus.Topology{
		Spouts: map[string]nimbus.Component{}, Bolts: map[string]nimbus.Component{}, WorkerMemoryMB: float64(c.MemoryMB),
	}
	var faults []error
	for _, node := range g.Nodes {
		component := nimbus.Component{
			Java: &nimbus.JavaObject{Class: bridge.ClassName}, Executors: node.Executors,
			Inputs: map[nimbus.StreamID]nimbus.Grouping{}, Streams: map[string]nimbus.Stream{},
			Conf: map[string]any{"topology.tasks": node.Tasks},
		}
		for name, stream := range wirings[node.Name].Streams {
			component.Streams[name] = nimbus.Stream(stream)
		}
		for input := range wirings[node.Name].Inputs {
			component.Inputs[nimbus.StreamID(input)] = nimbus.Direct()
		}
		maps.Copy(component.Conf, typed(c.Components[node.Name]))
		if err := checkSettings(c.Components[node.Name]); err != nil {
			faults = append(faults, fmt.Errorf("storm.components.%s: %w", node.Name, err))
		}
		if node.Kind == task.KindSpout {
			t.Spouts[node.Name] = component
		} else {
			t.Bolts[node.Name] = component
		}
	}
	return t, faults
}
