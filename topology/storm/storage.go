package storm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/internal/task"
)

// checkStorage refuses a graph that would keep anything on a worker's own disk, which Storm wipes when the worker ends.
// It goes by the names of types, since the repositories lie above the engines.
func checkStorage(spec di.Spec, g *task.Graph) error {
	spec.Partial = true
	wired, err := di.Describe(task.Spec(spec, g))
	if err != nil {
		return task.WithFaults(err, g)
	}
	provides := func(n di.Node, typ string) bool {
		return n.Used && slices.ContainsFunc(n.Provides, func(provided string) bool { return strings.Contains(provided, typ) })
	}
	if !slices.ContainsFunc(wired.Wiring, func(n di.Node) bool { return provides(n, "deadletter.Store") }) {
		return errors.New("dead letters would land in a file on a worker, and be lost with it: " +
			"import deadletters.Module and set database.url, or provide a deadletter.Store of your own")
	}
	if slices.ContainsFunc(wired.Keys, func(k config.Key) bool { return k.Name == "database.url" && k.Value != "" }) {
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
