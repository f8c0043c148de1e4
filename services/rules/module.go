package rules

import (
	"net/http"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/services/zookeeper"
)

// Module makes services.FilterService consult the plugin "filter", whose conditions can name the fields id, name, email
// and age. It is [NewModule] for a repository.User, and the service keeps all users that the rules do not drop.
var Module = di.NewModule("rules",
	di.Import(NewModule(Schema[repository.User]{Plugin: "filter", Fields: []Field[repository.User]{
		Int("id", func(u repository.User) int64 { return u.ID }),
		Text("name", func(u repository.User) string { return u.Name }),
		Text("email", func(u repository.User) string { return u.Email }),
		Int("age", func(u repository.User) int { return u.Age }),
	}})),
	di.Provide(newUserRules),
)

type userRules struct{ matcher *Matcher[repository.User] }

func newUserRules(matcher *Matcher[repository.User]) services.UserRules { return userRules{matcher} }

func (r userRules) Allows(user repository.User) bool { return r.matcher.Match(user).Verdict != Drop }

// NewModule returns a module that provides a [*Matcher] for the schema. All such modules of a program share one [*Rules],
// which is loaded at boot, one [*Editor], the command "rules", the health check "rules" and the route GET /api/rules.
// Options such as di.Named apply to the matcher.
func NewModule[T any](schema Schema[T], options ...di.ProvideOption) *di.Module {
	return di.NewModule("rules."+schema.Plugin,
		di.Import(shared),
		di.Provide(func() AnySchema { return schema }, di.Member(0)),
		di.Provide(func(r *Rules) (*Matcher[T], error) { return NewMatcher(r, schema) }, options...),
	)
}

var shared = di.NewModule("rules.shared",
	di.Import(zookeeper.Module),
	di.Config("rules", DefaultConfig()),
	di.Service("rules", provideRules),
	di.Provide(provideEditor),
	di.Provide(provideCheck, di.Member(0)),
	di.Provide(provideRoute, di.Member(0)),
	di.Attach(ops.Command(command)),
)

func provideRules(lifecycle fx.Lifecycle, config Config, session *zookeeper.Session, log *zap.Logger, schemas di.Group[AnySchema]) (*Rules, error) {
	r, err := New(config, session, log, schemas...)
	if err == nil {
		lifecycle.Append(fx.StartStopHook(r.Start, r.Stop))
	}
	return r, err
}

func provideEditor(config Config, session *zookeeper.Session, schemas di.Group[AnySchema]) (*Editor, error) {
	return NewEditor(config, session, schemas...)
}

func provideCheck(r *Rules) ops.Check { return ops.Check{Name: "rules", Run: r.Check} }

func provideRoute(r *Rules) ops.Route {
	return ops.Route{Pattern: "GET /api/rules", Handler: http.HandlerFunc(r.serveReport)}
}
