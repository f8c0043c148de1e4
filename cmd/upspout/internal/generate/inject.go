package generate

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/framework"
	"github.com/upspout/upspout/cmd/upspout/internal/names"
	"github.com/upspout/upspout/cmd/upspout/internal/project"
)

// What the container gives without a module.
const (
	loggerKey    = "*go.uber.org/zap.Logger"
	lifecycleKey = "go.uber.org/fx.Lifecycle"
	taskKey      = "*" + framework.Path + "/topology.Task"
)

// injection is a parameter of the part's constructor, and the field that keeps it.
type injection struct {
	Name string
	Type types.Type

	key       string
	providers []*project.Module
}

// builtIn reports whether a type needs no provider. Optional values and groups may have none.
func builtIn(key string) bool {
	return key == loggerKey || key == lifecycleKey || key == taskKey ||
		strings.HasPrefix(key, framework.Path+"/di.Optional[") || strings.HasPrefix(key, framework.Path+"/di.Group[")
}

// perTask reports whether each task has its own value of a type.
func perTask(key string, providers []*project.Module) bool {
	return key == taskKey || slices.ContainsFunc(providers, func(m *project.Module) bool {
		return slices.ContainsFunc(m.Providers, func(p project.Provider) bool { return p.PerTask && slices.Contains(p.Provides, key) })
	})
}

// inject adds a parameter. Where the user wrote no "*", it is a pointer if that is what a module provides.
func (p *part) inject(expr project.Expr) error {
	t, err := p.program.Eval(expr)
	if err != nil {
		return err
	}
	named := namedIn(t)
	if named == nil {
		return fmt.Errorf("%s is not a service: name a type that a module provides", project.Show(t))
	}
	if _, pointer := t.(*types.Pointer); pointer && types.IsInterface(named.Type()) {
		return fmt.Errorf("%s is a pointer to an interface: drop the *", project.Show(t))
	}
	providers := p.program.Providers(t)
	if _, isPointer := t.(*types.Pointer); !isPointer && len(providers) == 0 && !builtIn(project.Key(t)) {
		pointer := types.NewPointer(t)
		_, isStruct := t.Underlying().(*types.Struct)
		if providers = p.program.Providers(pointer); isStruct || len(providers) > 0 {
			t = pointer
		}
	}
	key := project.Key(t)
	switch {
	case slices.ContainsFunc(p.Injections, func(i *injection) bool { return i.key == key }):
		return fmt.Errorf("%s is named twice", project.Show(t))
	case perTask(key, providers) && p.home == servicesDir:
		return fmt.Errorf("all tasks share a service, so it can't take %s, of which each has its own", project.Show(t))
	case key == lifecycleKey && p.home != servicesDir:
		return fmt.Errorf("only a service can take %s: give the %s a Close method", project.Show(t), p.Kind)
	}
	p.addInjection(t, providers)
	return p.canName(t, false)
}

func (p *part) addInjection(t types.Type, providers []*project.Module) {
	named := namedIn(t)
	full := names.Split(named.Name())
	short := full
	switch {
	case project.Key(t) == loggerKey:
		short = names.Name{"Log"}
	case len(full) > 1 && len(full.Without("repository")) < len(full):
		short = full.Without("repository").Plural()
	case len(full) > 1:
		short = full.Without("service")
	}
	scope := p.scope()
	for _, i := range p.Injections {
		scope.Claim(i.Name)
	}
	name := scope.Claim(short.Unexported(), full.Unexported(), named.Pkg().Name()+full.Exported())
	p.Injections = append(p.Injections, &injection{Name: name, Type: t, key: project.Key(t), providers: providers})
}

// namedIn returns the declaration of t, or of what t points to, or nil.
func namedIn(t types.Type) *types.TypeName {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if declared, ok := t.(interface{ Obj() *types.TypeName }); ok && declared.Obj().Pkg() != nil {
		return declared.Obj()
	}
	return nil
}

// reachable returns the modules that code in the package from can name.
func (p *part) reachable(modules []*project.Module, from string, external bool) []*project.Module {
	return slices.DeleteFunc(slices.Clone(modules), func(m *project.Module) bool {
		inside := m.Package.Path() == from && !external
		return !inside && (!token.IsExported(m.Name) || p.project.CanImport(from, m.Package.Path(), external) != nil)
	})
}

// missingModules returns what code in the package from must add to present, so that all injections are provided.
// It leaves a note about each that it can't settle.
func (p *part) missingModules(present []*project.Module, from string) []*project.Module {
	var missing []*project.Module
	var open []*injection
	for _, i := range p.Injections {
		if choices := p.reachable(i.providers, from, false); len(choices) == 1 && !provided(i.key, present) {
			missing = append(missing, choices[0])
		} else if !builtIn(i.key) {
			open = append(open, i)
		}
	}
	for _, i := range open {
		if !provided(i.key, slices.Concat(present, missing)) {
			p.noteProviders(i)
		}
	}
	return fewest(missing)
}

func (p *part) noteProviders(i *injection) {
	var choices []string
	for _, m := range i.providers {
		choices = append(choices, m.Package.Name()+"."+m.Name)
	}
	if len(choices) == 0 {
		p.notef("No module was found that provides %s: give one a di.Provide for it, and add that to the topology.", project.Show(i.Type))
	} else {
		p.notef("For %s, add to the topology one of: %s.", project.Show(i.Type), strings.Join(choices, ", "))
	}
}

// provided reports whether the modules, or their imports, provide a type.
func provided(key string, modules []*project.Module) bool {
	return slices.ContainsFunc(project.Closure(modules...), func(m *project.Module) bool { return m.Provides(key) })
}

// fewest drops each module that another of them imports, or repeats.
func fewest(modules []*project.Module) []*project.Module {
	var kept []*project.Module
	for _, m := range modules {
		if !slices.Contains(project.Closure(kept...), m) {
			covered := project.Closure(m)
			kept = append(slices.DeleteFunc(kept, func(k *project.Module) bool { return slices.Contains(covered, k) }), m)
		}
	}
	return kept
}
