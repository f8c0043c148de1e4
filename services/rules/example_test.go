package rules_test

import (
	"context"
	"fmt"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/services/rules"
)

type Order struct {
	Country string
	Cents   int64
}

var OrderRules = rules.NewModule(rules.Schema[Order]{Plugin: "orders", Fields: []rules.Field[Order]{
	rules.Text("country", func(o Order) string { return o.Country }),
	rules.Int("cents", func(o Order) int64 { return o.Cents }),
}})

func invokeWithOrderRules(function any) {
	spec := di.Spec{Modules: []*di.Module{OrderRules}, Config: config.Map(map[string]string{"rules.file": "testdata/orders.yaml"})}
	if err := di.Invoke(context.Background(), spec, function); err != nil {
		fmt.Println(err)
	}
}

func ExampleMatcher() {
	invokeWithOrderRules(func(matcher *rules.Matcher[Order]) {
		switch action := matcher.Match(Order{Country: "NO", Cents: 250_000}); action.Verdict {
		case rules.Pass:
			fmt.Println("on its way")
		case rules.Drop:
			fmt.Println("dropped by", action.Path)
		case rules.Route:
			fmt.Println("sent to", action.Label)
		}
	})
	// Output: sent to review
}

func ExampleRules_Listen() {
	invokeWithOrderRules(func(live *rules.Rules) {
		cancel := live.Listen(rules.ListenerFunc(func(event rules.Event) {
			fmt.Println(event.Type, event.Snapshot.Version(), event.Entry.Path)
		}))
		defer cancel()
	})
	// Output: refresh 1
}
