package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// policy lets the page load its own files and call its own API. Trusted types with no policy make the browser refuse
// any text that a script would turn into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const maxBody = 1 << 20

// guard decides who may ask.
type guard struct {
	token   string
	hosts   []string
	origins http.CrossOriginProtection
}

func newGuard(config Config, host string) *guard {
	g := &guard{token: config.Token, hosts: append([]string{"localhost", host}, config.Hosts...)}
	if name, err := os.Hostname(); err == nil && !isLoopback(host) {
		g.hosts = append(g.hosts, name)
	}
	return g
}

func (g *guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !g.knows(r.Host) && !g.hasToken(r):
			writeError(w, refuse(http.StatusForbidden, "this server does not answer to the name %.100q: use its IP address, or add the name to admin.hosts", r.Host))
		case g.isForeign(r):
			writeError(w, refuse(http.StatusForbidden, "a page from another origin may not use this server"))
		case !g.trusts(r) && !isProbe(r):
			header.Set("WWW-Authenticate", `Basic realm="Upspout: any name, with admin.token as the password", charset="UTF-8"`)
			writeError(w, refuse(http.StatusUnauthorized, "send admin.token as a bearer token, or as the password of any user"))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxBody)
			next.ServeHTTP(w, r)
		}
	})
}

// knows refuses a name that another site may have pointed at this machine, which would make that site's pages of the
// same origin as this server's. An IP address can't be rebound.
func (g *guard) knows(hostAndPort string) bool {
	host := strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), ".")
	_, err := netip.ParseAddr(host)
	return err == nil || hostAndPort == "" || slices.ContainsFunc(g.hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

// isForeign holds reads to the rule that net/http has for writes. A link to the page is the one exception.
func (g *guard) isForeign(r *http.Request) bool {
	if r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	write := *r
	write.Method = http.MethodPost
	return g.origins.Check(&write) != nil
}

// trusts reports whether a request may see everything.
func (g *guard) trusts(r *http.Request) bool { return g.token == "" || g.hasToken(r) }

func (g *guard) hasToken(r *http.Request) bool {
	_, given, ok := r.BasicAuth()
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given, ok = bearer, true
	}
	have, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(g.token))
	return ok && g.token != "" && subtle.ConstantTimeCompare(have[:], want[:]) == 1
}

func isProbe(r *http.Request) bool {
	path := r.URL.EscapedPath()
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && (path == healthPath || path == readyPath)
}
