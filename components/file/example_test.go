package file_test

import (
	"context"
	"log"
	"time"

	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/local"
)

type Payment struct {
	ID     int64     `csv:"id"`
	Payer  string    `csv:"payer"`
	Amount float64   `csv:"amount"`
	PaidOn time.Time `csv:"paid_on"`
	Note   string    `csv:"note,optional"`
}

func Example() {
	sample := []byte("Payments in March\n\nID;Payer;Amount;Paid on\n1;Zoë;1.234,50;25.03.2024\n")

	t := topology.New("payments")
	payments := file.AddSpout[Payment](t, "input", file.Default("sample.csv", sample))
	file.AddSink[Payment](t, "output").From(topology.Shuffle(payments))

	keys := map[string]string{"output.path": "-", "output.format": "csv"}
	if err := local.Run(context.Background(), t, local.Config(keys)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,payer,amount,paid_on,note
	// 1,Zoë,1234.5,2024-03-25T00:00:00Z,
}
