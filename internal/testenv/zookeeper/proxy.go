package zookeeper

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy stands between clients and a server, and passes whole ZooKeeper packets until told otherwise.
type Proxy struct {
	Addr string // where clients connect

	target   string
	close    func()
	cut      atomic.Bool
	trap     atomic.Pointer[trap]
	requests atomic.Int64
	received atomic.Int64
}

type trap struct {
	matches func(request []byte) bool
	sprung  chan struct{}
}

// NewProxy starts a proxy to target, for the length of the test.
func NewProxy(tb testing.TB, target string) *Proxy {
	tb.Helper()
	p, err := LaunchProxy(target)
	require.NoError(tb, err)
	tb.Cleanup(p.Close)
	return p
}

// LaunchProxy starts a proxy outside a test. The caller closes it.
func LaunchProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	p := &Proxy{Addr: listener.Addr().String(), target: target, close: func() {
		cancel()
		listener.Close()
		running.Wait()
	}}
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() { p.close() }

// Cut silences the network: packets vanish, and neither side is told.
func (p *Proxy) Cut() { p.cut.Store(true) }

// Heal undoes Cut. A connection that has lost a packet is closed when it next carries one.
func (p *Proxy) Heal() { p.cut.Store(false) }

// LoseReply lets the nth request from now that contains text reach the server, and closes its connection in place of
// passing the reply. The channel is closed once that has happened.
func (p *Proxy) LoseReply(text string, nth int) <-chan struct{} {
	var seen atomic.Int64
	t := &trap{sprung: make(chan struct{}), matches: func(request []byte) bool {
		return bytes.Contains(request, []byte(text)) && seen.Add(1) == int64(nth)
	}}
	p.trap.Store(t)
	return t.sprung
}

// Traffic returns how many requests other than pings clients have sent, and how many bytes they have been sent.
func (p *Proxy) Traffic() (requests, received int64) { return p.requests.Load(), p.received.Load() }

// A packet is its length, and then the number that pairs a request with its reply.
func xid(packet []byte) int32 { return int32(binary.BigEndian.Uint32(packet[4:])) }

const pingXid = -2

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var (
		doomed    atomic.Pointer[trap]
		doomedXid atomic.Int32
		pumps     sync.WaitGroup
	)
	pumps.Go(func() {
		defer hangUp()
		p.pump(client, server, func(request []byte) bool {
			if xid(request) != pingXid {
				p.requests.Add(1)
			}
			if t := p.trap.Load(); t != nil && t.matches(request) {
				doomedXid.Store(xid(request))
				doomed.Store(t)
			}
			return true
		})
	})
	pumps.Go(func() {
		p.pump(server, client, func(reply []byte) bool {
			p.received.Add(int64(len(reply)))
			t := doomed.Load()
			if t == nil || xid(reply) != doomedXid.Load() {
				return true
			}
			close(t.sprung)
			return false
		})
		if !p.cut.Load() {
			hangUp()
		}
	})
	<-ctx.Done()
	client.Close()
	server.Close()
	pumps.Wait()
}

// pump copies packets until either side fails or pass refuses one.
func (p *Proxy) pump(from io.Reader, to io.Writer, pass func(packet []byte) bool) {
	for lost := false; ; {
		var packet bytes.Buffer
		if _, err := io.CopyN(&packet, from, 4); err != nil {
			return
		}
		if n, err := io.CopyN(&packet, from, int64(binary.BigEndian.Uint32(packet.Bytes()))); err != nil || n < 4 {
			return
		}
		if p.cut.Load() {
			lost = true
			continue
		}
		if lost || !pass(packet.Bytes()) {
			return
		}
		if _, err := packet.WriteTo(to); err != nil {
			return
		}
	}
}
