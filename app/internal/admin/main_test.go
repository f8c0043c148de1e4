package admin_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/internal/testenv"
	"github.com/upspout/upspout/topology"
)

const patience = 3 * time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// program is app.Run in the background. It is stopped at the end of the test.
type program struct {
	t        *testing.T
	url      string // of its admin server, with no final slash
	database string
	signal   context.CancelFunc
	ended    chan struct{}
	status   int
	log      testenv.Output
}

func launch(t *testing.T, args []string, topologies ...*topology.Topology) *program {
	p := &program{t: t, database: filepath.Join(t.TempDir(), "test.db"), ended: make(chan struct{})}
	ctx, signal := context.WithCancel(context.Background())
	p.signal = signal
	args = append([]string{"--database.file", p.database, "--boot.timeout", patience.String(), "--engine.max-backoff=20ms"}, args...)
	go func() {
		defer close(p.ended)
		p.status = app.Run(ctx, app.Process{Name: "shop", Args: args, Stderr: &p.log}, topologies...)
	}()
	t.Cleanup(func() { p.stop() })
	return p
}

var announced = regexp.MustCompile(`"url":"(http://[^"]+)/"`)

// listen starts a program with an admin server, which may still be booting.
func listen(t *testing.T, args []string, topologies ...*topology.Topology) *program {
	t.Helper()
	p := launch(t, append([]string{"--admin.addr", "0"}, args...), topologies...)
	eventually(t, "the server listens", func() bool {
		select {
		case <-p.ended:
			t.Fatal(p.output())
		default:
		}
		return announced.MatchString(p.output())
	})
	p.url = announced.FindStringSubmatch(p.output())[1]
	return p
}

// serve also waits until the program is ready.
func serve(t *testing.T, tp *topology.Topology, args ...string) *program {
	t.Helper()
	p := listen(t, args, tp)
	p.await("/readyz", http.StatusOK)
	return p
}

func (p *program) output() string { return p.log.String() }

func (p *program) stop() int {
	p.signal()
	return p.wait()
}

func (p *program) wait() int {
	<-p.ended
	return p.status
}

type response struct {
	status int
	header http.Header
	body   string
}

// request takes headers as "Name: value".
func (p *program) request(method, path, body string, headers ...string) response {
	p.t.Helper()
	r, err := http.NewRequest(method, p.url+path, strings.NewReader(body))
	require.NoError(p.t, err)
	r.Close = true
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	answer, err := new(http.Transport).RoundTrip(r)
	require.NoError(p.t, err, p.output())
	defer answer.Body.Close()
	content, err := io.ReadAll(answer.Body)
	require.NoError(p.t, err)
	return response{answer.StatusCode, answer.Header, string(content)}
}

func (p *program) get(path string, headers ...string) response {
	p.t.Helper()
	return p.request(http.MethodGet, path, "", headers...)
}

// await returns the first body that comes with a status, and holds all of texts.
func (p *program) await(path string, status int, texts ...string) (body string) {
	p.t.Helper()
	eventually(p.t, path+" answers as expected", func() bool {
		r := p.get(path)
		for _, text := range texts {
			if !strings.Contains(r.body, text) {
				return false
			}
		}
		body = r.body
		return r.status == status
	})
	return body
}

func decode[T any](t *testing.T, r response) (value T) {
	t.Helper()
	require.Equal(t, http.StatusOK, r.status, r.body)
	require.NoError(t, json.Unmarshal([]byte(r.body), &value))
	return value
}

func (p *program) topology() monitor.Topology {
	p.t.Helper()
	return decode[struct{ Topologies []monitor.Topology }](p.t, p.get("/api/status")).Topologies[0]
}

func (p *program) awaitAcks(n int64) {
	p.t.Helper()
	eventually(p.t, "all is acked", func() bool { return p.topology().Components[0].Acked == n })
}
