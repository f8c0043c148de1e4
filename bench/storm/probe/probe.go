// Package probe is how the driver of the Storm benchmarks steers and watches the processes of a topology.
//
// Each process connects to the driver. The driver sends a line with the rate at which the spout is to emit, and the
// process answers with a line of numbers: what it has emitted, had acked, had failed and counted so far, and then the
// nanoseconds from emit to ack of the tuples that it has timed since its last answer. Probe.java is the Java side.
package probe

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const addr = "127.0.0.1:6900"

// Unlimited is the rate of a spout that emits as fast as it can. At first each emits nothing.
const Unlimited = -1

// Probe is the side of a process that runs tasks.
type Probe struct {
	Rate, Emitted, Acked, Counted atomic.Int64

	mu        sync.Mutex
	latencies []time.Duration
}

// Connect returns a probe that answers the driver for as long as that asks.
func Connect() (*Probe, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("only the benchmark's driver can run this: %w", err)
	}
	p := new(Probe)
	go func() {
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			rate, _ := strconv.ParseInt(lines.Text(), 10, 64)
			p.Rate.Store(rate)
			_, _ = conn.Write(p.answer()) // the next read fails too
		}
	}()
	return p, nil
}

// Timed adds a tuple's time from emit to ack.
func (p *Probe) Timed(latency time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latencies = append(p.latencies, latency)
}

func (p *Probe) answer() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := fmt.Appendf(nil, "%d %d 0 %d", p.Emitted.Load(), p.Acked.Load(), p.Counted.Load()) // a Go spout sees no failure
	for _, latency := range p.latencies {
		line = strconv.AppendInt(append(line, ' '), int64(latency), 10)
	}
	p.latencies = p.latencies[:0]
	return append(line, '\n')
}

// Reading is the sum of the probes' answers.
type Reading struct {
	At                              time.Time
	Probes                          int
	Emitted, Acked, Failed, Counted int64
	Latencies                       []time.Duration
}

// RateSince returns the acks a second since an earlier reading.
func (r Reading) RateSince(earlier Reading) float64 {
	return float64(r.Acked-earlier.Acked) / r.At.Sub(earlier.At).Seconds()
}

// Watcher is the driver's side.
type Watcher struct {
	listener net.Listener
	mu       sync.Mutex
	probes   []*bufio.ReadWriter
}

// Watch takes the connections of one topology's probes.
func Watch() (*Watcher, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	w := &Watcher{listener: listener}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			w.mu.Lock()
			w.probes = append(w.probes, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn)))
			w.mu.Unlock()
		}
	}()
	return w, nil
}

// Close takes no more connections.
func (w *Watcher) Close() error { return w.listener.Close() }

// Read sets the spout's rate, and asks every probe. Its time is that of the answer of the spout's process.
func (w *Watcher) Read(rate int64) (Reading, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	sum := Reading{Probes: len(w.probes)}
	for _, probe := range w.probes {
		fmt.Fprintln(probe, rate)
		_ = probe.Flush() // the read fails too
		line, err := probe.ReadString('\n')
		if err != nil {
			return sum, fmt.Errorf("a process of the topology has ended: %w", err)
		}
		totals := []*int64{&sum.Emitted, &sum.Acked, &sum.Failed, &sum.Counted}
		for i, word := range strings.Fields(line) {
			n, err := strconv.ParseInt(word, 10, 64)
			switch {
			case err != nil:
				return sum, err
			case i >= len(totals):
				sum.Latencies = append(sum.Latencies, time.Duration(n))
			default:
				*totals[i] += n
			}
			if i == 0 && n > 0 {
				sum.At = time.Now()
			}
		}
	}
	return sum, nil
}
