// Package election has ZooKeeper choose the one node that fires a topology's jobs. It is a package of its own so that
// other programs with jobs don't link the ZooKeeper client.
package election

import (
	"context"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/services/zookeeper"
)

// root is the parent of the elections' nodes, within zookeeper.chroot.
const root = "/upspout/jobs/"

// Module provides the [jobs.Elector]. Without zookeeper.servers, every node leads.
var Module = di.NewModule("election",
	di.Import(zookeeper.Module),
	di.Provide(func(session *zookeeper.Session) jobs.Elector { return elector{session} }),
)

type elector struct{ session *zookeeper.Session }

func (e elector) Campaign(ctx context.Context, name string, lead func(context.Context) error) error {
	if !e.session.Configured() {
		return lead(ctx)
	}
	return e.session.Campaign(ctx, root+name, lead)
}
