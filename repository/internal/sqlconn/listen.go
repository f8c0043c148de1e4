package sqlconn

import (
	"context"
	"net"
	"time"

	"github.com/lib/pq"
)

// Listen calls heard with the payload of each notification on channel, until ctx ends. It reconnects as needed, and
// calls connected each time that it begins to listen, since it has missed whatever was sent before.
func (p *Postgres) Listen(ctx context.Context, channel string, heard func(payload string), connected func()) {
	if ctx.Err() != nil {
		return
	}
	// Closing the socket is what interrupts the listener while a silent server keeps it waiting.
	unwatch := func() bool { return true }
	dial := dialer(func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: p.config.ConnectTimeout}).DialContext(ctx, network, address)
		if err == nil {
			unwatch()
			unwatch = context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	})
	listener := pq.NewDialListener(dial, p.url, 50*time.Millisecond, 500*time.Millisecond, nil)
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		if listener.Listen(channel) == nil { // it waits for the first connection, or for Close
			connected()
		}
	}()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for notification := range listener.Notify {
		if notification == nil {
			connected()
		} else {
			heard(notification.Extra)
		}
	}
	<-closed
}
