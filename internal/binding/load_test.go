package binding_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/binding"
)

func directory(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func load(t *testing.T, sources binding.Sources) *binding.Values {
	t.Helper()
	values, err := binding.Load(sources)
	require.NoError(t, err)
	return values
}

func TestFlagsBeatVariablesBeatProfilesBeatTheFile(t *testing.T) {
	t.Parallel()
	dir := directory(t, map[string]string{
		"upspout.yaml":     "a: file\nb: file\nc: file\nd: file\ne: file\nprofile: other\n",
		"upspout-dev.yaml": "b: dev\nc: dev\nd: dev\ne: dev\n",
		"upspout-eu.yaml":  "c: eu\nd: eu\ne: eu\n",
	})
	binder := binding.NewBinder(load(t, binding.Sources{
		Dir:     dir,
		Environ: []string{"UPSPOUT_D=variable", "UPSPOUT_E=variable", "UPSPOUT_PROFILE=dev,eu,no-file", "UPSPOUT_TEST_X=1", "HOME=/"},
		Flags:   map[string]string{"e": "flag"},
	}))
	require.Empty(t, binder.Bind(&struct{ A, B, C, D, E, F, Profile string }{}, ""))
	require.Empty(t, binder.Unknown())
	var got []string
	for _, key := range binder.Keys()[:6] {
		got = append(got, key.Value+" from "+filepath.Base(key.Origin))
	}
	assert.Equal(t, []string{
		"file from upspout.yaml:1", "dev from upspout-dev.yaml:1", "eu from upspout-eu.yaml:1",
		"variable from variable UPSPOUT_D", "flag from flag --e", " from default",
	}, got)
}

func TestYAMLAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	dir := directory(t, map[string]string{"my.yml": `---
app.minAge: 21
app:
  url:
  domains:
    - no
    - "a,b"
    - é😀
  user_ids: []
  backup: {}
  pool.size: 8
  labels: {Team.Name: 010}
  replicas:
    eu: &base {host: e, password: p}
    us: {<<: *base, host: u}
  servers:
    - host: a
`})
	got, _, err := bind(load(t, binding.Sources{Environ: []string{"UPSPOUT_CONFIG=" + filepath.Join(dir, "my.yml"), "UPSPOUT_APP_SERVERS_0_PASSWORD=s"}}))
	require.NoError(t, err)
	assert.Equal(t, settings{
		MinAge: 21, Domains: []string{"no", "a,b", "é😀"}, UserIDs: []int{}, Pool: pool{Size: 8}, Labels: map[string]string{"Team.Name": "010"},
		Replicas: map[string]server{"eu": {"e", "p"}, "us": {"u", "p"}}, Servers: []server{{"a", "s"}},
	}, got)
}

func TestAYAMLListIsNotTakenForText(t *testing.T) {
	t.Parallel()
	_, _, err := bind(load(t, binding.Sources{Dir: directory(t, map[string]string{"upspout.yaml": "app.labels.a: [x, y]"})}))
	assert.ErrorContains(t, err, "is a list or a map, and the key takes one value")
}

func TestUnknownKeysSayWhereTheyWereSet(t *testing.T) {
	t.Parallel()
	dir := directory(t, map[string]string{"upspout.yaml": "app:\n  pool:\n    sise: 1\n"})
	_, _, err := bind(load(t, binding.Sources{Dir: dir, Environ: []string{"UPSPOUT_APP_MIN_AG=1"}, Flags: map[string]string{"app.ulr": "hunter2"}}))
	assert.EqualError(t, err, fmt.Sprintf(`unknown key "app.pool.sise" (%s:3): did you mean app.pool.size?
unknown variable UPSPOUT_APP_MIN_AG: did you mean UPSPOUT_APP_MIN_AGE?
unknown key "app.ulr" (flag --app.ulr): did you mean app.url?`, filepath.Join(dir, "upspout.yaml")))
}

func TestBadFilesAreRefused(t *testing.T) {
	t.Parallel()
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for want, content := range map[string]string{
		"yaml: line 2":                 "a: 1\n b: 2\n",
		`"a" is already set on line 1`: "a: 1\na: 2\n",
		"want keys with values":        "a=1\n",
		"a second document":            "a: 1\n---\na: 2\n",
		"limit of 1 MiB":               strings.Repeat("# padding\n", 110_000),
		"limit of 32 levels":           "a: &a {b: *a}\n",
		"limit of 8 MiB":               laughs,
		"is a reference":               "profile: ${env:STAGE}\n",
		"is a path":                    "profile: ../x\n",
		`a profile's file sets`:        "profile: dev\n",
	} {
		_, err := binding.Load(binding.Sources{Dir: directory(t, map[string]string{"upspout.yaml": content, "upspout-dev.yaml": "profile: eu"})})
		assert.ErrorContains(t, err, want)
	}
	_, err := binding.Load(binding.Sources{File: filepath.Join(t.TempDir(), "named.yaml")})
	assert.ErrorIs(t, err, os.ErrNotExist)
	load(t, binding.Sources{Dir: directory(t, map[string]string{"upspout.yaml": "# nothing yet\n"})})
}

func TestReferencesAreResolvedWhereValuesAreBound(t *testing.T) {
	dir := directory(t, map[string]string{"pin": "1234\n"})
	values := load(t, binding.Sources{Dir: dir, Environ: []string{"UPSPOUT_PW=here", "LIST=ab,cd"}, Flags: map[string]string{
		"app.url":        "postgres://app:${env:UPSPOUT_PW}@db/x",
		"app.pin":        "${file:" + filepath.Join(dir, "pin") + "}",
		"app.domains":    "${env:LIST}",
		"app.labels.raw": "$${env:HOME}",
	}})
	got, binder, err := bind(values)
	require.NoError(t, err)
	assert.Equal(t, []any{"postgres://app:here@db/x", 1234, []string{"ab", "cd"}, "${env:HOME}"}, []any{got.URL, got.Pin, got.Domains, got.Labels["raw"]})
	key, _, _ := binder.Lookup("app.url")
	assert.Equal(t, "postgres://app:${env:UPSPOUT_PW}@db/x", key.Value)

	shipped, err := json.Marshal(values)
	require.NoError(t, err)
	assert.NotContains(t, string(shipped), "ab,cd")
	var restored binding.Values
	require.NoError(t, json.Unmarshal(shipped, &restored))
	t.Setenv("UPSPOUT_PW", "there")
	_, _, err = bind(&restored)
	assert.EqualError(t, err, `app.domains (flag --app.domains): "${env:LIST}" refers to the variable LIST, which is not set`)
	t.Setenv("LIST", "ef")
	got, _, err = bind(&restored)
	require.NoError(t, err)
	assert.Equal(t, "postgres://app:there@db/x", got.URL)

	assert.ErrorContains(t, json.Unmarshal([]byte(`{"version":2}`), &restored), "has format 2")
}

func TestAFileWithTheOtherExtensionIsNotIgnored(t *testing.T) {
	t.Parallel()
	_, err := binding.Load(binding.Sources{Dir: directory(t, map[string]string{"upspout.yml": "a: 1"})})
	assert.ErrorContains(t, err, "upspout.yml would be ignored: rename it to upspout.yaml")
	_, err = binding.Load(binding.Sources{Dir: directory(t, map[string]string{"upspout.yaml": "profile: dev", "upspout-dev.yml": "a: 1"})})
	assert.ErrorContains(t, err, "upspout-dev.yml would be ignored: rename it to upspout-dev.yaml")
}
