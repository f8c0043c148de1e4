package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/services/rules"
)

var tea = item{Name: "tea"}

func teaRule(handle string) rules.Rule { return rule("tea", handle, when("name", "=", "tea")) }

func only(list ...rules.Rule) rules.Set { return rules.Set{Rules: list} }

func TestListenersHearOfEachChange(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		e, r, ctx := p.editor(t), p.reader(t), t.Context()
		r.Listen(rules.ListenerFunc(func(rules.Event) { panic("does not keep the others from hearing") }))
		heard := 0
		r.Listen(rules.ListenerFunc(func(rules.Event) { heard++ }))()
		r.awaitEvents(t, "refresh")

		require.NoError(t, e.Put(ctx, shop(teaRule("drop"))))
		r.awaitEvents(t, "create plugin/shop", "create selector/shop/all", "create rule/shop/all-tea")
		before := r.Snapshot()

		require.NoError(t, e.Put(ctx, shop(teaRule("hot"))))
		r.awaitEvents(t, "update rule/shop/all-tea")
		assert.Equal(t, "hot", r.handle(tea))
		assert.Equal(t, rules.Drop, r.MatchIn(before, tea).Verdict, "a snapshot never changes")
		assert.Equal(t, before.Version()+1, r.Snapshot().Version())
		assert.NotEqual(t, before.Digest(), r.Snapshot().Digest())
		assert.Equal(t, r.Snapshot().Digest(), p.reader(t).Snapshot().Digest())

		require.NoError(t, e.Delete(ctx, "selector/shop/all"))
		r.awaitEvents(t, "delete selector/shop/all", "delete rule/shop/all-tea")
		assert.Equal(t, 1, heard, "a listener that has cancelled has heard only the first refresh")
	})
}

func TestDeletingTakesOnlyWhatBelongsToTheEntry(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		e, ctx, set := p.editor(t), t.Context(), shop(rule("b-c", "drop"))
		set.Plugins = append(set.Plugins, rules.Plugin{Name: "shop2"})
		set.Selectors = append(set.Selectors, rules.Selector{ID: "all-b", PluginName: "shop"})
		set.Rules = append(set.Rules, rules.Rule{ID: "d", SelectorID: "all-b", PluginName: "shop", Handle: "drop"})
		require.NoError(t, e.Refresh(ctx, set))

		clash := rules.Rule{ID: "c", SelectorID: "all-b", PluginName: "shop", Handle: "drop"}
		assert.ErrorContains(t, e.Put(ctx, only(clash)), `is taken by a rule of the selector "all"`)
		assert.ErrorContains(t, e.Delete(ctx, "plugin/shop", "rule/shop/typo"), `"rule/shop/typo" does not exist`)

		require.NoError(t, e.Delete(ctx, "selector/shop/all"))
		left, err := e.Read(ctx)
		require.NoError(t, err)
		require.Len(t, left.Rules, 1)
		assert.Equal(t, "d", left.Rules[0].ID)

		require.NoError(t, e.Delete(ctx, "plugin/shop"))
		left, err = e.Read(ctx)
		require.NoError(t, err)
		assert.Equal(t, rules.Set{Plugins: []rules.Plugin{{Name: "shop2", Enabled: new(true)}}, Selectors: []rules.Selector{}, Rules: []rules.Rule{}}, left)
	})
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		var writers sync.WaitGroup
		for w := range 4 {
			e := p.editor(t)
			writers.Go(func() {
				for i := range 5 {
					assert.NoError(t, e.Put(t.Context(), shop(rule(fmt.Sprint(w, "-", i), "drop"))))
				}
			})
		}
		writers.Wait()
		assert.Len(t, p.reader(t).Snapshot().Set().Rules, 20)
	})
}

func TestABadSetIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	condition := func(field, operator, value string) rules.Set {
		return shop(rule("r", "drop", when(field, operator, value)))
	}
	selector := func(s rules.Selector) rules.Set {
		s.ID, s.PluginName = "s", "shop"
		return rules.Set{Plugins: shop().Plugins, Selectors: []rules.Selector{s}}
	}
	cases := map[string]rules.Set{
		`rule/shop/all-r has a fault in condition 1: there is no field "size": use one of name, count`: condition("size", "=", "a"),

		`the operator "SpEL" is unknown`:          condition("name", "SpEL", "a"),
		"it has no operator":                      condition("name", "", "a"),
		"it has no paramValue":                    condition("name", "contains", " "),
		"it has no paramName":                     condition("", "=", "a"),
		`"many" is not a number`:                  condition("count", "!=", "many"),
		`"noon" is not a time`:                    condition("at", ">", "noon"),
		"count is a number, not a time":           condition("count", "TimeAfter", "2026-01-01"),
		"at is a time, not text":                  condition("at", "contains", "2026"),
		"the list is empty":                       condition("name", "in", ", ,"),
		"is not a list":                           condition("name", "in", "[a"),
		"no look-around":                          condition("name", "regex", "(?=a)"),
		"unexpected )":                            condition("name", "regex", "a)|(b"),
		"is not closed":                           condition("name", "pathPattern", "/{a"),
		"a pattern may take up":                   condition("name", "regex", strings.Repeat("a", 5000)),
		"over the limit of 262144":                condition("name", "=", strings.Repeat("a", 300_000)),
		`the paramType "feild" is unknown`:        shop(rule("r", "drop", rules.Condition{ParamType: "feild", Operator: "isBlank"})),
		"has 257 conditions":                      shop(rule("r", "drop", slices.Repeat([]rules.Condition{when("name", "=", "a")}, 257)...)),
		"has no handle":                           shop(rule("r", "")),
		"item 1 of rules has no id":               shop(rule("", "drop")),
		`the id "../x", which cannot name a node`: shop(rule("../x", "drop")),
		"occurs twice":                            shop(rule("r", "drop"), rule("r", "pass")),
		"belongs to selector/shop/all":            only(rule("r", "drop")),
		"belongs to plugin/shop":                  {Selectors: shop().Selectors},
		"has the type 2":                          selector(rules.Selector{Type: new(2)}),
		"ignores its conditions":                  selector(rules.Selector{Type: new(0), Conditions: teaRule("").Conditions}),
		"has the matchMode 2":                     selector(rules.Selector{Type: new(1), MatchMode: 2}),
		"100001 entries are over the limit":       {Rules: make([]rules.Rule, 100_001)},
	}
	everywhere(t, func(t *testing.T, p place) {
		e := p.editor(t)
		for want, set := range cases {
			for _, err := range []error{e.Put(t.Context(), set), e.Refresh(t.Context(), set)} {
				assert.ErrorIs(t, err, rules.ErrInvalid, want)
				assert.ErrorContains(t, err, want)
			}
		}
		stored, err := e.Read(t.Context())
		require.NoError(t, err)
		assert.Empty(t, stored.Plugins)
	})
}
