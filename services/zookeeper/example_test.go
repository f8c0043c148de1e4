package zookeeper_test

import (
	"context"
	"fmt"

	"github.com/upspout/upspout/services/zookeeper"
)

var (
	ctx     context.Context
	session *zookeeper.Session
)

func ExampleSession_Campaign() {
	err := session.Campaign(ctx, "/billing/leader", func(term context.Context) error {
		fmt.Println("leading")
		<-term.Done()
		return nil
	})
	if err != nil {
		fmt.Println(err)
	}
}

func ExampleSession_Watch() {
	nodes := map[string]zookeeper.Node{}
	err := session.Watch(ctx, zookeeper.Subtree{Root: "/prices", Depth: 1}, func(update zookeeper.Update) {
		if update.Err != nil {
			fmt.Println("stale:", update.Err)
			return
		}
		update.Apply(nodes)
		fmt.Printf("tea costs %s\n", nodes["tea"].Data)
	})
	if err != nil {
		fmt.Println(err)
	}
}
