package rules_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/services/rules"
)

func teaFile(handle string) string {
	return `plugins: [{name: shop}]
selectors: [{id: all, pluginName: shop}]
rules:
  - {id: tea, pluginName: shop, selectorId: all, handle: ` + handle + `, conditionDataList: [{paramName: name, operator: "=", paramValue: tea}]}`
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestAFileIsFollowedThroughBadStates(t *testing.T) {
	t.Parallel()
	p := inFile(t)
	r := p.reader(t)
	writeFile(t, p.config.File, teaFile("good"))
	r.awaitHandle(t, tea, "good")

	for want, text := range map[string]string{
		"lists no plugins":         "",
		"is neither JSON nor YAML": "rules: [",
		"has no handle":            teaFile(`""`),
		"belongs to selector":      strings.Replace(teaFile("drop"), "selectorId: all", "selectorId: al", 1),
	} {
		writeFile(t, p.config.File, text)
		r.awaitStale(t, want)
		assert.Equal(t, "good", r.handle(tea))
	}
	require.NoError(t, os.Remove(p.config.File))
	r.awaitStale(t, "rules.file")
	assert.ErrorIs(t, p.unstarted(t).Start(t.Context()), os.ErrNotExist)

	writeFile(t, p.config.File, teaFile("back"))
	r.awaitHandle(t, tea, "back")
}

func TestALinkIsFollowedAndKept(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and Unix permissions")
	}
	p, dir := inFile(t), t.TempDir()
	point := func(handle string) string {
		target := filepath.Join(dir, handle)
		writeFile(t, target, teaFile(handle))
		require.NoError(t, os.Symlink(target, p.config.File+".next"))
		require.NoError(t, os.Rename(p.config.File+".next", p.config.File))
		return target
	}
	point("one")
	r := p.reader(t)
	target := point("two")
	r.awaitHandle(t, tea, "two")

	require.NoError(t, p.editor(t).Put(t.Context(), only(teaRule("three"))))
	r.awaitHandle(t, tea, "three")
	written, err := os.ReadFile(target)
	require.NoError(t, err)
	assert.Contains(t, string(written), "handle: three")
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestOnlyARefreshOverwritesAFileThatCannotBeRead(t *testing.T) {
	t.Parallel()
	p := inFile(t)
	writeFile(t, p.config.File, "rules: [")
	assert.Error(t, p.editor(t).Put(t.Context(), shop()))
	assert.NoError(t, p.editor(t).Refresh(t.Context(), shop()))
}

func TestOnlyARegularFileWillDo(t *testing.T) {
	t.Parallel()
	p := inFile(t)
	p.config.File = t.TempDir()
	assert.ErrorContains(t, p.unstarted(t).Start(t.Context()), "not a regular file")
	assert.ErrorContains(t, p.editor(t).Refresh(t.Context(), shop()), "not a regular file")
}

func TestParseKeepsValuesAsTheyAreWritten(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"rules: [{conditionDataList: [{paramValue: 007}]}]":                                "007",
		"rules: [{conditionDataList: [{paramValue: 2026-01-01}]}]":                         "2026-01-01",
		"\uFEFF\t" + `{"rules":[{"conditionDataList":[{"paramValue":9007199254740993}]}]}`: "9007199254740993",
		`{"rules":[{"conditionDataList":[{"paramValue":"\ud83c\udf75"}]}]}`:                "🍵",
	} {
		set, err := rules.Parse(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, want, set.Rules[0].Conditions[0].ParamValue)
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"# nothing":                          "lists no plugins",
		"{}":                                 "lists no plugins",
		"[]":                                 "is not a JSON object",
		"rules:\n- hnadle: drop":             "line 2: field hnadle not found",
		`{"rules":[{"hnadle":"drop"}]}`:      `did you mean "handle"?`,
		`{"rules":[{"colour":"red"}]}`:       `unknown field "colour"`,
		`{"rules":{}}`:                       "in rules, which takes a list",
		"rules: []\n---\nrules: []":          "more than one YAML document",
		"\xac\xed\x00\x05":                   "serialized Java object",
		strings.Repeat("[", 100_000):         "depth",
		strings.Repeat(" ", 64<<20) + "more": "over the limit of 64 MiB",
	} {
		_, err := rules.Parse(strings.NewReader(text))
		assert.ErrorIs(t, err, rules.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}
