package binding_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/internal/binding"
)

// skipFiles keeps the fuzzer from reading the machine's files. YAML's escapes could spell such a reference too.
func skipFiles(t *testing.T, texts ...string) {
	for _, text := range texts {
		if strings.Contains(text, "file") || strings.Contains(text, "$") && strings.Contains(text, `\`) ||
			strings.Contains(text, `\x`) || strings.Contains(text, `\u`) || strings.Contains(text, `\U`) {
			t.Skip()
		}
	}
}

// outcome is all that a program can see of a binding.
func outcome(t *testing.T, values *binding.Values) string {
	got, binder, err := bind(values)
	require.NotContains(t, fmt.Sprint(err), "panicked")
	shown, _ := json.Marshal(got.Extra) // NaN and the like have no JSON, and are the same on both sides
	return fmt.Sprint(err, binder.Keys(), got.MinAge, got.Pool, got.Domains, got.Labels, got.Servers, got.Replicas, string(shown))
}

// FuzzSources binds a file, a flag and a variable, here and after the trip to a worker.
func FuzzSources(f *testing.F) {
	f.Add("app:\n  min-age: 21\n  pool: {size: 2, idle: 1h30m}\n  domains: [ab, \"c,d\"]\n", "app.minAge", "1_000")
	f.Add("app.replicas:\n  eu: &base {host: e}\n  us: {<<: *base, password: p}\n", "app.servers", "[{host: a}, {host: b}]")
	f.Add("app: {labels: {A.b: 010}, extra: {n: [1, {a: b}]}, backup: {}}\n---\n", "app.labels", "a=1,b=$${env:HOME}")
	f.Add("app.servers:\n- host: a\n", "app.url", "postgres://app:${env:FUZZ_WORD}@db/x?password=p")
	f.Add("profile: [a, b]\n", "APP.USER_IDS", "[1, 2]")
	f.Add("", "app.extra", "{a: .nan, b: ~, c: !!binary aGk=}")
	f.Setenv("FUZZ_WORD", "hello")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, file, key, value string) {
		skipFiles(t, file, key, value)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "upspout.yaml"), []byte(file), 0o600))
		environ := append(os.Environ(), binding.EnvName("app."+key)+"="+value)
		values, err := binding.Load(binding.Sources{Dir: dir, Flags: map[string]string{key: value}, Environ: environ})
		if err != nil {
			return
		}
		here := outcome(t, values)
		require.Equal(t, here, outcome(t, values), "binding changes nothing, and depends on no map's order")
		outcome(t, values.ForElsewhere())

		if utf8.ValidString(key) && utf8.ValidString(value) && !strings.Contains(file+value, "UPSPOUT") {
			shipped, err := json.Marshal(values)
			require.NoError(t, err)
			var restored binding.Values
			require.NoError(t, json.Unmarshal(shipped, &restored))
			require.Equal(t, here, outcome(t, &restored))
		}
	})
}

// FuzzValues checks what text becomes in each kind of field, and that a secret is never shown.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{"", "1_000", " -12 ", "1h2m3.5s", "1e3", "NaN", "-inf", "a,b", `["a,b", c]`, "$${env:X}", "${env:", "x://u:p@h", "{a: 1}", "a=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		skipFiles(t, text)
		if !strings.Contains(text, "${") {
			verbatim, err := bindOne[string](text)
			require.NoError(t, err)
			require.Equal(t, text, verbatim)
			if got, err := bindOne[time.Duration](text); err == nil {
				again, err := bindOne[time.Duration](got.String())
				require.NoError(t, err)
				require.Equal(t, got, again)
			}
			if got, err := bindOne[int8](text); err == nil {
				want, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
				require.NoError(t, err)
				require.EqualValues(t, want, got)
			}
			if got, err := bindOne[float64](text); err == nil {
				require.Zero(t, got*0, "%v would pass or fail any limit", got)
			}
		}

		for _, key := range []string{"text", "number", "duration", "list", "map.a"} {
			requireHidden(t, key, text+canary)
			requireHidden(t, key, canary+text)
		}
	})
}

func bindOne[T any](text string) (T, error) {
	var target struct{ Value T }
	faults := binding.NewBinder(binding.Map(map[string]string{"value": text})).Bind(&target, "")
	return target.Value, errors.Join(faults...)
}

const canary = "hunter2hunter2"

func requireHidden(t *testing.T, key, secret string) {
	var target struct {
		Vault struct {
			Text     string
			Number   int
			Duration time.Duration
			List     []int
			Map      map[string]bool
		} `config:",secret"`
	}
	binder := binding.NewBinder(binding.Map(map[string]string{"vault." + key: secret}))
	faults := binder.Bind(&target, "")
	require.NotContains(t, fmt.Sprint(faults, binder.Unknown(), binder.Keys()), canary)
	if len(faults) == 0 && key == "text" {
		require.NotContains(t, binder.Redact(fmt.Sprintf("refused %s, or %[1]q", target.Vault.Text)), canary)
	}
}
