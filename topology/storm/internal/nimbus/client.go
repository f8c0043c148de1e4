package nimbus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/cenkalti/backoff/v5"
)

const (
	defaultPort    = "6627"
	connectTimeout = 10 * time.Second
	greetTimeout   = 30 * time.Second // for the first call, after which the next seed is tried
	callTimeout    = 5 * time.Minute  // a submit waits until other Nimbuses have copied the topology
	electionWait   = 20 * time.Second
	maxReply       = 64 << 20
)

var errNoLeader = errors.New("it knows of no leader")

// Client is a connection to the leading Nimbus. It makes one call at a time.
type Client struct {
	addr   string
	conn   net.Conn
	thrift *thrift.TStandardClient
}

// Dial asks the seeds, each HOST or HOST:PORT, in turn for the leader, and connects to it. A nil secure means plain TCP.
func Dial(ctx context.Context, seeds []string, secure *tls.Config) (*Client, error) {
	if len(seeds) == 0 {
		return nil, errors.New("no address of Nimbus is given")
	}
	return backoff.Retry(ctx, func() (*Client, error) {
		var faults []error
		for _, seed := range seeds {
			if _, _, err := net.SplitHostPort(seed); err != nil {
				seed = net.JoinHostPort(strings.Trim(seed, "[]"), defaultPort)
			}
			client, err := dialLeader(ctx, seed, secure)
			if err == nil {
				return client, nil
			}
			faults = append(faults, fmt.Errorf("nimbus at %s: %w", seed, err))
		}
		err := errors.Join(faults...)
		if !errors.Is(err, errNoLeader) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithMaxElapsedTime(electionWait))
}

func dialLeader(ctx context.Context, seed string, secure *tls.Config) (*Client, error) {
	asked, err := connect(ctx, seed, secure)
	if err != nil {
		return nil, err
	}
	addr, err := asked.leader(ctx, secure != nil)
	if err != nil {
		_ = asked.Close()
		return nil, err
	}
	if addr == seed {
		return asked, nil
	}
	leader, err := connect(ctx, addr, secure)
	if err != nil {
		// Behind a tunnel, the leader's own name for itself leads nowhere. A seed that does not lead refuses changes.
		return asked, nil //nolint:nilerr // the seed is the fallback
	}
	_ = asked.Close()
	return leader, nil
}

func connect(ctx context.Context, addr string, secure *tls.Config) (*Client, error) {
	dialer := &net.Dialer{Timeout: connectTimeout}
	dial := dialer.DialContext
	if secure != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext
	}
	conn, err := dial(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	limits := &thrift.TConfiguration{MaxFrameSize: maxReply, MaxMessageSize: maxReply}
	var transport thrift.TTransport = thrift.NewStreamTransportRW(conn)
	if secure == nil { // Nimbus frames its plain port only
		transport = thrift.NewTFramedTransportConf(transport, limits)
	}
	protocol := thrift.NewTBinaryProtocolConf(transport, limits)
	return &Client{addr: addr, conn: conn, thrift: thrift.NewTStandardClient(protocol, protocol)}, nil
}

func (c *Client) leader(ctx context.Context, secure bool) (string, error) {
	type summary struct {
		Host    string `thrift:"1"`
		Port    int32  `thrift:"2"`
		TLSPort int32  `thrift:"6"`
	}
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	leader, err := call[summary](ctx, c, "getLeader", &struct{}{}, ErrDenied)
	switch {
	case errors.Is(err, ErrDenied):
		return "", err
	case err != nil && !errors.Is(err, errInternal):
		return "", fmt.Errorf("%w: is this Nimbus's Thrift port, and do both sides agree on TLS and its certificates?", err)
	case leader.Host == "":
		return "", errNoLeader
	case secure:
		leader.Port = leader.TLSPort
	}
	return net.JoinHostPort(leader.Host, strconv.Itoa(int(leader.Port))), nil
}

// Addr returns the address of the Nimbus that the client talks to.
func (c *Client) Addr() string { return c.addr }

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close() }

// The ways in which Nimbus refuses a call.
var (
	ErrNotAlive     = errors.New("no such topology")
	ErrAlreadyAlive = errors.New("the name is taken")
	ErrInvalid      = errors.New("nimbus refused it")
	ErrDenied       = errors.New("nimbus denied access")

	errInternal = errors.New("nimbus failed, and only its own log says why")
)

type exception struct {
	Message string `thrift:"1"`
}

type reply[T any] struct {
	Value  T          `thrift:"0"`
	First  *exception `thrift:"1"`
	Second *exception `thrift:"2"`
	Third  *exception `thrift:"3"`
}

// call makes one call. Throws says what the method's exceptions mean, in the order of their declaration.
func call[T any](ctx context.Context, c *Client, method string, args any, throws ...error) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = c.conn.Close() })()
	var result reply[T]
	if _, err := c.thrift.Call(ctx, method, message{args}, message{&result}); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		} else if kind, ok := errors.AsType[thrift.TException](err); ok && kind.TExceptionType() == thrift.TExceptionTypeApplication {
			err = errInternal
		}
		return result.Value, fmt.Errorf("%s: %w", method, err)
	}
	for i, thrown := range []*exception{result.First, result.Second, result.Third}[:len(throws)] {
		if thrown != nil {
			return result.Value, fmt.Errorf("%w: %s", throws[i], thrown.Message)
		}
	}
	return result.Value, nil
}

// do calls a method that returns nothing.
func do(ctx context.Context, c *Client, method string, args any, throws ...error) error {
	_, err := call[struct{}](ctx, c, method, args, throws...)
	return err
}

// oneString is the arguments of a method that takes a name, an id or a location.
type oneString struct {
	Value string `thrift:"1"`
}
