package rules

import (
	"bytes"
	"path"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var fuzzShapes = shapes{{plugin: "p", names: []string{"text", "number", "time"}, kinds: []kind{textKind, numberKind, timeKind}}}

func FuzzAFileSurvivesRewriting(f *testing.F) {
	f.Add([]byte("plugins: [{name: p}]\nrules: [{id: 1, pluginName: p, selectorId: s, handle: 'a: b'}]"))
	f.Add([]byte(`{"selectors":[{"id":1,"pluginName":"p","conditionList":[{"paramName":"text","operator":"<","paramValue":1.50}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		want, err := content{data: data}.tree(false)
		if err != nil {
			return
		}
		set, err := want.set()
		require.NoError(t, err)
		for _, asJSON := range []bool{false, true} {
			text, err := set.format(asJSON)
			require.NoError(t, err)
			got, err := content{data: text}.tree(false)
			require.NoError(t, err, "%s", text)
			assert.Equal(t, want, got)
		}
	})
}

func FuzzANodeIsRefusedOrNamedByItsPath(f *testing.F) {
	f.Add("s-r", []byte(`{"handle":"drop","conditionDataList":[{"paramName":"number","operator":"in","paramValue":"1,2"}]}`))
	f.Add("a-b-c", []byte(`{"id":"c","handle":1,"later":[{}]}`))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if name == "" || strings.Contains(name, "/") {
			return
		}
		compileEntry("plugin/"+name, data, fuzzShapes)
		compileEntry("selector/p/"+name, data, fuzzShapes)
		if e := compileEntry("rule/p/"+name, data, fuzzShapes); e.err == nil {
			assert.Equal(t, e.Path, e.Rule.path())
			assert.True(t, bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")))
		}
	})
}

func FuzzACompiledConditionCanJudgeItsField(f *testing.F) {
	f.Add(uint8(0), "pathPattern", `/a/{b:\d+}/**`, "/a/1")
	f.Add(uint8(1), "regex", `1.*`, "12")
	f.Add(uint8(2), "in", `2026-01-01,2026-01-02 03:04:05`, "")
	f.Fuzz(func(t *testing.T, field uint8, operator, operand, value string) {
		sh := &fuzzShapes[0]
		test, err := compileCondition(Condition{fieldParam, sh.names[field%3], operator, operand}, sh)
		switch {
		case err != nil:
			assert.Less(t, len(err.Error()), 1000)
		case sh.kinds[test.field] == textKind:
			test.text(value)
		default:
			n, _ := parseNumber(value)
			test.number(n)
		}
	})
}

func FuzzNumbersAgreeWithStrconv(f *testing.F) {
	for _, seed := range []string{"0", "-9223372036854775808", "9223372036854775808", "+.5", "1.e-7", "0x10", "1_0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, ok := parseNumber(text)
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) <= 100 {
			assert.Equal(t, number{whole: whole}, n)
		} else if ok {
			want, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			require.NoError(t, err)
			assert.Equal(t, want, float64(n.whole)+n.other)
		}
	})
}

func FuzzSimpleAntPatternsAgreeWithPathMatch(f *testing.F) {
	f.Add("/a/*.g?", "/a/b.go")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		compiled, err := compileAnt(pattern)
		if err != nil || strings.ContainsAny(pattern, `[\{`) || strings.Contains(pattern, "**") ||
			utf8.RuneCountInString(text) != len(text) || !utf8.ValidString(text) {
			return
		}
		want, err := path.Match(pattern, text)
		require.NoError(t, err)
		assert.Equal(t, want, compiled.MatchString(text))
	})
}
