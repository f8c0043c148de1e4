package local_test

import (
	"context"
	"fmt"
	"log"

	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

func ExampleCluster() {
	ctx, t := context.Background(), topology.New("clicks")
	addCounter(t, 3, true)

	cluster, err := local.NewCluster()
	if err != nil {
		log.Fatal(err)
	}
	if err := cluster.Submit(ctx, t); err != nil {
		log.Fatal(err)
	}
	for _, status := range cluster.List() {
		fmt.Println(status.Name, status.State)
	}
	if err := cluster.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: clicks active
}
