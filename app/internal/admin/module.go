package admin

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/fx"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/ops"
)

const prefix = "admin"

// base is what a program has whether or not it serves.
var base = di.NewModule("admin",
	di.Config(prefix, Config{}),
	di.Provide(func() prometheus.Registerer { return prometheus.NewRegistry() }, di.IfMissing()),
)

var serving = di.NewModule("admin.server", di.Import(base), di.Service("upspout.admin", newServices))

// Module returns the keys under "admin" and the registry for users' metrics, and if values set admin.addr, what the
// server needs of the container. Otherwise no check or route is built, nor anything that only they take.
func Module(values *binding.Values) *di.Module {
	var wanted struct{ Addr string }
	if faults := binding.NewBinder(values).Bind(&wanted, prefix); len(faults) == 0 && wanted.Addr == "" {
		return base
	}
	return serving
}

// services is what the server can use once the container has booted.
type services struct {
	checks   []ops.Check
	routes   *http.ServeMux
	patterns []string
	letters  deadletter.Store
	registry prometheus.Registerer

	// replays is held for reading from a replay's start until its letter is deleted, so that the store outlasts that.
	replays sync.RWMutex
}

func newServices(checks di.Group[ops.Check], routes di.Group[ops.Route], letters deadletter.Store, registry prometheus.Registerer, lifecycle fx.Lifecycle) (*services, error) {
	s := &services{checks: checks, routes: new(Server).ownRoutes(), letters: letters, registry: registry}
	for _, route := range routes {
		if err := mount(s.routes, route); err != nil {
			return nil, err
		}
		s.patterns = append(s.patterns, route.Pattern)
	}
	lifecycle.Append(fx.StopHook(func() {
		s.replays.Lock()
		defer s.replays.Unlock()
	}))
	return s, nil
}

// mount turns the panic with which a mux refuses a pattern into an error.
func mount(mux *http.ServeMux, route ops.Route) (err error) {
	defer func() {
		if refusal := recover(); refusal != nil {
			err = fmt.Errorf("a module's admin route %q can't be served: %v", route.Pattern, refusal)
		}
	}()
	mux.Handle(route.Pattern, route.Handler)
	return nil
}
