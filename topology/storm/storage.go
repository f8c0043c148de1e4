package storm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/task"
	"github.com/upspout/upspout/internal/wiring"
)

// A worker's working directory starts empty, and Storm wipes it when the worker ends. These checks refuse what would be
// lost there, or looked for in vain. They go by the names of types and keys, whose packages lie above the engines.

// checkStorage refuses a graph that would keep anything in a worker's directory, and applies any further checks.
func checkStorage(spec wiring.Spec, g *task.Graph, further ...func(wiring.Description) error) error {
	spec.Partial = true
	wired, err := wiring.Describe(task.Spec(spec, g))
	if err != nil {
		return task.WithFaults(err, g)
	}
	faults := []error{checkDatabase(wired), checkPaths(wired, "file.SinkConfig", "would be lost with it")}
	for _, check := range further {
		faults = append(faults, check(wired))
	}
	return errors.Join(faults...)
}

func checkInputs(wired wiring.Description) error {
	return checkPaths(wired, "file.SpoutConfig", "a submit packs no input")
}

// checkPaths refuses the relative paths of the components whose configuration has that type.
func checkPaths(wired wiring.Description, configType, consequence string) error {
	var faults []error
	for _, n := range wired.Wiring {
		var prefix string
		if _, err := fmt.Sscanf(n.Label, "configuration %q", &prefix); err != nil || !slices.Contains(n.Provides, configType) {
			continue
		}
		path, _ := valueOf(wired.Keys, prefix+".path")
		if toLog := path == "-" && configType == "file.SinkConfig"; path != "" && !toLog && !isAbsolute(path) {
			faults = append(faults, fmt.Errorf("%s.path is %q, which is within each worker's own directory, and %s: "+
				"give an absolute path that every worker's machine has", prefix, path, consequence))
		}
	}
	return errors.Join(faults...)
}

// isAbsolute judges a path on a worker, which is Linux whatever this machine is. A reference may stand for anything.
func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, "${")
}

// valueOf returns a key's value as it is shown, and whether the program has that key.
func valueOf(keys []binding.Key, name string) (string, bool) {
	if i := slices.IndexFunc(keys, func(k binding.Key) bool { return k.Name == name }); i >= 0 {
		return keys[i].Value, true
	}
	return "", false
}

func checkRules(wired wiring.Description) error {
	file, hasRules := valueOf(wired.Keys, "rules.file")
	servers, _ := valueOf(wired.Keys, "zookeeper.servers")
	if !hasRules || servers != "" || isAbsolute(file) {
		return nil
	}
	return errors.New("each worker would look for the rules in its own working directory, and find none: " +
		"set zookeeper.servers, or set rules.file to an absolute path that every worker has")
}

func checkDatabase(wired wiring.Description) error {
	provides := func(n wiring.Node, typ string) bool {
		return n.Used && slices.ContainsFunc(n.Provides, func(provided string) bool { return strings.Contains(provided, typ) })
	}
	if !slices.ContainsFunc(wired.Wiring, func(n wiring.Node) bool { return provides(n, "deadletter.Store") }) {
		return errors.New("dead letters would land in a file on a worker, and be lost with it: " +
			"import deadletters.Module and set database.url, or provide a deadletter.Store of your own")
	}
	if url, _ := valueOf(wired.Keys, "database.url"); url != "" {
		return nil
	}
	var lost []string
	for _, n := range wired.Wiring {
		if !n.Used || !slices.ContainsFunc(n.Needs, func(id int) bool { return provides(wired.Wiring[id], "repository.OnDemand") }) {
			continue
		}
		if provides(n, "deadletter.Store") {
			lost = append(lost, "dead letters")
		} else if !provides(n, "ops.Check") {
			lost = append(lost, "the repositories' data")
		}
	}
	if len(lost) == 0 {
		return nil
	}
	slices.Sort(lost)
	return fmt.Errorf("%s would land in each worker's own SQLite file, and be lost with it: "+
		"set database.url to a Postgres that the workers can reach", strings.Join(slices.Compact(lost), " and "))
}
