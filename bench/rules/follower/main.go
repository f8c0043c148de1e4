// Command follower follows the rules at a ZooKeeper server and root. Each time that they change, it prints the label that
// they give the probe. It ends with its input.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	bench "github.com/upspout/upspout/bench/rules"
	"github.com/upspout/upspout/services/rules"
)

func main() {
	reader, err := bench.Follow(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close()
	reader.Listen(rules.ListenerFunc(func(rules.Event) { fmt.Println(reader.Probe()) }))
	_, _ = io.Copy(io.Discard, os.Stdin)
}
