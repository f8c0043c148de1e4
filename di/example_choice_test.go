package di_test

import (
	"context"
	"fmt"

	"go.uber.org/fx"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
)

type fixedNames string

func (n fixedNames) First() string { return string(n) }

func NewFileNames() fixedNames   { return "from a file" }
func NewSampleNames() fixedNames { return "from a sample" }
func NewBlankNames() fixedNames  { return "nobody" }

func ExampleWhen() {
	module := di.NewModule("names",
		di.Provide(NewFileNames, di.As[Names](), di.When("names.source", "file")),
		di.Provide(NewSampleNames, di.As[Names](), di.InProfile("demo")),
		di.Provide(NewBlankNames, di.As[Names](), di.IfMissing()),
	)
	for _, values := range []map[string]string{{"names.source": "file"}, {"profile": "demo"}, {}} {
		spec := di.Spec{Modules: []*di.Module{module}, Config: config.Map(values)}
		if err := di.Invoke(context.Background(), spec, func(names Names) { fmt.Println(names.First()) }); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// from a file
	// from a sample
	// nobody
}

func ExampleGroup() {
	type Params struct {
		fx.In
		Fallback Names `name:"fallback"`
		Sources  di.Group[Names]
		Greeter  di.Optional[*Greeter]
	}
	options := []di.Option{
		di.Provide(NewBlankNames, di.As[Names](), di.Named("fallback")),
		di.Provide(NewSampleNames, di.As[Names](), di.Member(20)),
		di.Provide(NewFileNames, di.As[Names](), di.Member(10)),
	}
	err := di.Invoke(context.Background(), di.Spec{Options: options}, func(p Params) {
		_, greets := p.Greeter.Get()
		fmt.Println(p.Fallback, p.Sources, greets)
	})
	fmt.Println(err)
	// Output:
	// nobody [from a file from a sample] false
	// <nil>
}

func ExampleReplace() {
	spec := di.Spec{
		Modules: []*di.Module{GreeterModule},
		Options: []di.Option{di.Replace[Names](fixedNames("test"))},
	}
	err := di.Invoke(context.Background(), spec, func(g *Greeter) { fmt.Println(g.Greet()) })
	fmt.Println(err)
	// Output:
	// hello, test
	// <nil>
}
