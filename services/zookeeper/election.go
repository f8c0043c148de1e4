package zookeeper

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"
	"go.uber.org/zap"

	"github.com/upspout/upspout/fault"
)

var errUnseated = errors.New("the candidate's node was deleted")

// Campaign stands for election among all who campaign at path, and calls lead each time it wins.
//
// The context of lead ends the moment the session loses contact, which is before the servers let anyone else win; or
// when the candidate's node is deleted, or ctx ends. Once lead has returned, the candidate stands again. A process that
// is frozen learns late that it was deposed, so a leader must still fence what it writes.
//
// Campaign outlasts any outage. It gives up its place and returns nil when ctx ends, the result of lead if that returns
// while it still leads, and an error if the servers refuse the candidate.
func (s *Session) Campaign(ctx context.Context, path string, lead func(ctx context.Context) error) error {
	full, err := s.resolve(path)
	if err != nil {
		return err
	}
	c := &candidate{session: s, dir: full, prefix: candidatePrefix + rand.Text() + "-", lead: lead}
	defer c.withdraw(ctx)
	for {
		done, err := c.stand(ctx)
		switch {
		case done:
			return err
		case ctx.Err() != nil:
			return nil
		case !fault.IsTransient(err) && !errors.Is(err, errUnseated):
			return err
		}
	}
}

const candidatePrefix = "candidate-"

// A candidate owns the ephemeral nodes whose names begin with its prefix. So it knows a node as its own even if the reply
// to the create was lost.
type candidate struct {
	session *Session
	dir     string
	prefix  string
	lead    func(context.Context) error
}

// stand joins the queue once, and leads if its turn comes. It is done if lead returned of its own accord.
func (c *candidate) stand(ctx context.Context) (done bool, err error) {
	l, err := c.session.await(ctx)
	if err != nil {
		return false, err
	}
	term, depose := context.WithCancelCause(ctx)
	defer depose(nil)
	defer context.AfterFunc(l.alive, func() { depose(l.lost()) })()

	if err := c.win(term, l, depose); err != nil {
		if errors.Is(err, zk.ErrNoNode) {
			err = errUnseated
		}
		return false, explain("stand for election at", c.dir, err)
	}
	log := c.session.log.With(zap.String("election", c.dir))
	log.Info("elected leader")
	err = c.lead(term)
	if term.Err() == nil {
		return true, err
	}
	if ctx.Err() == nil {
		log.Warn("no longer the leader", zap.Error(context.Cause(term)))
	}
	return false, context.Cause(term)
}

// win creates the candidate's node, and returns nil once that is the first in the queue.
func (c *candidate) win(term context.Context, l *link, depose context.CancelCauseFunc) error {
	if err := l.ensure(term, c.dir, c.session.acl); err != nil {
		return err
	}
	if _, err := c.queue(term, l, ""); err != nil {
		return err
	}
	host, _ := os.Hostname()
	who := fmt.Appendf(nil, "%s pid %d", host, os.Getpid())
	// The create is awaited even if the term ends, lest it land after the candidate has withdrawn.
	node, err := ask(context.WithoutCancel(term), l, func() (string, error) {
		return l.conn.Create(path.Join(c.dir, c.prefix), who, zk.FlagEphemeralSequential, c.session.acl)
	})
	if err != nil {
		return err
	}
	touched, err := l.watchNode(term, node)
	if err != nil {
		return err
	}
	go func() {
		select {
		case <-touched:
			depose(errUnseated)
		case <-term.Done():
		}
	}()
	return c.awaitTurn(term, l, path.Base(node))
}

// awaitTurn watches only the node just ahead, so that a leader's leaving wakes one candidate.
func (c *candidate) awaitTurn(term context.Context, l *link, own string) error {
	for {
		queue, err := c.queue(term, l, own)
		if err != nil {
			return err
		}
		place := slices.Index(queue, own)
		switch place {
		case -1:
			return errUnseated
		case 0:
			return context.Cause(term)
		}
		moved, err := l.watchNode(term, path.Join(c.dir, queue[place-1]))
		if errors.Is(err, zk.ErrNoNode) {
			continue
		}
		if err != nil {
			return err
		}
		select {
		case <-moved:
		case <-term.Done():
		}
	}
}

// queue returns the candidates' nodes in order, having deleted all of this candidate's but keep.
func (c *candidate) queue(ctx context.Context, l *link, keep string) ([]string, error) {
	names, err := l.children(ctx, c.dir)
	if err != nil {
		return nil, err
	}
	var queue []string
	for _, name := range names {
		if strings.HasPrefix(name, c.prefix) && name != keep {
			err := l.do(ctx, func() error { return l.conn.Delete(path.Join(c.dir, name), AnyVersion) })
			if err != nil && !errors.Is(err, zk.ErrNoNode) {
				return nil, err
			}
		} else if strings.HasPrefix(name, candidatePrefix) {
			queue = append(queue, name)
		}
	}
	slices.SortStableFunc(queue, func(a, b string) int { return cmp.Compare(sequence(a), sequence(b)) })
	return queue, nil
}

func sequence(name string) int64 {
	n, _ := strconv.ParseInt(name[strings.LastIndexByte(name, '-')+1:], 10, 64)
	return n
}

// withdraw lets the next candidate lead at once. Without contact, the node goes when its session expires.
func (c *candidate) withdraw(ctx context.Context) {
	if l, _, err := c.session.current(); err == nil {
		_, _ = c.queue(context.WithoutCancel(ctx), l, "")
	}
}

func (l *link) watchNode(ctx context.Context, full string) (<-chan zk.Event, error) {
	return ask(ctx, l, func() (<-chan zk.Event, error) {
		_, _, event, err := l.conn.GetW(full)
		return event, err
	})
}
