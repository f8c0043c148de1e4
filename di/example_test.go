package di_test

import (
	"context"
	"fmt"

	"go.uber.org/fx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
)

type GreeterConfig struct {
	Greeting string `help:"what comes before the name" validate:"required"`
	APIKey   string `config:"api-key,secret"`
}

type Names interface{ First() string }

type memoryNames struct{}

func (memoryNames) First() string { return "world" }

func newMemoryNames(lc fx.Lifecycle) *memoryNames {
	lc.Append(fx.StartStopHook(func() { fmt.Println("started") }, func() { fmt.Println("stopped") }))
	return &memoryNames{}
}

type Greeter struct {
	config GreeterConfig
	names  Names
}

func NewGreeter(config GreeterConfig, names Names) *Greeter { return &Greeter{config, names} }

func (g *Greeter) Greet() string { return g.config.Greeting + ", " + g.names.First() }

var NamesModule = di.NewModule("names", di.Provide(newMemoryNames, di.As[Names]()))

var GreeterModule = di.NewModule("greeter",
	di.Import(NamesModule),
	di.Config("greeter", GreeterConfig{Greeting: "hello"}),
	di.Service("greeter", NewGreeter),
)

func Example() {
	ctx := context.Background()
	container, err := di.New(di.Spec{
		Modules: []*di.Module{GreeterModule},
		Config:  config.Map(map[string]string{"greeter.greeting": "good morning"}),
	})
	if err != nil {
		panic(err)
	}
	if err := container.Boot(ctx); err != nil {
		panic(err)
	}

	greeter, err := di.Resolve[*Greeter](container)
	fmt.Println(greeter.Greet(), err)
	if err := container.Stop(ctx); err != nil {
		panic(err)
	}
	// Output:
	// started
	// good morning, world <nil>
	// stopped
}
