package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/upspout/upspout/services/zookeeper"
)

// A write that is too large for one transaction goes through a journal, whose pages are the children of the control node.
// The writer stores all pages, and marks the journal committed along with the last. From then on, readers lay the pages
// over the tree. Each page is then applied and deleted in one transaction, which leaves what readers see as it is.
// So a writer may die at any point, and the next one discards or finishes its journal.
const (
	controlNode   = "upspout"
	journalFormat = 1
	maxPage       = 512 << 10
)

// control is the data of the control node. Every transaction of a writer sets it at the version that the writer last
// saw, so of two writers one fails, and starts again.
type control struct {
	Format    int   `json:"format"`
	Refreshes int64 `json:"refreshes"`
	Committed bool  `json:"committed,omitempty"`
}

// A change writes or deletes one node. It is void if someone has changed that node since, by hand.
type change struct {
	Path string          `json:"path"`
	Base int64           `json:"base"`           // the node's revision before; 0 if it did not exist
	Data json.RawMessage `json:"data,omitempty"` // none deletes
}

type page struct {
	name     string
	revision int64
	changes  []change
}

// A state is the subtree under the root, understood.
type state struct {
	nodes   map[string]zookeeper.Node
	control control
	pages   []page
}

// understand reads the control node and the pages, reusing the pages of an earlier state.
func understand(nodes map[string]zookeeper.Node, earlier []page) (state, error) {
	s := state{nodes: nodes}
	if data := nodes[controlNode].Data; len(data) > 0 {
		if err := json.Unmarshal(data, &s.control); err != nil {
			return state{}, fmt.Errorf("the node %s is damaged (%w): delete it with its children, and refresh", controlNode, err)
		}
	}
	if s.control.Format > journalFormat {
		return state{}, fmt.Errorf("the node %s has format %d, from a later Upspout: upgrade this program", controlNode, s.control.Format)
	}
	for name, node := range nodes {
		if !strings.HasPrefix(name, controlNode+"/") {
			continue
		}
		p := page{name: name, revision: node.Revision}
		if i := slices.IndexFunc(earlier, func(e page) bool { return e.revision == p.revision && e.changes != nil }); i >= 0 {
			p = earlier[i]
		} else if s.control.Committed {
			if err := json.Unmarshal(node.Data, &p.changes); err != nil {
				return state{}, fmt.Errorf("the node %s is damaged (%w): delete it, and refresh", name, err)
			}
		}
		s.pages = append(s.pages, p)
	}
	return s, nil
}

// tree returns the rules that the state stands for.
func (s state) tree() tree {
	nodes := make(tree, len(s.nodes))
	for path := range s.nodes {
		s.copyNode(nodes, path)
	}
	for _, p := range s.pages {
		for _, c := range s.pending(p) {
			if nodes[c.Path] = c.Data; c.Data == nil {
				delete(nodes, c.Path)
			}
		}
	}
	return nodes
}

// copyNode makes nodes agree with the state at path. A node that is created empty does not count until it is written.
func (s state) copyNode(nodes tree, path string) {
	node := s.nodes[path]
	if _, _, _, ok := locate(path); ok && (len(node.Data) > 0 || node.Version > 0) {
		nodes[path] = node.Data
	} else {
		delete(nodes, path)
	}
}

// pending returns the changes of p that hold.
func (s state) pending(p page) (changes []change) {
	for _, c := range p.changes {
		if _, _, _, ok := locate(c.Path); ok && s.control.Committed && s.nodes[c.Path].Revision == c.Base {
			changes = append(changes, c)
		}
	}
	return changes
}

// diff returns the changes from one tree to another, in pages that each fit in a transaction.
func (s state) diff(from, to tree, root string) (pages []page) {
	const overhead = 128
	paths := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(paths)
	size := maxPage
	for _, path := range slices.Compact(paths) {
		old, existed := from[path]
		data, exists := to[path]
		if existed == exists && bytes.Equal(old, data) {
			continue
		}
		cost := len(root) + len(path) + len(data) + overhead
		if size += cost; size > maxPage {
			pages, size = append(pages, page{name: fmt.Sprintf("%s/page-%04d", controlNode, len(pages))}), cost
		}
		last := &pages[len(pages)-1]
		last.changes = append(last.changes, change{Path: path, Base: s.nodes[path].Revision, Data: data})
	}
	return pages
}
