package sqlconn

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// grace is how long a socket stays open for the answer to a cancellation, or for one that is already on its way.
const grace = 500 * time.Millisecond

// socket tells a slow statement from a dead connection. When nothing has moved for the length of its patience, it
// asks whether the server is still at work, and waits on only if so.
type socket struct {
	net.Conn
	patience time.Duration // zero during the handshake, whose deadline the driver sets
	working  func(context.Context) bool
	alive    context.Context // ends with abort or Close
	end      context.CancelFunc
	silent   atomic.Bool
}

func newSocket(conn net.Conn) *socket {
	alive, end := context.WithCancel(context.Background())
	return &socket{Conn: conn, alive: alive, end: end}
}

func (s *socket) Read(p []byte) (int, error) {
	for {
		s.extend(s.patience)
		n, err := s.Conn.Read(p)
		if !s.expired(err) {
			return n, err
		}
		if !s.working(s.alive) {
			break
		}
	}
	s.extend(grace) // the statement may have ended just before the question
	n, err := s.Conn.Read(p)
	if s.expired(err) {
		s.silent.Store(true)
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	for written := 0; ; {
		s.extend(s.patience)
		n, err := s.Conn.Write(p[written:])
		written += n
		if !s.expired(err) {
			return written, err
		}
		if n == 0 && !s.working(s.alive) {
			s.silent.Store(true)
			return written, err
		}
	}
}

// extend moves the deadline of both directions, since a COPY reads nothing for as long as it writes.
func (s *socket) extend(by time.Duration) {
	if s.patience > 0 {
		_ = s.SetDeadline(time.Now().Add(by)) // fails only once closed, which the next read or write reports
	}
}

func (s *socket) expired(err error) bool {
	return s.patience > 0 && errors.Is(err, os.ErrDeadlineExceeded)
}

// abort gives up on the socket, and closes it unless the driver soon does.
func (s *socket) abort() {
	s.end()
	time.AfterFunc(grace, func() { _ = s.Conn.Close() })
}

func (s *socket) Close() error {
	s.end()
	return s.Conn.Close()
}

// dialer adapts a function to lib/pq, which calls only DialContext where there is one.
type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}

func (d dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return d(ctx, network, address)
}
