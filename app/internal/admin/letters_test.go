package admin_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/internal/testenv/cli"
	"github.com/upspout/upspout/topology"
	"github.com/upspout/upspout/topology/topologytest"
)

type letterPage struct {
	Letters []struct {
		deadletter.Letter
		Shortened bool
	}
	Next int64
}

type fate struct {
	ID              int64
	Outcome, Reason string
}

func (p *program) letters(query string) letterPage {
	p.t.Helper()
	return decode[letterPage](p.t, p.get("/api/dead-letters"+query))
}

func (p *program) replay(ids string) []fate {
	p.t.Helper()
	return decode[[]fate](p.t, p.request(http.MethodPost, "/api/dead-letters/replay", `{"ids":[`+ids+`]}`))
}

func storeModule(t *testing.T, letters ...deadletter.Letter) *di.Module {
	store := new(topologytest.MemoryStore)
	require.NoError(t, store.Put(context.Background(), letters))
	return di.NewModule("store", di.Provide(func() deadletter.Store { return store }))
}

func TestLookingForLettersCreatesNoDatabase(t *testing.T) {
	t.Parallel()
	p := serve(t, newShop().Topology)

	assert.JSONEq(t, `{"letters":[]}`, p.get("/api/dead-letters").body)
	assert.NoFileExists(t, p.database)
}

func TestLettersComeInPagesAndOnlyTheProgramsOwn(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 5000)
	p := listen(t, nil, newShop(storeModule(t,
		deadletter.Letter{Topology: "refunds", Component: "refund", Payload: long},
		deadletter.Letter{Topology: "another program's", Component: "price"},
		deadletter.Letter{Topology: "shop", Component: "price"},
		deadletter.Letter{Topology: "refunds", Component: "refund"},
	)).Topology, refunds())
	p.await("/readyz", http.StatusOK)
	ids := func(query string) (ids []int64) {
		for _, l := range p.letters(query).Letters {
			ids = append(ids, l.ID)
		}
		return ids
	}

	assert.Equal(t, []int64{1, 3}, ids("?limit=2"))
	assert.EqualValues(t, 3, p.letters("?limit=2").Next)
	assert.Equal(t, []int64{4}, ids("?limit=2&after=3"))
	assert.Zero(t, p.letters("?limit=3").Next)
	assert.Equal(t, []int64{3}, ids("?component=price"))
	assert.Empty(t, ids("?topology=another+program's"))
	assert.Equal(t, http.StatusNotFound, p.get("/api/dead-letters/2").status)
	assert.Equal(t, http.StatusBadRequest, p.get("/api/dead-letters?limit=501").status)

	first := p.letters("").Letters[0]
	assert.True(t, first.Shortened)
	assert.Less(t, len(first.Payload), len(long))
	assert.Equal(t, long, decode[deadletter.Letter](t, p.get("/api/dead-letters/1")).Payload)
}

func TestAReplayEntersTheRunningTaskThatFailed(t *testing.T) {
	t.Parallel()
	s := newShop()
	p := serve(t, s.Topology)
	words := numbered("bad", 8)
	s.send(words...)
	p.awaitAcks(8)
	only := func(ids string) func() bool {
		return func() bool {
			var listed []int64
			for _, l := range p.letters("").Letters {
				listed = append(listed, l.ID)
			}
			return fmt.Sprint(listed) == ids
		}
	}

	p.replay("1")
	eventually(t, "what fails again is a new letter", only("[2 3 4 5 6 7 8 9]"))

	s.mended.Store(true) // for the task that has seen the word
	p.replay("2,3,4,5,6,7,8,9,9")
	eventually(t, "no letter is left", only("[]"))
	for _, word := range words {
		assert.Equal(t, 1, s.count(word), word)
	}
	assert.EqualValues(t, 4, s.prices.Load(), "no further instance was made")
}

func TestALetterIsSentOnceAndStaysUntilItsAck(t *testing.T) {
	t.Parallel()
	s := newShop()
	p := serve(t, s.Topology)
	s.send("hold it")
	p.awaitAcks(1)
	s.mended.Store(true)

	for range 2 {
		assert.Equal(t, []fate{{ID: 1, Outcome: "pending"}}, p.replay("1"))
	}
	eventually(t, "price holds it", func() bool { return sums(t, p.get("/metrics").body, "upspout_held_tuples")["price"] == 1 })
	assert.Len(t, p.letters("").Letters, 1)

	require.Zero(t, p.stop(), p.output())
	assert.Regexp(t, `"component":"price","tasks":4,"received":2,`, p.output())
	require.NoError(t, cli.Query(p.database, "SELECT id FROM upspout_dead_letters", func(id string) {
		t.Errorf("letter %s was acked in the drain, and is still stored", id)
	}))
}

func TestWhatCannotBeReplayedIsKeptWithTheReason(t *testing.T) {
	t.Parallel()
	p := serve(t, newShop(storeModule(t,
		deadletter.Letter{Topology: "shop", Component: "orders", Payload: "raw"},
		deadletter.Letter{Topology: "shop", Component: "gone", Payload: `"word"`, Replayable: true},
		deadletter.Letter{Topology: "shop", Component: "price", Payload: `42`, Replayable: true},
		deadletter.Letter{Topology: "other", Component: "price", Payload: `"word"`, Replayable: true},
	)).Topology)

	fates := p.replay("1,2,3,4,5")
	for i, reason := range []string{"raw input", `no bolt or sink "gone"`, "no longer fits", "no such letter", "no such letter"} {
		assert.Equal(t, "kept", fates[i].Outcome)
		assert.Contains(t, fates[i].Reason, reason)
	}
	assert.Len(t, p.letters("").Letters, 3)
	for _, body := range []string{"", `{}`, `{"ids":["1"]}`, `{"ids":[` + strings.Repeat("1,", 500) + `1]}`} {
		assert.Equal(t, http.StatusBadRequest, p.request(http.MethodPost, "/api/dead-letters/replay", body).status)
	}
}

func TestATopologyThatHasEndedKeepsItsLetters(t *testing.T) {
	t.Parallel()
	finite := topology.New("finite", storeModule(t, deadletter.Letter{Topology: "finite", Component: "out", Payload: `"word"`, Replayable: true}))
	in := topology.AddSpoutFunc(finite, "in", func(context.Context, *topology.Source[string]) error { return io.EOF })
	topology.AddSinkFunc(finite, "out", func(context.Context, []string) error { return nil }).From(topology.Shuffle(in))
	p := listen(t, nil, finite, newShop().Topology)
	p.await("/api/status", http.StatusOK, `"state":"ended"`)
	p.await("/readyz", http.StatusOK)

	assert.Equal(t, []fate{{1, "kept", "the run ended first"}}, p.replay("1"))
	assert.Len(t, p.letters("").Letters, 1)
}
