package binding_test

import (
	"errors"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/internal/binding"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type pool struct {
	Size int `validate:"min=1"`
	Idle time.Duration
}

type server struct {
	Host     string `validate:"required"`
	Password string
}

type common struct{ Verbose bool }

type settings struct {
	common
	MinAge   int `help:"the youngest"`
	Ratio    float64
	Small    uint8
	URL      string `validate:"omitempty,url"`
	Endpoint *url.URL
	Mode     string `config:"kind" validate:"omitempty,oneof=fast slow"`
	UserIDs  []int
	Domains  []string `validate:"dive,min=2"`
	Addr     netip.Addr
	Pin      int `config:",secret"`
	Limit    *int
	Pool     pool
	Backup   *pool
	Labels   map[string]string
	Extra    map[string]any
	Replicas map[string]server `validate:"dive"`
	Servers  []server          `validate:"dive"`
	Skipped  string            `config:"-"`
	Callback func()
	Next     *settings
}

func (s settings) Validate() error {
	if s.Ratio < 0 {
		return errors.New("ratio: is below zero")
	}
	if s.Ratio > 1 {
		return errors.New("too much for " + s.URL)
	}
	return nil
}

func defaults() settings { return settings{MinAge: 18, Pool: pool{Size: 4}} }

func bind(values *binding.Values) (settings, *binding.Binder, error) {
	s, binder := defaults(), binding.NewBinder(values)
	faults := binder.Bind(&s, "app")
	return s, binder, errors.Join(append(faults, binder.Unknown()...)...)
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	got, _, err := bind(binding.Map(map[string]string{
		"app.verbose": "yes", "app.min_age": "010", "App.Ratio": ".5", "app.kind": "fast", "app.userIds": "1_000, 2,",
		"app.domains": `["a,b", cd]`, "app.addr": "::1", "app.limit": "0", "app.pool.idle": "90s", "app.endpoint": "http://h/p",
		"app.labels": "a=1,B.c=2", "app.labels.D_e": "3", "app.extra": "{n: 5, on: true, text: 'a: b'}",
		"app.replicas.eu.host": "e", "app.servers": "[{host: a}, {host: b}]", "app.servers.1.password": "p",
	}))
	require.NoError(t, err)
	assert.Equal(t, settings{
		common: common{true}, MinAge: 10, Ratio: .5, Mode: "fast", UserIDs: []int{1000, 2}, Domains: []string{"a,b", "cd"},
		Addr: netip.IPv6Loopback(), Limit: new(0), Pool: pool{4, 90 * time.Second}, Endpoint: &url.URL{Scheme: "http", Host: "h", Path: "/p"},
		Labels: map[string]string{"a": "1", "B.c": "2", "D_e": "3"}, Extra: map[string]any{"n": 5, "on": true, "text": "a: b"},
		Replicas: map[string]server{"eu": {Host: "e"}}, Servers: []server{{Host: "a"}, {"b", "p"}},
	}, got)
}

func TestNoValuesLeaveTheDefaults(t *testing.T) {
	t.Parallel()
	got, _, err := bind(nil)
	require.NoError(t, err)
	assert.Equal(t, defaults(), got)
}

func TestBindingNeverWritesToTheDefaults(t *testing.T) {
	t.Parallel()
	fresh := func() settings {
		return settings{Pool: pool{Size: 1}, Backup: &pool{Size: 1}, Labels: map[string]string{"a": "1"}, Servers: []server{{Host: "a"}}, UserIDs: []int{1}}
	}
	shared := fresh()
	bound := shared
	values := binding.Map(map[string]string{"backup.size": "2", "labels.b": "2", "servers.0.host": "b", "user-ids": "2"})
	require.Empty(t, binding.NewBinder(values).Bind(&bound, ""))
	assert.Equal(t, fresh(), shared)
	assert.Equal(t, map[string]string{"a": "1", "b": "2"}, bound.Labels)
}

func TestBadValuesNameKeyOriginAndCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ key, value, want string }{
		{"app.min-age", "old", `app.min-age (program): "old" is not a whole number`},
		{"app.small", "300", `app.small (program): "300" is out of range`},
		{"app.verbose", "maybe", `app.verbose (program): "maybe" is not true or false`},
		{"app.pool.idle", "5", `app.pool.idle (program): "5" is not a duration with a unit, such as 500ms, 30s or 2h`},
		{"app.pool.size", "0", `app.pool.size (program): "0" must be at least 1`},
		{"app.pool.size", "x", `app.pool.size (program): "x" is not a whole number`},
		{"app.backup.idle", "1s", `app.backup.size (default): "0" must be at least 1`},
		{"app.kind", "medium", `app.kind (program): "medium" must be one of fast, slow`},
		{"app.user-ids", "1,x", `app.user-ids (program): "1,x" has an item 2 that is not a whole number`},
		{"app.domains", "ab,c", `app.domains (program): "ab,c" has an item that must have a length of at least 2`},
		{"app.labels", "a", `app.labels (program): "*****" is not a map, such as a=1,b=2 or {a: 1, b: 2}`},
		{"app.addr", "x", `app.addr (program): "x" is not valid: ParseAddr("x"): unable to parse IP`},
		{"app.replicas.eu.password", "p", "app.replicas.eu.host is required: set it by --app.replicas.eu.host, by UPSPOUT_APP_REPLICAS_EU_HOST or in upspout.yaml"},
		{"app.ratio", "2", "app: too much for "},
		{"app.ratio", "-1", "app.ratio (program): is below zero"},
		{"app.pool", "size:3", `unknown key "app.pool" (program): did you mean app.pool.idle or app.pool.size? In YAML, a space follows each colon`},
		{"app.pin", "12x4", `app.pin (program): "*****" is not a whole number`},
		{"app.min-gae", "1", `unknown key "app.min-gae" (program): did you mean app.min-age?`},
		{"min-age", "1", `unknown key "min-age" (program): did you mean app.min-age?`},
		{"app.pool", "1", `unknown key "app.pool" (program): did you mean app.pool.idle or app.pool.size?`},
		{"app.skipped", "1", `unknown key "app.skipped" (program): the nearest known one is app.kind`},
		{"app.servers", "[{host: a, prot: 1}]", `unknown key "app.servers.0.prot" (program): did you mean app.servers.0.host?`},
	} {
		_, _, err := bind(binding.Map(map[string]string{c.key: c.value}))
		assert.EqualError(t, err, c.want)
	}
}

func TestAMalformedTagIsAFault(t *testing.T) {
	t.Parallel()
	var rule struct {
		A int `validate:"nonsense"`
	}
	var option struct {
		A string `config:",secert"`
	}
	assert.ErrorContains(t, errors.Join(binding.NewBinder(nil).Bind(&rule, "x")...), "nonsense")
	assert.ErrorContains(t, errors.Join(binding.NewBinder(nil).Bind(&option, "x")...), `the tag option "secert"`)
}

func TestKeysDescribeThemselves(t *testing.T) {
	t.Parallel()
	_, binder, err := bind(binding.Map(map[string]string{"app.min-age": "21"}))
	require.NoError(t, err)
	assert.Contains(t, binder.Keys(),
		binding.Key{Name: "app.min-age", Aliases: []string{}, Type: "int", Value: "21", Default: "18", Origin: "program", Help: "the youngest"})
}
