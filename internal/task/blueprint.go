package task

// Blueprint is the part of a topology by which the engines get its graph. A topology embeds it, and so has no exported
// method that only they would call.
type Blueprint struct{ build func() *Graph }

// NewBlueprint returns the blueprint whose graph build makes.
func NewBlueprint(build func() *Graph) Blueprint { return Blueprint{build} }

func (b Blueprint) graph() *Graph { return b.build() }

// GraphOf returns a *topology.Topology as it is now, with its faults.
func GraphOf(t interface{ graph() *Graph }) *Graph { return t.graph() }
