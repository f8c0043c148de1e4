package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
)

// A link is one server-side session on one TCP connection, and ends with that connection.
//
// The client library would carry a session over to a new connection. But it never looks a name up again, refuses for
// ever a server that has lost its data, and can miss a change while it restores watches. A leader has to step down on
// any break, and a subtree can be read again, so each connection starts afresh.
type link struct {
	conn    *zk.Conn
	socket  net.Conn
	timeout time.Duration
	alive   context.Context // its cause says why the link ended
	end     context.CancelCauseFunc
	greeted chan struct{}
	// Each request holds this for reading, and close for writing. A request that meets the library's Close can be
	// answered more often than its channel holds, and the library's goroutine then never ends.
	requests sync.RWMutex

	mu        sync.Mutex
	observers map[*observer]struct{}
}

// An observer hears each watch event before any reply that follows it on the wire. It must not block.
type observer func(zk.Event)

// dial opens a link to address, resolving the name now.
func (s *Session) dial(ctx context.Context, address string) (*link, error) {
	config := s.config
	ctx, cancel := context.WithTimeoutCause(ctx, min(config.CallTimeout, config.SessionTimeout),
		fmt.Errorf("%s does not answer", address))
	defer cancel()
	socket, err := s.openSocket(ctx, address)
	if err != nil {
		return nil, err
	}
	l := &link{socket: socket, timeout: config.CallTimeout, greeted: make(chan struct{}), observers: map[*observer]struct{}{}}
	l.alive, l.end = context.WithCancelCause(context.Background())
	only := &onlyConnection{address: address, socket: socket}
	l.conn, _, err = zk.Connect([]string{address}, config.SessionTimeout,
		zk.WithHostProvider(only), zk.WithDialer(only.dial), zk.WithEventCallback(l.hear),
		zk.WithLogger(debugLog{s.log.Sugar()}), zk.WithLogInfo(false))
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	// From here on the caller closes the link, whether or not it came up.
	select {
	case <-l.greeted:
	case <-l.alive.Done():
		return l, context.Cause(l.alive)
	case <-ctx.Done():
		return l, context.Cause(ctx)
	}
	return l, l.do(ctx, func() error {
		if config.Username != "" {
			if err := l.conn.AddAuth("digest", []byte(config.Username+":"+config.Password)); err != nil {
				return err
			}
		}
		// This server may lag behind the one that the last link read from.
		_, err := l.conn.Sync("/")
		return err
	})
}

// openSocket tries a name's addresses in a new order each time, since one may accept connections and serve none.
func (s *Session) openSocket(ctx context.Context, address string) (socket net.Conn, err error) {
	host, port, _ := net.SplitHostPort(address)
	ips, err := s.lookUp(ctx, host)
	for _, i := range rand.Perm(len(ips)) {
		if socket, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(ips[i], port)); err == nil {
			break
		}
	}
	return socket, err
}

func (l *link) hear(event zk.Event) {
	switch {
	case event.Type != zk.EventSession:
		l.mu.Lock()
		defer l.mu.Unlock()
		for o := range l.observers {
			(*o)(event)
		}
	case event.State == zk.StateHasSession:
		close(l.greeted)
	case event.State == zk.StateDisconnected, event.State == zk.StateExpired:
		l.end(fmt.Errorf("lost contact with %s", event.Server))
	}
}

func (l *link) observe(o observer) (stop func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.observers[&o] = struct{}{}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.observers, &o)
	}
}

// close ends the session. While the connection works, the server deletes the session's ephemeral nodes at once.
func (l *link) close() {
	if l.alive.Err() != nil {
		l.socket.Close()
	}
	l.end(errClosed)
	hurry := time.AfterFunc(time.Second, func() { l.socket.Close() }) // which fails the requests that are left
	defer hurry.Stop()
	l.requests.Lock()
	defer l.requests.Unlock()
	l.conn.Close()
	l.socket.Close()
}

// ask makes a request of the library, whose calls take no context. Replies come in order, so one that is overdue ends
// the link. Any failure of the link is a transient error, and leaves the request's outcome unknown.
func ask[T any](ctx context.Context, l *link, request func() (T, error)) (T, error) {
	type reply struct {
		value T
		err   error
	}
	var none T
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	replied := make(chan reply, 1)
	go func() {
		l.requests.RLock()
		defer l.requests.RUnlock()
		if l.alive.Err() == nil {
			value, err := request()
			replied <- reply{value, err}
		}
	}()
	overdue := time.NewTimer(l.timeout)
	defer overdue.Stop()
	select {
	case r := <-replied:
		if !brokeLink(r.err) {
			return r.value, r.err
		}
		l.end(fmt.Errorf("lost contact with %s", l.conn.Server()))
	case <-overdue.C:
		l.end(fmt.Errorf("%s did not reply within %s", l.conn.Server(), l.timeout))
	case <-l.alive.Done():
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	return none, l.lost()
}

// do is [ask] for a request with no result.
func (l *link) do(ctx context.Context, request func() error) error {
	_, err := ask(ctx, l, func() (struct{}, error) { return struct{}{}, request() })
	return err
}

func (l *link) lost() error { return fault.Transient(context.Cause(l.alive)) }

func brokeLink(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || isAny(err, zk.ErrConnectionClosed, zk.ErrNoServer, zk.ErrClosing, zk.ErrSessionExpired, zk.ErrSessionMoved)
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// onlyConnection hands the library one open socket, and then keeps it waiting until it is closed.
type onlyConnection struct {
	address string
	socket  net.Conn
}

func (*onlyConnection) Init([]string) error { return nil }
func (*onlyConnection) Len() int            { return 1 }
func (*onlyConnection) Connected()          {}

func (o *onlyConnection) Next() (server string, wait bool) { return o.address, o.socket == nil }

func (o *onlyConnection) dial(string, string, time.Duration) (net.Conn, error) {
	socket := o.socket
	if socket == nil {
		return nil, net.ErrClosed
	}
	o.socket = nil
	return socket, nil
}

type debugLog struct{ log *zap.SugaredLogger }

func (d debugLog) Printf(format string, args ...any) { d.log.Debugf(format, args...) }
