package rules_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/fault"
	zktest "github.com/upspout/upspout/internal/testenv/zookeeper"
	"github.com/upspout/upspout/services/rules"
)

func teaNode(handle string, enabled bool) string {
	return fmt.Sprintf(`{"enabled":%t,"handle":%q,"conditionDataList":[{"paramName":"name","operator":"=","paramValue":"tea"}]}`, enabled, handle)
}

func (h hand) shop(handle string) {
	h.set("plugin/shop", `{}`)
	h.set("selector/shop/all", `{}`)
	h.set("rule/shop/all-tea", teaNode(handle, true))
}

func TestMatchingFollowsEachEditByHand(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	h, r := p.hand(t), p.reader(t)
	for _, undo := range []func(){
		func() { h.set("rule/shop/all-tea", teaNode("edited", false)) },
		func() { h.set("selector/shop/all", `{"enabled":false}`) },
		func() { h.set("plugin/shop", `{"enabled":false}`) },
		func() { h.deleteAll("rule/shop/all-tea") },
		func() { h.deleteAll("selector/shop/all") },
		func() { h.deleteAll("plugin/shop") },
		func() { h.deleteAll("rule/shop") },
		func() { h.deleteAll("") },
	} {
		h.shop("drop")
		r.awaitHandle(t, tea, "drop")
		h.set("rule/shop/all-tea", teaNode("edited", true))
		r.awaitHandle(t, tea, "edited")
		undo()
		r.awaitHandle(t, tea, "default")
	}
	h.shop("again")
	r.awaitHandle(t, tea, "again")
	assert.NoError(t, r.Status().LastError)
}

func TestNodesTypedIntoZkCliAreFollowed(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	r := p.reader(t)
	zktest.CLI(t, p.server, strings.ReplaceAll(`create `+p.chroot+`
create ROOT
create ROOT/plugin
create ROOT/plugin/shop '{"name":"shop","enabled":true}'
create ROOT/selector
create ROOT/selector/shop
create ROOT/selector/shop/1 '{"id":1,"type":0}'
create ROOT/rule
create ROOT/rule/shop
create ROOT/rule/shop/1-2
set ROOT/rule/shop/1-2 '{"handle":"bulk","conditionDataList":[{"paramType":"field","paramName":"count","operator":">","paramValue":9}]}'`,
		"ROOT", p.chroot+"/r"))
	r.awaitHandle(t, item{Count: 10}, "bulk")
	assert.Equal(t, "default", r.handle(item{Count: 9}))
	assert.NoError(t, r.Status().LastError)
}

func TestAShenYuTreeIsFollowedWithoutWriting(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	h := p.hand(t)
	const selector, id = "0b1c-77aa-4f", "9d-12e3"
	h.set("auth/key", "not JSON")
	h.set("metaData/%2Fhttp", "not JSON")
	h.set("plugin/divide", `{"id":"5","name":"divide","config":"{\"password\":\"x\"}","role":"Proxy","enabled":true,"sort":200,"pluginJar":"UEs="}`)
	h.set("selector/divide/1", `{"id":"1","pluginId":"5","pluginName":"divide","name":"/http","matchMode":0,"type":1,"sort":1,"enabled":true,
		"logged":true,"continued":true,"handle":"[{\"upstreamUrl\":\"a:1\"}]","matchRestful":false,"beforeConditionList":[],
		"conditionList":[{"paramType":"uri","operator":"startsWith","paramName":"/","paramValue":"/http/"}]}`)
	h.set("rule/divide/1-2", `{"id":"2","selectorId":"1","conditionDataList":[{"paramType":"uri","operator":"regex","paramValue":"(?!java)"}]}`)
	h.set("plugin/shop", `{"id":"99","name":"shop","role":1,"enabled":true,"namespaceId":"649330b6"}`)
	h.set("selector/shop/"+selector, `{"id":"`+selector+`","pluginName":"shop","type":0,"enabled":true,"loged":true,"handle":null}`)
	h.set("rule/shop/"+selector+"-"+id, `{"id":"`+id+`","name":"tea","pluginName":"shop","selectorId":"`+selector+`","matchMode":1,"sort":1,
		"enabled":true,"loged":true,"handle":"drop","fromALaterVersion":{"a":1},"beforeConditionDataList":[],
		"conditionDataList":[{"paramType":"field","operator":"\u003d","paramName":"name","paramValue":"tea"}]}`)

	r := p.reader(t)
	assert.Equal(t, "drop", r.handle(tea))
	assert.NoError(t, r.Check(t.Context()), "this program does not consult the plugin with the bad rule")
	assert.ErrorContains(t, r.Status().LastError, "rule/divide/1-2")
	assert.Equal(t, []string{"auth", "metaData", "plugin", "rule", "selector"}, h.children(""))

	h.deleteAll("rule/shop/" + selector + "-" + id)
	r.awaitHandle(t, tea, "default")
}

func TestAMalformedNodeLeavesTheLastGoodSet(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	h := p.hand(t)
	h.shop("good")
	r := p.reader(t)
	for want, data := range map[string]string{
		"is not valid JSON":                 `{"handle":`,
		"is not a JSON object":              ``,
		"text follows the object":           `{} {}`,
		"is not UTF-8":                      "{\"handle\":\"\xff\"}",
		"holds a serialized Java object":    "\xac\xed\x00\x05t\x00\x02{}",
		`did you mean "conditionDataList"?`: `{"handle":"drop","conditionList":[]}`,
		`did you mean "enabled"?`:           `{"handle":"drop","enable":false}`,
		"in sort, which takes a whole":      `{"handle":"drop","sort":"first"}`,
		`its path says "shop"`:              `{"handle":"drop","pluginName":"other"}`,
		"is not named SELECTOR-RULE":        `{"handle":"drop","selectorId":"all","id":"copied"}`,
		"has no handle":                     `{}`,
		"condition 1: missing closing )":    `{"handle":"drop","conditionDataList":[{"paramName":"name","operator":"regex","paramValue":"("}]}`,
	} {
		h.set("rule/shop/all-bad", data)
		r.awaitStale(t, want)
		assert.Equal(t, "good", r.handle(tea))
	}
	err := p.unstarted(t).Start(t.Context())
	assert.ErrorContains(t, err, "rule/shop/all-bad", "a process that starts now has no last good set")
	assert.False(t, fault.IsTransient(err))

	h.set("rule/shop/all-tea", teaNode("held back", true))
	h.set("rule/shop/all-bad", "[]")
	r.awaitStale(t, "is not a JSON object")
	assert.Equal(t, "good", r.handle(tea))
	require.NoError(t, p.editor(t).Delete(t.Context(), "rule/shop/all-bad"))
	r.awaitHandle(t, tea, "held back")
	assert.ErrorContains(t, r.Status().LastError, "rule/shop/all-bad")
}

func TestAClientThatIsCutOffSaysSoAndThenCatchesUp(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	e, proxy := p.editor(t), zktest.NewProxy(t, p.server)
	require.NoError(t, e.Put(t.Context(), shop(teaRule("old"), rule("z", "gone"))))
	far := p.through(proxy)
	far.timeout = time.Second
	r := far.unstarted(t)
	require.Eventually(t, func() bool { return r.Start(t.Context()) == nil }, patience, tick)
	r.awaitEvents(t, "refresh")

	proxy.Cut()
	r.awaitStale(t, "lost contact")
	require.NoError(t, e.Put(t.Context(), only(teaRule("new"), rule("jam", "added", when("name", "=", "jam")))))
	require.NoError(t, e.Delete(t.Context(), "rule/shop/all-z"))
	time.Sleep(far.timeout)
	assert.Equal(t, "old", r.handle(tea))
	assert.Error(t, r.Check(t.Context()))

	proxy.Heal()
	r.awaitHandle(t, tea, "new")
	r.awaitEvents(t, "refresh")
	want, err := e.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, want, r.Snapshot().Set())
}

func TestStartingGivesUpWithItsContext(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	proxy := zktest.NewProxy(t, p.server)
	proxy.Cut()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.ErrorContains(t, p.through(proxy).unstarted(t).Start(ctx), "rules: cannot load zookeeper /r")
}

// generation returns 3 selectors of 10 rules that between them label each count from 0 to 29 with n. Half of the IDs
// change from one generation to the next. Padding makes each rule bigger.
func generation(n, padding int) rules.Set {
	set := rules.Set{Plugins: shop().Plugins}
	for s := range 3 {
		selector := fmt.Sprint("s", s, "g", n*(s%2))
		set.Selectors = append(set.Selectors, rules.Selector{
			ID: selector, PluginName: "shop", Sort: s, Conditions: []rules.Condition{when("count", "<", strconv.Itoa(10*s+10))},
		})
		for i := 10 * s; i < 10*s+10; i++ {
			r := rule(fmt.Sprint("r", i, "g", n*(i%2)), strconv.Itoa(n), when("count", "=", strconv.Itoa(i)))
			r.SelectorID, r.Name = selector, strings.Repeat("x", padding)
			set.Rules = append(set.Rules, r)
		}
	}
	return set
}

// big is the padding at which a generation takes 3 pages of the journal.
const big = 40_000

func (r *reader) assertWhole(t *testing.T, s *rules.Snapshot) bool {
	first := r.MatchIn(s, item{}).Label
	for count := range int64(30) {
		if label := r.MatchIn(s, item{Count: count}).Label; label == "" || label != first {
			return assert.Fail(t, "an empty or mixed set", "count 0 is labelled %q, and count %d %q", first, count, label)
		}
	}
	return true
}

// wary returns a reader that checks each snapshot that it ever holds.
func (p place) wary(t *testing.T) *reader {
	r := p.reader(t)
	r.Listen(rules.ListenerFunc(func(e rules.Event) {
		r.assertWhole(t, e.Snapshot)
		assert.Len(t, e.Snapshot.Set().Rules, 30)
		assert.Equal(t, rules.Refreshed, e.Type)
	}))
	return r
}

func TestNoLookUpSeesARefreshHalfDone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ refreshes, padding int }{"one transaction": {100, 0}, "journal": {4, big}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := inZooKeeper(t)
			e := p.editor(t)
			require.NoError(t, e.Refresh(t.Context(), generation(0, c.padding)))
			r := p.wary(t)
			ctx, cancel := context.WithCancel(t.Context())
			var looking sync.WaitGroup
			defer looking.Wait()
			defer cancel()
			looking.Go(func() {
				for ctx.Err() == nil && r.assertWhole(t, r.Snapshot()) {
					time.Sleep(10 * time.Microsecond)
				}
			})
			for n := 1; n <= c.refreshes; n++ {
				require.NoError(t, e.Refresh(ctx, generation(n, c.padding)))
			}
			r.awaitHandle(t, item{}, strconv.Itoa(c.refreshes))
		})
	}
}

func TestAWriterMayDieAfterAnyStepOfARefresh(t *testing.T) {
	t.Parallel()
	// Each of the 3 pages is stored and then applied. The third step commits.
	for step := 1; step <= 6; step++ {
		t.Run(strconv.Itoa(step), func(t *testing.T) {
			t.Parallel()
			p, ctx := inZooKeeper(t), t.Context()
			e, h, proxy := p.editor(t), p.hand(t), zktest.NewProxy(t, p.server)
			require.NoError(t, e.Refresh(ctx, generation(0, 0)))
			running := p.wary(t)

			proxy.LoseReply("upspout/page-", step)
			err := p.through(proxy).editor(t).Refresh(ctx, generation(1, big))
			want, outcome := "0", "either whole or not at all"
			if step >= 3 {
				want = "1"
			}
			if step > 3 {
				outcome = "the change is in force, and"
			}
			require.ErrorContains(t, err, outcome)
			require.Len(t, h.children("upspout"), min(step, 6-step))
			running.awaitHandle(t, item{}, want)
			assert.Equal(t, want, p.wary(t).handle(item{}), "for a process that starts now")

			require.NoError(t, e.Put(ctx, rules.Set{Plugins: shop().Plugins}))
			assert.Empty(t, h.children("upspout"))
			assert.Len(t, h.children("rule/shop"), 30)
			assert.Equal(t, running.Snapshot().Digest(), p.wary(t).Snapshot().Digest())
		})
	}
}

func TestAnEditByHandBeatsAnUnfinishedRefresh(t *testing.T) {
	t.Parallel()
	p, ctx := inZooKeeper(t), t.Context()
	e, proxy := p.editor(t), zktest.NewProxy(t, p.server)
	require.NoError(t, e.Refresh(ctx, generation(0, 0)))
	proxy.LoseReply("upspout/page-", 3)
	require.Error(t, p.through(proxy).editor(t).Refresh(ctx, generation(1, big)))

	r := p.reader(t)
	p.hand(t).set("rule/shop/s0g0-r0g0", `{"handle":"by hand","sort":-1}`)
	r.awaitHandle(t, item{}, "by hand")
	require.NoError(t, e.Put(ctx, rules.Set{Plugins: shop().Plugins}))
	assert.Equal(t, "by hand", p.reader(t).handle(item{}))
}

func TestAJournalFromALaterVersionIsNotGuessedAt(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	r := p.reader(t)
	p.hand(t).set("upspout", `{"format":2}`)
	r.awaitStale(t, "upgrade this program")
	assert.ErrorContains(t, p.editor(t).Put(t.Context(), shop()), "upgrade this program")
}

func TestUndoingABadEditIsNoChange(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	h := p.hand(t)
	h.shop("good")
	r := p.reader(t)
	h.set("rule/shop/all-tea", "oops")
	r.awaitStale(t, "is not a JSON object")
	h.set("rule/shop/all-tea", teaNode("good", true))
	r.awaitHandle(t, tea, "good")

	h.deleteAll("rule/shop/all-tea")
	r.awaitHandle(t, tea, "default")
	r.awaitEvents(t, "refresh", "delete rule/shop/all-tea")
}

func TestEditsOneByOneEndWhereAFreshLoadDoes(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	h, r, random := p.hand(t), p.reader(t), rand.New(rand.NewPCG(3, 4))
	h.set("plugin/shop", `{}`)
	for step := range 150 {
		selector, id := random.IntN(3), random.IntN(4)
		path := fmt.Sprintf("rule/shop/s%d-r%d", selector, id)
		if id == 0 {
			path = fmt.Sprintf("selector/shop/s%d", selector)
		}
		h.set(path, fmt.Sprintf(`{"handle":"h%d","sort":%d,"enabled":%t}`, step, random.IntN(3), random.IntN(4) > 0))
		if random.IntN(4) == 0 {
			h.deleteAll(path)
		}
		if step%15 == 0 {
			fresh := p.reader(t)
			require.Eventually(t, func() bool { return r.Snapshot().Digest() == fresh.Snapshot().Digest() }, patience, tick)
			require.Equal(t, fresh.Match(tea), r.Match(tea))
		}
	}
}
