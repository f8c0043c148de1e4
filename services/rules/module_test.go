package rules_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/di/config"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/services/rules"
)

func (p place) invoke(t *testing.T, function any, modules ...*di.Module) {
	t.Helper()
	values := map[string]string{"rules.root": p.config.Root, "rules.file": p.config.File}
	if p.server != "" {
		values["zookeeper.servers"] = p.server + p.chroot
		values["zookeeper.session-timeout"], values["zookeeper.call-timeout"] = "1m", "1m"
	}
	require.NoError(t, di.Invoke(t.Context(), di.Spec{Modules: modules, Config: config.Map(values)}, function))
}

func TestFilterServiceConsultsTheRulesBesideThoseOfOtherTuples(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		set, err := rules.Parse(strings.NewReader(strings.ReplaceAll(teaFile("drop"), "shop", "filter")))
		require.NoError(t, err)
		require.NoError(t, p.editor(t).Put(t.Context(), set))
		require.NoError(t, p.editor(t).Put(t.Context(), shop(teaRule("hot"))))
		noDatabase := di.NewModule("test", di.Replace[repository.UserRepository](struct{ repository.UserRepository }{}))

		p.invoke(t, func(filter *services.FilterService, matcher *rules.Matcher[item]) {
			assert.False(t, filter.Allows(repository.User{Name: "tea", Age: 30}))
			assert.True(t, filter.Allows(repository.User{Name: "jam", Age: 30}))
			assert.False(t, filter.Allows(repository.User{Name: "jam", Age: 3}))
			assert.Equal(t, "hot", matcher.Match(tea).Label)
		}, services.Module, rules.Module, rules.NewModule(items), noDatabase)
	})
}

func TestTheAdminServerIsToldHowTheRulesStand(t *testing.T) {
	t.Parallel()
	p := inZooKeeper(t)
	set := shop(teaRule("drop"), rule("z", "pass"))
	set.Plugins[0].Config = `{"password":"hunter2"}`
	require.NoError(t, p.editor(t).Put(t.Context(), set))

	p.invoke(t, func(routes di.Group[ops.Route], checks di.Group[ops.Check]) {
		mux := http.NewServeMux()
		mux.Handle(routes[0].Pattern, routes[0].Handler)
		get := func(query string) (code int, report map[string]any) {
			recorder := httptest.NewRecorder()
			mux.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/api/rules"+query, nil))
			assert.NotContains(t, recorder.Body.String(), "hunter2")
			_ = json.Unmarshal(recorder.Body.Bytes(), &report)
			return recorder.Code, report
		}
		_, report := get("?limit=1")
		for _, varying := range []string{"digest", "since", "ageSeconds"} {
			assert.Contains(t, report, varying)
			delete(report, varying)
		}
		got, _ := json.Marshal(report)
		assert.JSONEq(t, `{"source":"zookeeper /r","version":1,"stale":false,"default":"pass",
			"counts":{"plugins":1,"selectors":1,"rules":2},
			"plugins":[{"name":"shop","enabled":true}],
			"selectors":[{"id":"all","pluginName":"shop","enabled":true,"sort":0,"type":0,"matchMode":0,"continued":true}],
			"rules":[{"id":"tea","pluginName":"shop","selectorId":"all","enabled":true,"sort":0,"matchMode":0,"handle":"drop",
				"conditionDataList":[{"paramType":"field","paramName":"name","operator":"=","paramValue":"tea"}]}]}`, string(got))
		code, _ := get("?limit=-1")
		assert.Equal(t, http.StatusBadRequest, code)

		p.hand(t).set("rule/shop/all-z", "oops")
		require.Eventually(t, func() bool { _, report = get(""); return report["stale"] == true }, patience, tick)
		assert.Contains(t, report["lastError"], "rule/shop/all-z is not a JSON object")
		assert.Len(t, report["rules"], 2)
		require.Len(t, checks, 2)
		for _, check := range checks {
			assert.Equal(t, check.Name == "rules", check.Run(t.Context()) != nil, check.Name)
		}
	}, rules.NewModule(items))
}
