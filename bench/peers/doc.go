// Package peers runs pipeline and wordcount on Benthos and Watermill. They are large, so it needs the build tag peers.
package peers

import "github.com/upspout/upspout/bench/harness"

// Suite compares the local engine with each peer at the best of a sweep of its settings.
var Suite = harness.Suite{
	Name:  "peers",
	About: "pipeline and wordcount against Benthos and Watermill (needs -tags peers)",
	Long:  true,
	Run:   run,
}
