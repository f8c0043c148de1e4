package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-zookeeper/zk"
	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
)

// ErrNotConfigured is what every call returns on a session that has no servers.
var ErrNotConfigured = errors.New("ZooKeeper is not configured: set zookeeper.servers")

var errClosed = errors.New("the session is closed")

// Session is a program's connection to a ZooKeeper ensemble. It reconnects by itself, for as long as it takes.
// Paths are absolute, and lie under the chroot. An error that is caused by the network is [fault.Transient].
// It is safe for concurrent use.
type Session struct {
	config  Config
	servers []string
	chroot  string
	acl     []zk.ACL
	log     *zap.Logger
	lookUp  func(ctx context.Context, host string) ([]string, error)

	open    context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	link    *link         // the latest; nil before the first
	failure error         // of the last attempt to connect
	linked  chan struct{} // closed when link is replaced
}

// Open returns a session at once, and connects in the background. The caller closes it.
func Open(config Config, log *zap.Logger) (*Session, error) {
	s, err := newSession(config, log)
	if err == nil {
		s.start()
	}
	return s, err
}

func newSession(config Config, log *zap.Logger) (*Session, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	s := &Session{
		config:  config,
		acl:     zk.WorldACL(zk.PermAll),
		log:     log.Named("zookeeper"),
		lookUp:  net.DefaultResolver.LookupHost,
		failure: errors.New("no server has answered yet"),
		linked:  make(chan struct{}),
	}
	s.servers, s.chroot, _ = config.ensemble()
	if config.Username != "" {
		s.acl = zk.AuthACL(zk.PermAll)
	}
	s.open, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

func (s *Session) start() {
	if s.Configured() {
		s.running.Go(s.stayConnected)
	}
}

// Configured reports whether the session has servers. One that has none dials nothing.
func (s *Session) Configured() bool { return len(s.servers) > 0 }

// Close ends the session, and with it all watches and campaigns.
func (s *Session) Close() {
	s.cancel()
	s.running.Wait()
}

// Check returns nil if the session is in contact with a server, or is not configured.
func (s *Session) Check(context.Context) error {
	if !s.Configured() {
		return nil
	}
	_, _, err := s.current()
	return err
}

func (s *Session) stayConnected() {
	pauses := newBackoff()
	warned := false
	for next := rand.N(len(s.servers)); s.open.Err() == nil; next++ {
		address := s.servers[next%len(s.servers)]
		l, err := s.dial(s.open, address)
		if err == nil {
			s.log.Info("connected", zap.String("server", address))
			err, warned = s.use(l), false
			pauses.Reset()
		}
		if l != nil {
			s.running.Go(l.close)
		}
		s.mu.Lock()
		s.failure = err
		s.mu.Unlock()
		if !warned && s.open.Err() == nil {
			s.log.Warn("not connected; trying until a server answers", zap.Error(err))
			warned = true
		}
		sleep(s.open, pauses.NextBackOff())
	}
}

// use offers l to callers until it or the session ends.
func (s *Session) use(l *link) error {
	s.mu.Lock()
	s.link = l
	s.failure = errors.New("lost contact")
	close(s.linked)
	s.linked = make(chan struct{})
	s.mu.Unlock()
	select {
	case <-l.alive.Done():
		return context.Cause(l.alive)
	case <-s.open.Done():
		return errClosed
	}
}

// current returns the live link, or else why there is none and a channel that is closed when there may be one.
func (s *Session) current() (*link, <-chan struct{}, error) {
	switch {
	case !s.Configured():
		return nil, nil, ErrNotConfigured
	case s.open.Err() != nil:
		return nil, nil, fmt.Errorf("zookeeper: %w", errClosed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil && s.link.alive.Err() == nil {
		return s.link, nil, nil
	}
	return nil, s.linked, fault.Transient(fmt.Errorf("zookeeper: not connected to %s (zookeeper.servers): %w",
		strings.Join(s.servers, ","), s.failure))
}

// await waits for a live link, for as long as a call may.
func (s *Session) await(ctx context.Context) (*link, error) {
	overdue := time.NewTimer(s.config.CallTimeout)
	defer overdue.Stop()
	for {
		l, linked, err := s.current()
		if linked == nil {
			return l, err
		}
		select {
		case <-linked:
		case <-s.open.Done():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-overdue.C:
			l, _, err = s.current()
			return l, err
		}
	}
}

func newBackoff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: 20 * time.Millisecond, MaxInterval: 500 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.5,
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
