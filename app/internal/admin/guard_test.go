package admin_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upspout/upspout/di"
)

const token = "0123456789abcdef"

var readable = []string{
	"/", "/assets/main.js", "/metrics", "/api/status", "/api/history", "/api/topologies/shop/components/price", "/api/wiring",
	"/api/config", "/api/dead-letters", "/debug/pprof/", "/debug/pprof/cmdline",
}

func TestOnlyKnownNamesAreAnswered(t *testing.T) {
	t.Parallel()
	p := serve(t, newShop().Topology, "--admin.hosts=shop.example")

	for _, host := range []string{"localhost:8080", "LOCALHOST", "127.0.0.1:1", "[::1]:8080", "shop.example", "shop.example.:80"} {
		assert.Equal(t, http.StatusOK, p.get("/api/status", "Host: "+host).status, host)
	}
	for _, host := range []string{"rebound.example", "localhost.rebound.example:80", "127.0.0.1.rebound.example", "my.shop.example"} {
		for _, path := range append(readable, "/healthz") {
			r := p.get(path, "Host: "+host, "Origin: http://"+host, "Sec-Fetch-Site: same-origin", "Authorization: Bearer ")
			assert.Equal(t, http.StatusForbidden, r.status, host+path)
			assert.Contains(t, r.body, "admin.hosts")
		}
	}
}

func TestOtherOriginsNeitherReadNorWrite(t *testing.T) {
	t.Parallel()
	p := serve(t, newShop().Topology)
	replay := func(header string) int {
		return p.request(http.MethodPost, "/api/dead-letters/replay", `{"ids":[1]}`, header).status
	}

	for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://other.example", "Origin: http://127.0.0.1:1", "Origin: null"} {
		assert.Equal(t, http.StatusForbidden, replay(header), header)
		for _, path := range append(readable, "/healthz") {
			assert.Equal(t, http.StatusForbidden, p.get(path, header).status, header+path)
		}
	}
	assert.Equal(t, http.StatusOK, replay("Origin: "+p.url))
	assert.Equal(t, http.StatusOK, replay("Sec-Fetch-Site: same-origin"))

	link := p.get("/", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document")
	assert.Equal(t, http.StatusOK, link.status, "a link to the page works")
	assert.Contains(t, link.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	assert.Contains(t, link.header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
}

func TestATokenGuardsAllButHealth(t *testing.T) {
	t.Parallel()
	s := newShop()
	p := serve(t, s.Topology, "--admin.token", token)
	bearer, basic := "Authorization: Bearer "+token, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("anyone:"+token))

	for _, path := range readable {
		assert.Equal(t, http.StatusUnauthorized, p.get(path).status, path)
		assert.Equal(t, http.StatusUnauthorized, p.get(path, bearer+"0").status, path)
		assert.Equal(t, http.StatusOK, p.get(path, bearer).status, path)
		assert.Equal(t, http.StatusOK, p.get(path, basic).status, path)
	}
	assert.Equal(t, http.StatusUnauthorized, p.request(http.MethodPost, "/api/dead-letters/replay", `{"ids":[1]}`).status)
	assert.Equal(t, http.StatusUnauthorized, p.get("/healthz/../api/config").status)
	assert.Equal(t, http.StatusOK, p.get("/metrics", bearer, "Host: shop.example").status, "a scraper may use any name")
	assert.Empty(t, p.get("/", "Host: rebound.example").header.Get("WWW-Authenticate"), "no other site gets to ask for the token")

	s.down.Store(true)
	defer s.down.Store(false)
	s.send("word")
	assert.NotContains(t, p.await("/healthz", unwell, `"name":"shop.store task 0"`), "the store is down")
	assert.Contains(t, p.get("/healthz", bearer).body, "the store is down")
}

func TestNoAnswerHoldsASecret(t *testing.T) {
	t.Parallel()
	type billing struct{ Password, URL string }
	s := newShop(di.NewModule("billing", di.Config("billing", billing{})))
	p := serve(t, s.Topology, "--admin.token="+token, "--billing.password", "overridden", "--billing.password", "swordfish",
		"--billing.url=https://app:hunter2@billing.example")
	bearer := "Authorization: Bearer " + token

	for _, path := range readable {
		assert.NotRegexp(t, "swordfish|hunter2|overridden|"+token, p.get(path, bearer).body, path)
	}
	s.send("bad swordfish")
	eventually(t, "its error is shown, masked", func() bool {
		return strings.Contains(p.get("/api/topologies/shop/components/price", bearer).body, "bad ***** has no price")
	})
	assert.Contains(t, p.get("/api/config", bearer).body, `"value":"https://app:*****@billing.example"`)
	assert.Contains(t, p.get("/debug/pprof/cmdline", bearer).body, "--billing.password\x00*****\x00--billing.url=*****")
}
