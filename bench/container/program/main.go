// Command program has 50 providers, and prints its first tuple.
package main

import (
	"fmt"

	"github.com/upspout/upspout/app"
	"github.com/upspout/upspout/bench/container/wired"
)

func main() {
	app.Main(wired.Topology(wired.Constructors(50), func(built int) { fmt.Println(built) }))
}
