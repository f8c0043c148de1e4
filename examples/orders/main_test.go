package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/upspout/upspout/internal/testenv/cli"
	"github.com/upspout/upspout/internal/testenv/kafka"
	"github.com/upspout/upspout/internal/testenv/postgres"
)

func TestMain(m *testing.M) { cli.Main(m, map[string]func(){"orders": main}) }

func TestOrdersEndInTheirTables(t *testing.T) {
	t.Parallel()
	sample, err := os.ReadFile("orders.jsonl")
	require.NoError(t, err)
	const badLine = `{"id":106,"customer_id":1,"lines":[{"item":"salt","quantity":1},{"item":"sugar","quantity":0}]}`
	values := strings.Split(string(sample)+string(sample)+badLine+"\n{}\nnot JSON", "\n")

	for flag, database := range map[string]func(testing.TB) string{
		"--database.file": func(tb testing.TB) string { return filepath.Join(tb.TempDir(), "shop.db") },
		"--database.url":  postgres.URL,
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			broker, database := kafka.Shared(t), database(t)
			topic := broker.Topic(t, 1, nil)
			for _, value := range values {
				topic.Produce(kgo.StringRecord(value))
			}
			program := cli.Start(t, t.TempDir(), "orders", flag, database,
				"--orders.brokers", broker.Addr, "--orders.topic", topic.Name, "--orders.group", topic.Name)
			program.Until(func() bool { return topic.Committed(topic.Name, 0) == int64(len(values)) })
			program.Signal(os.Interrupt)
			program.Exits(0)

			rows := func(query string) (all []string) {
				require.NoError(t, cli.Query(database, query, func(row string) { all = append(all, row) }))
				return all
			}
			assert.Equal(t, []string{"101,1,Harbour Bakery", "102,2,Hillside Garage"}, rows("SELECT * FROM example_orders ORDER BY id"),
				"order 106 is undone with its bad line")
			assert.Equal(t, []string{"101,1,flour,20", "101,2,yeast,2", "102,1,tyre,4"}, rows("SELECT * FROM example_order_lines ORDER BY 1, 2"))
			assert.Equal(t, []string{"103,customer 3 is blocked", "104,customer 9 is unknown", "105,the order has no lines"},
				rows("SELECT * FROM example_order_rejects ORDER BY id"))
			assert.Equal(t, []string{"check", "orders", "store"}, rows("SELECT component FROM upspout_dead_letters ORDER BY 1"))
		})
	}
}
