package generate

import (
	"context"
	"errors"
	"go/types"
	"slices"

	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// component is a spout, bolt or sink.
type component struct {
	*part
	Store *injection // of a sink: what saves its batches, or nil
	Saved *fake      // of a sink: the fake of Store, if it keeps what it saves
	Log   *injection // of a sink without a Store
}

// Spout plans a spout and its test.
func Spout(ctx context.Context, r Request) (*Plan, error) {
	if r.Out == "" {
		return nil, errors.New("a spout needs --out, the type of what it emits, such as --out repository.User")
	}
	return planComponent(ctx, r, "spout")
}

// Bolt plans a bolt and its test.
func Bolt(ctx context.Context, r Request) (*Plan, error) { return planComponent(ctx, r, "bolt") }

// Sink plans a sink and its test.
func Sink(ctx context.Context, r Request) (*Plan, error) { return planComponent(ctx, r, "sink") }

func planComponent(ctx context.Context, r Request, kind string) (*Plan, error) {
	switch {
	case kind != "spout" && r.In == "" && r.From == "":
		return nil, errors.New("a " + kind + " needs --in, the type of what it takes, such as --in repository.User; or --from, the node that it follows")
	case kind != "spout" && r.Topology != "" && r.From == "":
		return nil, errors.New("--topology needs --from, the node that the " + kind + " follows")
	}
	p, err := newPart(ctx, r, kind, componentsDir, "topology/topologytest")
	if err != nil {
		return nil, err
	}
	place, err := p.findPlace()
	if err != nil {
		return nil, err
	}
	if p.Out == nil {
		p.Out = p.In
	}
	c := &component{part: p}
	if kind == "sink" {
		c.chooseOutput()
	}
	p.arrange()
	for _, f := range p.Fixture.Fakes {
		if f.injection == c.Store && f.Saves != nil {
			c.Saved = f
		}
	}
	if err := p.create(kind, c); err != nil {
		return nil, err
	}
	return &p.Plan, p.addNode(place)
}

// chooseOutput has a sink save its batches if an injection can, and otherwise log them.
func (c *component) chooseOutput() {
	for _, i := range c.Injections {
		if project.Key(saves(i.Type)) == project.Key(c.In) {
			c.Store = i
			return
		}
	}
	c.Log = c.logger()
}

// logger returns the injected logger, which it adds if the user did not.
func (p *part) logger() *injection {
	isLogger := func(i *injection) bool { return i.key == loggerKey }
	if !slices.ContainsFunc(p.Injections, isLogger) {
		logger := types.NewTypeName(0, types.NewPackage("go.uber.org/zap", "zap"), "Logger", nil)
		p.addInjection(types.NewPointer(types.NewNamed(logger, types.NewStruct(nil, nil), nil)), nil)
	}
	return p.Injections[slices.IndexFunc(p.Injections, isLogger)]
}

// Passes reports whether a bolt emits what it takes.
func (c *component) Passes() bool { return project.Key(c.In) == project.Key(c.Out) }
