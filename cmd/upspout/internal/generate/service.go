package generate

import (
	"context"
	"fmt"
	"slices"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// Service plans a service and its test, and registers it in the module of its package.
func Service(ctx context.Context, r Request) (*Plan, error) {
	p, err := newPart(ctx, r, "service", servicesDir, "di")
	if err != nil {
		return nil, err
	}
	place, err := p.findPlace()
	if err != nil {
		return nil, err
	}
	own := p.ownModule()
	imports := p.missingModules([]*project.Module{own}, p.target.Path)
	registered, err := p.register(own,
		func(scope *gofile.Scope) []string { return refs(scope, imports) },
		func(scope *gofile.Scope) []string {
			return []string{fmt.Sprintf("%s(%q, %s)", scope.Use("~/di.Service"), p.Name.With(p.Kind).Unexported(), p.Constructor)}
		})
	if err != nil {
		return nil, err
	}

	// The test takes the service from its module if it can, and otherwise declares it itself.
	own.Imports = append(own.Imports, imports...)
	modules := p.reachable([]*project.Module{own}, p.target.Path, p.externalTests())
	needsKeys := slices.ContainsFunc(project.Closure(own), func(m *project.Module) bool {
		return slices.ContainsFunc(m.Providers, func(provider project.Provider) bool { return provider.NeedsKeys })
	})
	if !registered || needsKeys {
		modules = nil
	}
	p.arrange(modules...)
	p.Registered = registered && slices.Contains(project.Closure(p.Fixture.Modules...), own)
	if err := p.create(p.Kind, p); err != nil {
		return nil, err
	}
	if r.Topology == "" {
		return &p.Plan, nil
	}
	return &p.Plan, p.addTo(place, own, nil)
}
