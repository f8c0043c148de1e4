package app

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/suggest"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
)

// declaredKeys returns the keys with their defaults, whatever the configuration and its faults.
func (p *program) declaredKeys() []binding.Key {
	base := p.base()
	base.Config = nil
	description, _ := wiring.Describe(task.Spec(base, p.graphs...))
	return description.Keys
}

// takeKeys moves the flags that are configuration keys to p.sources, and returns the other arguments. Keys are not
// flags of cobra's, since they have several spellings, and a map's members can't be known in advance.
func (p *program) takeKeys(root *cobra.Command) ([]string, error) {
	keys := sync.OnceValue(p.declaredKeys)
	own := map[string]*pflag.Flag{"help": {NoOptDefVal: "true"}}
	eachCommand(root, func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { own[f.Name] = f })
	})
	rest := []string{}
	for args := p.Args; len(args) > 0; {
		arg := args[0]
		if arg == "--" {
			return append(rest, args...), nil
		}
		args = args[1:]
		name, value, hasValue := splitFlag(arg)
		if flag := own[name]; name == "" || flag != nil {
			// Another command's flag of this name may take a value where this one takes none.
			follows := len(args) > 0 && !strings.HasPrefix(args[0], "--")
			if rest = append(rest, arg); flag != nil && flag.NoOptDefVal == "" && !hasValue && follows {
				rest, args = append(rest, args[0]), args[1:]
			}
			continue
		}
		key, known := findKey(keys(), name)
		if _, near := suggest.Nearest(name, slices.Collect(maps.Keys(own))); near && !known && !strings.Contains(name, ".") {
			rest = append(rest, arg)
			continue
		}
		switch follows := len(args) > 0 && !strings.HasPrefix(args[0], "--"); {
		case hasValue:
		case key.Type == "bool" && (!follows || !slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, args[0])):
			value = "true"
		case follows:
			value, args = args[0], args[1:]
		case known:
			return nil, usageErrorf("the flag --%s needs a value", name)
		}
		p.setFlag(name, value, key)
	}
	return rest, nil
}

// splitFlag reads --name and --name=value, and also -a.b as Go's own flags are written. Name is empty for all else.
func splitFlag(arg string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(arg, "=")
	if long, ok := strings.CutPrefix(name, "--"); ok {
		return long, value, hasValue
	}
	if short, ok := strings.CutPrefix(name, "-"); ok && strings.Contains(short, ".") && unicode.IsLetter(rune(short[0])) {
		return short, value, hasValue
	}
	return "", "", false
}

func findKey(keys []binding.Key, name string) (binding.Key, bool) {
	same := func(other string) bool { return binding.SameKey(name, other) }
	for _, key := range keys {
		if same(key.Name) || slices.ContainsFunc(key.Aliases, same) {
			return key, true
		}
	}
	return binding.Key{}, false
}

// setFlag lets a repeated flag add to a list, and replace anything else. Key is zero for a map's member, whose
// spelling counts.
func (p *program) setFlag(name, value string, key binding.Key) {
	for earlier, text := range p.sources.Flags {
		if earlier == name || key.Name != "" && binding.SameKey(earlier, name) {
			delete(p.sources.Flags, earlier)
			if key.Type == "list" || key.Type == "map" {
				value = text + "," + value
			}
		}
	}
	p.sources.Flags[name] = value
}

func flagNames(cmd *cobra.Command) []string {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}
