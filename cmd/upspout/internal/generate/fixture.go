package generate

import (
	"go/types"
	"slices"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

const repositoryPath = framework.Path + "/repository"

// fixture is how a generated test gets the part's injections: a fake for each interface, and the real thing for the rest.
type fixture struct {
	Modules  []*project.Module
	Fakes    []*fake
	Zeros    []standIn
	Database bool // something real needs the database, which then goes in a temporary file
}

// standIn is a zero value in the place of what no module can give a test.
type standIn struct {
	Type     types.Type
	Replaces bool // a module of the test provides the type, though not by default
}

// arrange plans the fixture, given the modules that the test needs in any case.
func (p *part) arrange(modules ...*project.Module) {
	var f fixture
	var faked, zeroed []*injection
	var needs []string
	for _, i := range p.Injections {
		switch m := p.testModule(i); {
		case p.home == jobsDir && perTask(i.key, i.providers) && !types.IsInterface(i.Type): // a job's test has no task
			zeroed = append(zeroed, i)
		case builtIn(i.key):
		case types.IsInterface(i.Type):
			faked = append(faked, i)
		case m != nil && provided(i.key, modules):
			needs = append(needs, i.key)
		case m != nil:
			modules, needs = append(modules, m), append(needs, i.key)
		default:
			zeroed = append(zeroed, i)
		}
	}
	replaced := map[string]bool{}
	for _, i := range faked {
		// A real module may come to import the interface's, and a second provider would then break the test.
		if m := p.testModule(i); m != nil && len(modules) > 0 && !provided(i.key, modules) {
			modules = append(modules, m)
		}
	}
	for _, i := range faked {
		replaced[i.key] = true
		f.Fakes = append(f.Fakes, p.newFake(i, provided(i.key, modules), f.Fakes))
	}
	for _, i := range zeroed {
		f.Zeros = append(f.Zeros, standIn{i.Type, provided(i.key, modules)})
	}
	f.Modules = fewest(modules)
	f.Database, _ = builds(f.Modules, needs, replaced)
	p.Fixture = f
}

// testModule returns a module that gives a test the injection with no further configuration, or nil.
func (p *part) testModule(i *injection) *project.Module {
	for _, m := range p.reachable(i.providers, p.target.Path, p.externalTests()) {
		if _, ready := builds([]*project.Module{m}, []string{i.key}, map[string]bool{}); ready {
			return m
		}
	}
	return nil
}

// builds follows what a container of the modules would build for needs, short of the types that are settled, to which
// it adds. It reports whether that reaches the database, and whether all of it is there by default.
func builds(modules []*project.Module, needs []string, settled map[string]bool) (database, ready bool) {
	all := project.Closure(modules...)
	ready = true
	for _, m := range all {
		for _, provider := range m.Providers {
			ready = ready && !provider.NeedsKeys
			if provider.Always && !provider.Conditional {
				needs = append(needs, provider.Needs...)
			}
		}
	}
	for ; len(needs) > 0; needs = needs[1:] {
		key := needs[0]
		if settled[key] || builtIn(key) {
			continue
		}
		settled[key] = true
		found := false
		for _, m := range all {
			for _, provider := range m.Providers {
				if slices.Contains(provider.Provides, key) && !provider.Conditional {
					found, needs = true, append(needs, provider.Needs...)
					database = database || m.Package.Path() == repositoryPath && m.Name == "Module"
				}
			}
		}
		ready = ready && found
	}
	return database, ready
}
