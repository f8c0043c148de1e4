package task

import "context"

// Alone returns the part of g that hosts one component among foreign neighbours, and that component's node. The node
// has no inputs. Unless it is a sink, it has one edge, to a stand-in that is given no task: the engine's port takes all.
func (g *Graph) Alone(name string, tasks int) (*Graph, *Node) {
	part, node := *g, *g.Node(name)
	node.Inputs, node.Tasks, node.Executors = nil, tasks, tasks
	part.Nodes = []*Node{&node}
	if node.standIn != nil {
		part.Nodes = append(part.Nodes, node.standIn(&node))
	}
	return &part, &node
}

type outside[T any] struct{}

func (outside[T]) Write(context.Context, []T) error { return nil }

// standIn returns a sink that subscribes to all that from emits.
func standIn[T any](from *Node) *Node {
	node := NewSink[outside[T], T]("(outside)", func() outside[T] { return outside[T]{} })
	node.Inputs = []*Edge{TapOf[T](from).Subscribe(node.Name, Global[T]())}
	return node
}

// PushForeign is like [Batch.Adopt] and [Task.Push] for one tuple, which fill writes through a pointer to the task's
// input type. If fill fails, raw becomes a dead letter.
func (t *Task) PushForeign(raw []byte, token uint64, done func(), fill func(tuple any) error) {
	b := t.node.input.single()
	if err := call(func() error { return fill(b.At(0)) }); err != nil {
		b.Release()
		t.counts.received.Add(1)
		t.bury(payload{text: string(raw)}, newPin(token, fate{done: done}), err, 1)
		return
	}
	b.Adopt(token, done)
	t.Push(b)
}

func (t *batchType[T]) single() Batch { return t.copyOf(make([]T, 1), []uint32{0}, nil) }

func (b *batch[T]) At(index int) any { return &b.items[index] }
