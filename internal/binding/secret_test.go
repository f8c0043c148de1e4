package binding_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upspout/upspout/internal/binding"
)

func TestMaskHidesPasswordsAndNothingElse(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"postgres://app:hunter2@db:5432/x?sslmode=disable": "postgres://app:*****@db:5432/x?sslmode=disable",
		"postgres://app:hun@ter/2#@db/x":                   "postgres://app:*****@db/x",
		"postgres://app:hun ter2@db/x":                     "postgres://app:*****@db/x",
		"redis://:hunter2@db":                              "redis://:*****@db",
		"postgres://db/x?user=app&password=hunter2&a=b":    "postgres://db/x?user=app&password=*****&a=b",
		`host=db password = 'hun \' ter2' user=app`:        "host=db password = ***** user=app",
		"app:hunter2@tcp(db:3306)/x":                       "app:*****@tcp(db:3306)/x",
		"postgres://app@db:5432/x":                         "",
		"ann@example.com, http://host:80/path":             "",
		`password authentication failed for user "app"`:    "",
	} {
		if want == "" {
			want = text
		}
		assert.Equal(t, want, binding.Mask(text))
	}
}

func TestNoSecretReachesKeysOrFaults(t *testing.T) {
	t.Parallel()
	for _, values := range []map[string]string{
		{"app.url": "postgres://app:hunter2@db/x", "app.ratio": "2"},
		{"app.url": "postgres://app:hunter2%zz@db/x"},
		{"app.url": "host=db password=hunter2"},
		{"app.addr": "x://app:hunter2@db"},
		{"app.endpoint": "x://app:hunter2@db"},
		{"app.pin": "hunter2"},
		{"app.replicas.eu.password": "hunter2"},
		{"app.servers": "[{password: hunter2}]"},
		{"app.labels": "api-token=hunter2"},
		{"app.labels": "{api-token: hunter2"},
		{"app.domains": `["a://u:hunter2@h", "b://u:hunter2@h"]`},
		{"app.pasword": "hunter2"},
	} {
		_, binder, err := bind(binding.Map(values))
		assert.NotContains(t, fmt.Sprintf("%v %+v %v", err, binder.Keys(), binding.Map(values)), "hunter2", values)
	}
}

func TestRedactHidesBoundSecretsInAnyText(t *testing.T) {
	t.Parallel()
	_, binder, _ := bind(binding.Map(map[string]string{"app.url": "postgres://app:p%40ss@db/x", "app.replicas.eu.password": "in"}))
	assert.Equal(t, "login ***** or ***** failed", binder.Redact("login p@ss or in failed"))
}
