package rules_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/upspout/upspout/services/rules"
)

func named(names ...string) (list []item) {
	for _, name := range names {
		list = append(list, item{Name: name})
	}
	return list
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

var operatorCases = []struct {
	condition  rules.Condition
	pass, fail []item
	pooled     bool // works on recycled memory, which the race detector withholds at random
}{
	{condition: when("name", "=", " tea "), pass: named("tea"), fail: named("Tea", "teas", "")},
	{condition: when("NAME", "!=", "tea"), pass: named("milk"), fail: named("tea", "", " ")},
	{condition: when("name", "in", "a, b,c,d,e"), pass: named("a", "b", "e"), fail: named("a, b", "")},
	{condition: when("name", "in", `["a,b"]`), pass: named("a,b"), fail: named("a")},
	{condition: when("name", "contains", "ea"), pass: named("tea"), fail: named("ae")},
	{condition: when("name", "like", "ea"), pass: named("tea"), fail: named("ae")},
	{condition: when("name", "startsWith", "te"), pass: named("tea"), fail: named("ate")},
	{condition: when("name", "endsWith", "te"), pass: named("ate"), fail: named("tea")},
	{condition: when("name", "isBlank", ""), pass: named("", " \t"), fail: named("a")},
	{condition: when("name", "regEx", "a|b+"), pass: named("a", "bb"), fail: named("ab", "a\n"), pooled: true},
	{condition: when("name", "regex", `\Qa.\E`), pass: named("a."), fail: named("ab"), pooled: true},
	{condition: when("name", "match", "ea"), pass: named("teas"), fail: named("ae")},
	{condition: when("name", "match", "*@spam.?x"), pass: named("a@spam.ex"), fail: named("a@spamsex", "a@spam.exe"), pooled: true},
	{condition: when("name", "match", "/a/**"), pass: named("/a", "/a/b/c"), fail: named("/ab"), pooled: true},
	{condition: when("name", "match", "**/x/**/*.go"), pass: named("x/a.go", "/p/x/q/r/a.go"), fail: named("px/a.go"), pooled: true},
	{condition: when("name", "exclude", "/a/*"), pass: named("/b", "/a/b/c"), fail: named("/a/b", ""), pooled: true},
	{condition: when("name", "pathPattern", `/{x}/{n:\d{2}}/{*rest}`), pass: named("/a/12", "/a/12/b/c"), fail: named("//12", "/a/1"), pooled: true},
	{condition: when("name", ">", "9"), pass: named("10", " 9.5", "1e2", "99999999999999999999"), fail: named("9", "ten", "NaN", "Inf", "1e999", "")},
	{condition: when("count", "=", "7.0"), pass: []item{{Count: 7}}, fail: []item{{Count: 70}}},
	{condition: when("count", "=", "9007199254740993"), pass: []item{{Count: 1<<53 + 1}}, fail: []item{{Count: 1 << 53}}},
	{condition: when("count", ">", "9007199254740992"), pass: []item{{Count: 1<<53 + 1}}, fail: []item{{Count: 1 << 53}}},
	{condition: when("count", "in", "1,-2"), pass: []item{{Count: -2}}, fail: []item{{Count: 2}}},
	{condition: when("count", "<", "2.5"), pass: []item{{Count: 2}}, fail: []item{{Count: 3}}},
	{condition: when("count", "<=", "2"), pass: []item{{Count: 2}}, fail: []item{{Count: 3}}},
	{condition: when("count", ">=", "2"), pass: []item{{Count: 2}}, fail: []item{{Count: 1}}},
	{condition: when("count", "endsWith", "00"), pass: []item{{Count: 1200}}, fail: []item{{Count: 120}}, pooled: true},
	{condition: when("count", "isBlank", ""), fail: []item{{Count: 0}}},
	{condition: when("price", "=", "0.1"), pass: []item{{Price: 0.1}}, fail: []item{{Price: 0}, {Price: math.NaN()}}},
	{condition: when("price", "<", "0"), pass: []item{{Price: -0.5}, {Price: math.Inf(-1)}}, fail: []item{{Price: math.NaN()}}},
	{condition: when("at", "TimeBefore", "2026-03-01 12:00:00"), pass: []item{{At: noon.Add(-time.Second)}}, fail: []item{{At: noon}, {}}},
	{condition: when("at", "=", "2026-03-01T13:00:00+01:00"), pass: []item{{At: noon}}, fail: []item{{At: noon.Add(time.Hour)}}},
	{condition: when("name", "TimeAfter", "2026-03-01"), pass: named("2026-03-01 00:00:01", "2027-01-01T00:00:00Z"), fail: named("2026-03-01", "soon")},
	{condition: when("", "TimeAfter", "2001-01-01 00:00:00"), pass: []item{{}}},
	{condition: when("", "TimeBefore", "2001-01-01 00:00:00"), fail: []item{{}}},
	{condition: rules.Condition{ParamType: "header", ParamName: "name", Operator: "=", ParamValue: "a"}, pass: named("a")},
	{condition: rules.Condition{ParamType: "uri", ParamName: "/", Operator: "exclude", ParamValue: "/a"}, fail: named("a")},
	{condition: rules.Condition{ParamType: "ip", Operator: "isBlank"}, pass: named("a")},
}

func TestOperators(t *testing.T) {
	t.Parallel()
	for _, c := range operatorCases {
		r := loaded(t, shop(rule("r", "drop", c.condition)))
		for _, i := range c.pass {
			assert.Equal(t, "drop", r.handle(i), "%+v on %+v", c.condition, i)
		}
		for _, i := range c.fail {
			assert.Equal(t, "default", r.handle(i), "%+v on %+v", c.condition, i)
		}
		r.Stop()
	}
}

// It is not parallel, since allocations are counted for the whole process.
func TestMatchingAllocatesNothing(t *testing.T) {
	build, _ := debug.ReadBuildInfo()
	race := slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	for _, c := range operatorCases {
		if race && c.pooled {
			continue
		}
		r := loaded(t, shop(rule("r", "label", c.condition)))
		r.Stop()
		for _, i := range slices.Concat(c.pass, c.fail) {
			assert.Zero(t, testing.AllocsPerRun(100, func() { r.Match(i) }), "%+v on %+v", c.condition, i)
		}
	}
}

func TestOneSelectorIsChosenAndThenOneOfItsRules(t *testing.T) {
	t.Parallel()
	is := func(name string) []rules.Condition { return []rules.Condition{when("name", "=", name)} }
	set := rules.Set{
		Plugins: []rules.Plugin{{Name: "shop"}},
		Selectors: []rules.Selector{
			{ID: "never", Type: new(1)},
			{ID: "off", Enabled: new(false)},
			{ID: "tea", Sort: 1, Conditions: is("tea")},
			{ID: "milk", Sort: 1, Conditions: is("milk"), Continued: new(false), Handle: "dairy"},
			{ID: "all", Sort: 2},
		},
		Rules: []rules.Rule{
			{SelectorID: "never", ID: "r", Handle: "wrong"},
			{SelectorID: "off", ID: "r", Handle: "wrong"},
			{SelectorID: "milk", ID: "r", Handle: "wrong"},
			{SelectorID: "tea", ID: "r", Handle: " DROP ", Conditions: []rules.Condition{when("count", ">", "5")}},
			{SelectorID: "all", ID: "empty-or", Handle: "wrong", MatchMode: rules.Or},
			{SelectorID: "all", ID: "off", Handle: "wrong", Enabled: new(false)},
			{SelectorID: "all", ID: "a", Handle: "late", Sort: 10},
			{SelectorID: "all", ID: "c", Handle: "wrong", Sort: 9, Conditions: is("jam")},
			{SelectorID: "all", ID: "b", Handle: "pass", Sort: 9, Conditions: is("jam")},
		},
	}
	for i := range set.Selectors {
		set.Selectors[i].PluginName = "shop"
	}
	for i := range set.Rules {
		set.Rules[i].PluginName = "shop"
	}
	r := loaded(t, set)
	assert.Equal(t, rules.Action{Verdict: rules.Drop, Path: "rule/shop/tea-r"}, r.Match(item{Name: "tea", Count: 6}))
	assert.Equal(t, "default", r.handle(item{Name: "tea"}), "the next selector is not tried")
	assert.Equal(t, "dairy", r.handle(item{Name: "milk"}))
	assert.Equal(t, "pass", r.handle(item{Name: "jam"}))
	assert.Equal(t, "late", r.handle(item{Name: "bread"}))

	set.Plugins[0].Enabled = new(false)
	assert.Equal(t, rules.Action{Verdict: rules.Pass}, loaded(t, set).Match(item{Name: "bread"}))
}

func TestTheDefaultCanBeSet(t *testing.T) {
	t.Parallel()
	p := inFile(t)
	p.config.Default = "drop"
	assert.Equal(t, rules.Action{Verdict: rules.Drop}, p.reader(t).Match(item{}))
}

func TestIndexesGiveWhatTryingEachRuleWould(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 7))
	digit := func() string { return strconv.Itoa(random.IntN(5)) }
	holds := func(c rules.Condition, i item) bool {
		value := map[string]string{"name": i.Name, "count": fmt.Sprint(i.Count), "price": fmt.Sprint(i.Price)}[c.ParamName]
		return map[string]bool{
			"=": value == c.ParamValue, "!=": value != c.ParamValue, "<": value < c.ParamValue, "in": strings.Contains(c.ParamValue, value),
		}[c.Operator]
	}
	for range 40 {
		list := make([]rules.Rule, 1+random.IntN(20))
		for n := range list {
			list[n] = rule(fmt.Sprint("r", n), fmt.Sprint("r", n))
			list[n].Sort, list[n].MatchMode = random.IntN(4), rules.MatchMode(random.IntN(4)/3)
			for range 1 + random.IntN(3) {
				c := when([]string{"name", "count", "price"}[random.IntN(3)], []string{"=", "=", "=", "=", "in", "!=", "<"}[random.IntN(7)], digit())
				if c.Operator == "in" {
					c.ParamValue += "," + digit()
				}
				list[n].Conditions = append(list[n].Conditions, c)
			}
		}
		r := loaded(t, shop(list...))
		r.Stop()
		slices.SortFunc(list, func(a, b rules.Rule) int { return cmp.Or(cmp.Compare(a.Sort, b.Sort), cmp.Compare(a.ID, b.ID)) })
		for n := range 125 {
			i, want := item{Name: strconv.Itoa(n % 5), Count: int64(n / 5 % 5), Price: float64(n / 25)}, "default"
			for _, candidate := range slices.Backward(list) {
				either := candidate.MatchMode == rules.Or
				if either == slices.ContainsFunc(candidate.Conditions, func(c rules.Condition) bool { return holds(c, i) == either }) {
					want = candidate.Handle
				}
			}
			require.Equal(t, want, r.handle(i), "%+v under %+v", i, list)
		}
	}
}

func TestBadSchemasAreRefused(t *testing.T) {
	t.Parallel()
	twice := rules.Schema[item]{Plugin: "p", Fields: []rules.Field[item]{items.Fields[0], items.Fields[0]}}
	for want, schemas := range map[string][]rules.AnySchema{
		"declared twice":     {items, items},
		`field named "name"`: {twice},
		"has no plugin":      {rules.Schema[item]{}},
	} {
		_, err := rules.New(rules.DefaultConfig(), nil, zap.NewNop(), schemas...)
		assert.ErrorContains(t, err, want)
	}
	_, err := rules.NewMatcher(inFile(t).unstarted(t).Rules, rules.Schema[item]{Plugin: "shop"})
	assert.ErrorContains(t, err, "not declared")
}
