package wiring

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/upspout/upspout/internal/binding"
)

type bootConfig struct {
	Timeout     time.Duration `help:"time for all constructors and start hooks; transient errors are retried until it ends"`
	StopTimeout time.Duration `help:"time for each stop hook"`
}

func (c bootConfig) Validate() error {
	if c.Timeout <= 0 || c.StopTimeout <= 0 {
		return fmt.Errorf("boot.timeout (%s) and boot.stop-timeout (%s) must be more than 0", c.Timeout, c.StopTimeout)
	}
	return nil
}

func (p *plan) bindConfiguration() {
	p.boot = bootConfig{Timeout: 15 * time.Second, StopTimeout: 10 * time.Second}
	p.faults.addErrors(p.binder.Bind(&p.boot, "boot"))
	p.faults.addErrors(p.binder.Bind(&struct {
		Profile []string `help:"active profiles: each reads upspout-PROFILE.yaml, and selects providers"`
	}{}, ""))

	namespaces := map[string]map[string]bool{} // by prefix
	for _, n := range p.nodes {
		if n.Kind == KindConfig && n.owner != nil {
			if namespaces[n.Prefix] == nil {
				namespaces[n.Prefix] = map[string]bool{}
			}
			namespaces[n.Prefix][n.owner.Namespace] = true
		}
	}
	for _, n := range p.nodes {
		if n.Kind != KindConfig {
			continue
		}
		names := []string{n.Prefix}
		if n.owner != nil && n.owner.Namespace != "" {
			names = append(names, strings.TrimSuffix(n.owner.Namespace+"."+n.Prefix, "."))
			if len(namespaces[n.Prefix]) > 1 {
				names = names[1:]
			}
		}
		target := reflect.New(n.Value.Type())
		target.Elem().Set(n.Value)
		n.invalid = p.binder.Bind(target.Interface(), names[0], names[1:]...)
		n.bound = target.Elem()
	}
	p.bindConditions()
	if !p.spec.Partial {
		p.faults.addErrors(p.binder.Unknown())
	}
}

// bindConditions declares the keys that only di.When names, and refuses a value that nothing expects.
func (p *plan) bindConditions() {
	expected := map[string][]string{}
	for _, n := range p.nodes {
		for _, c := range n.When {
			if !slices.Contains(expected[c.Key], c.Value) {
				expected[c.Key] = append(expected[c.Key], c.Value)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		values := expected[name]
		if _, _, ok := p.binder.Lookup(name); !ok {
			p.faults.addErrors(p.binder.Bind(choiceOf(name, values), ""))
		}
		key, value, _ := p.binder.Lookup(name)
		if key.Origin == binding.DefaultOrigin || key.Type == "bool" || len(key.Choices) > 0 {
			continue
		}
		if values = append(values, key.Default); !slices.Contains(values, value) {
			p.faults.add(fmt.Sprintf("%s (%s): %q must be one of %s", name, key.Origin, key.Value, listed(values)))
		}
	}
}

// choiceOf returns a pointer to a struct whose one field has the key.
func choiceOf(key string, values []string) any {
	field := reflect.StructField{
		Name: "Choice",
		Type: reflect.TypeFor[string](),
		Tag:  tag("config", key) + " " + tag("help", "chooses a provider: "+listed(values)),
	}
	if !slices.ContainsFunc(values, func(v string) bool { return v != "true" && v != "false" }) {
		field.Type = reflect.TypeFor[bool]()
	}
	return reflect.New(reflect.StructOf([]reflect.StructField{field})).Interface()
}

func listed(values []string) string {
	values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(v string) bool { return v == "" })
	return strings.Join(slices.Compact(values), ", ")
}

// excluded returns why the node's conditions do not hold, or "" if they do.
func (p *plan) excluded(n *node) string {
	for _, profiles := range n.Profiles {
		active := p.profiles()
		holds := func(profile string) bool {
			name, negated := strings.CutPrefix(profile, "!")
			return slices.Contains(active, name) != negated
		}
		if !slices.ContainsFunc(profiles, holds) {
			return fmt.Sprintf("in profile %s (active: %s)", strings.Join(profiles, " or "), cmp.Or(listed(active), "none"))
		}
	}
	for _, c := range n.When {
		if key, value, _ := p.binder.Lookup(c.Key); value != c.Value {
			return fmt.Sprintf("when %s is %s (it is %s)", c.Key, strconv.Quote(c.Value), strconv.Quote(key.Value))
		}
	}
	return ""
}

func (p *plan) profiles() []string { return p.spec.Config.Profiles() }

// idleProfiles returns the active profiles that have no file and that no provider mentions: probably slips.
func (p *plan) idleProfiles() []string {
	return slices.DeleteFunc(p.profiles(), func(profile string) bool {
		mentions := func(n *node) bool {
			all := slices.Concat(n.Profiles...)
			return slices.Contains(all, profile) || slices.Contains(all, "!"+profile)
		}
		isFile := func(path string) bool { return strings.Contains(path, "-"+profile+".") }
		return slices.ContainsFunc(p.spec.Config.Files(), isFile) || slices.ContainsFunc(p.nodes, mentions)
	})
}
