package wiring

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/upspout/upspout/internal/binding"
)

// family is what a container shares with its extensions.
type family struct {
	mu      sync.Mutex // held throughout a boot or a stop
	built   *built
	hooks   []*hook // those that have started, oldest first
	stopped bool

	keysMu sync.Mutex
	keys   *binding.Binder // knows the keys of all extensions; nil before the first
}

// built is what a family of containers has made so far.
type built struct {
	providers map[*Declaration]singleton
	external  map[fxKey]reflect.Value
	raw       map[*rawOptions]bool
}

func newBuilt() *built {
	return &built{map[*Declaration]singleton{}, map[fxKey]reflect.Value{}, map[*rawOptions]bool{}}
}

// singleton is a provider's results, and its node in the container that built it.
type singleton struct {
	node   *node
	values []reflect.Value // by output
}

// commit offers what was built to the rest of the family.
func (b *build) commit() {
	for _, n := range slices.Concat(b.wanted, b.offered) {
		if _, ok := b.values[n.outputs[0]]; !ok {
			continue
		}
		if n.Kind == KindFx {
			b.shared.external[n.outputs[0].fxKey()] = b.values[n.outputs[0]]
		} else if n.function.IsValid() && n.owner == nil && b.known(n) == nil {
			values := make([]reflect.Value, len(n.outputs))
			for i, o := range n.outputs {
				values[i] = b.values[o]
			}
			b.shared.providers[n.Declaration] = singleton{n, values}
		}
	}
	for _, raw := range b.raw {
		b.shared.raw[raw] = true
	}
}

// latecomers refuses what a singleton would have been given, had it not been built already: a group's member, an
// optional value or a replacement would otherwise be ignored in silence.
func (b *built) latecomers(nodes []*node) error {
	var faults faultList
	for _, n := range nodes {
		earlier, ok := b.providers[n.Declaration]
		if !ok || n.owner != nil {
			continue
		}
		for i, d := range n.needs {
			for _, source := range d.sources {
				same := func(o *output) bool { return o.node.Declaration == source.node.Declaration }
				if kind := source.node.Kind; kind != KindBuiltIn && kind != KindFx && !slices.ContainsFunc(earlier.node.needs[i].sources, same) {
					faults.add(fmt.Sprintf("%s comes too late for %s, which has been built without it", source.node, n),
						"put its module in the shared container from the start, as with local.NewCluster(local.With(di.Import(module)))")
				}
			}
		}
	}
	return faults.err()
}
