package rules

import (
	"math"
	"slices"
)

// A table finds the first of some entries that matches a tuple. An entry's rank is its place in the order of matching.
// Entries that need a field to equal something are found through an index, and only the others are tried one by one.
type table struct {
	entries []*entry
	actions []Action // side by side, so that a hit in an index reads no entry
	indexes []index
	others  []int32
}

const noRank = math.MaxInt32

type index struct {
	field   int
	texts   map[string]bucket
	numbers map[number]bucket
	lists   [][]int32
}

// A bucket holds the entries that one value of a field can match.
type bucket struct {
	certain int32 // the first that the value alone satisfies, or noRank
	list    int32 // where in lists, counted from 1, are the earlier ones that have other tests too
}

func newTable(sorted []*entry) *table {
	t := &table{entries: make([]*entry, 0, len(sorted)), actions: make([]Action, 0, len(sorted))}
	popular := popularity{}
	for _, e := range sorted {
		if e.active {
			t.entries, t.actions = append(t.entries, e), append(t.actions, e.action)
			popular.count(e)
		}
	}
	for rank, e := range t.entries {
		keys, certain := popular.keysOf(e)
		if len(keys) == 0 {
			t.others = append(t.others, int32(rank))
		}
		for i := range keys {
			t.indexOf(&keys[i]).add(&keys[i], int32(rank), certain)
		}
	}
	return t
}

// indexOf returns the index for a test's field. The first is made big enough for all entries, as it often takes them all.
func (t *table) indexOf(key *test) *index {
	for i := range t.indexes {
		if t.indexes[i].field == key.field {
			return &t.indexes[i]
		}
	}
	x, size := index{field: key.field}, 0
	if len(t.indexes) == 0 {
		size = len(t.entries)
	}
	if len(key.texts) > 0 {
		x.texts = make(map[string]bucket, size)
	} else {
		x.numbers = make(map[number]bucket, size)
	}
	t.indexes = append(t.indexes, x)
	return &t.indexes[len(t.indexes)-1]
}

func (x *index) add(key *test, rank int32, certain bool) {
	addTo(x, x.texts, key.texts, rank, certain)
	addTo(x, x.numbers, key.numbers, rank, certain)
}

func addTo[V comparable](x *index, buckets map[V]bucket, values []V, rank int32, certain bool) {
	for _, value := range values {
		b, ok := buckets[value]
		if ok && b.certain != noRank {
			continue
		}
		if b.certain = rank; !certain {
			if b.list == 0 {
				x.lists = append(x.lists, nil)
				b.list = int32(len(x.lists))
			}
			b.certain, x.lists[b.list-1] = noRank, append(x.lists[b.list-1], rank)
		}
		buckets[value] = b
	}
}

// popularity counts the entries that have a choice of index, by each value that they could be filed under.
type popularity map[fieldValue]int

type fieldValue struct {
	field  int
	text   string
	number number
}

func (t *test) values(yield func(fieldValue) bool) {
	for _, text := range t.texts {
		if !yield(fieldValue{field: t.field, text: text}) {
			return
		}
	}
	for _, n := range t.numbers {
		if !yield(fieldValue{field: t.field, number: n}) {
			return
		}
	}
}

func (p popularity) count(e *entry) {
	for i := 0; !e.either && len(e.tests) > 1 && i < len(e.tests); i++ {
		for value := range e.tests[i].values {
			p[value]++
		}
	}
}

// keysOf returns the tests under whose values e is filed, and whether passing one of them is all that e needs.
// Of several that must all pass, it picks the one that the fewest other entries share.
func (p popularity) keysOf(e *entry) (keys []test, certain bool) {
	if e.either || len(e.tests) == 1 {
		if slices.ContainsFunc(e.tests, func(t test) bool { return !t.indexable() }) {
			return nil, false
		}
		return e.tests, true
	}
	least := math.MaxInt
	for i := range e.tests {
		shared := 0
		for value := range e.tests[i].values {
			shared = max(shared, p[value])
		}
		if e.tests[i].indexable() && shared < least {
			keys, least = e.tests[i:i+1], shared
		}
	}
	return keys, false
}
