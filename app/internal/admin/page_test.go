package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/services"
	"github.com/upspout/upspout/services/rules"
	"github.com/upspout/upspout/topology"
)

const markup = `<img src=x onerror=document.title='taken'><script>document.title='taken'</script>`

func TestThePageMarksASlowBoltAndReplaysMarkupAsText(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), newShop()
	p := serve(t, s.Topology, "--engine.queue-size=256")
	b.open(p.url)
	b.sees(".verdict", "Idle")
	assert.Equal(t, 5, b.count(".node"))
	assert.Equal(t, 4, b.count(".edge-label"))
	assert.Zero(t, b.count(".flag"))

	s.slow.Store(true) // with one hot key, so only one of its executors is busy
	s.flood.Store(true)
	b.sees(`.node[data-component="price"] .flag`, "bottleneck")
	b.sees(".verdict", "price is the bottleneck")
	b.sees("tbody tr:first-child", "price")
	s.flood.Store(false)
	s.slow.Store(false)

	word := "bad " + markup
	s.send(word, "?"+markup)
	b.click(`.node[data-component="price"]`)
	b.sees(".drawer .errors", word+" has no price")
	assert.Equal(t, 4, b.count(".drawer tbody tr"))
	b.sees(".drawer .sparkline polyline", "")

	b.click(`nav a[href="#dead-letters"]`)
	b.sees(".payload", `"`+word+`"`)
	b.sees(".payload", "?"+markup)
	assert.Zero(t, b.count("main img, main script"))
	assert.Equal(t, 1, b.count(".letters button"), "raw input can't be replayed")

	s.mended.Store(true)
	b.click(".letters button")
	b.sees(".notice", "1 letter")
	eventually(t, "the letter is gone from the page", func() bool { return b.count(".letters li") == 1 })
	assert.Equal(t, 1, s.count(word))
	assert.Equal(t, "shop · Upspout", evaluate[string](b, "document.title"))

	p.stop()
	b.sees(".offline", "does not answer")
}

type countedJob struct{ runs *atomic.Int64 }

func (j countedJob) Execute(context.Context) error {
	j.runs.Add(1)
	return nil
}

// platform has 50 components: layers of bolts, with edges that cross and that skip a layer, and those of a job.
func platform(runs *atomic.Int64) *topology.Topology {
	s := newShop(services.Module, rules.Module)
	pass := func(context.Context, string, *topology.Emitter[string]) error { return nil }
	streams := []topology.Stream[string]{topology.AddSpoutFunc(s.Topology, "more", s.next)}
	for i := range 38 {
		near, far := streams[max(i-6, 0)], streams[i/3]
		streams = append(streams, topology.AddBoltFunc(s.Topology, fmt.Sprint("step-", i), pass).From(topology.Shuffle(near), topology.All(far)))
	}
	topology.AddBolt[topology.BoltFunc[string, string]](s.Topology, "filter", func(*services.FilterService) topology.BoltFunc[string, string] { return pass }).
		From(topology.Shuffle(streams[0]))
	jobs.AddSimple[countedJob](s.Topology, "tidy", func() countedJob { return countedJob{runs} }, jobs.Config{Cron: "0 0 3 1 1 ? 2099", Description: markup})
	return s.Topology
}

const overlaps = `(() => {
	const boxes = [...document.querySelectorAll('.node')].map((node) => node.getBoundingClientRect());
	return boxes.filter((a) => boxes.some((b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length;
})()`

func TestEachViewOfALargeProgramWorksBehindAToken(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	var runs atomic.Int64
	p := serve(t, platform(&runs), "--admin.token", token, "--rules.file=../../../examples/live-rules/under-21.yaml")
	b.open(strings.Replace(p.url, "//", "//anyone:"+token+"@", 1))

	b.sees(".panel h2", "50 components")
	assert.Equal(t, 50, b.count(".node.tight"))
	assert.Zero(t, evaluate[int](b, overlaps))

	b.click(`nav a[href="#jobs"]`)
	b.sees("td", markup)
	b.sees("td", "2099")
	b.click(`[data-action="run"]`)
	b.sees(".panel:last-of-type .badge", "succeeded")
	assert.Positive(t, runs.Load())
	b.click(`[data-action="pause"]`)
	b.sees(".badge", "paused")
	b.click(`[data-action="resume"]`)
	b.sees(`[data-action="pause"]`, "")

	b.click(`nav a[href="#rules"]`)
	b.sees(".fact", "Version1")
	b.sees("td", "age < 21")

	b.click(`nav a[href="#wiring"]`)
	b.sees(".node", "*services.FilterService")
	assert.Zero(t, evaluate[int](b, overlaps))
	b.click(`.node[title*="filterService"]`)
	b.sees("tr.selected td:last-child", `bolt "filter"`)

	b.click(`nav a[href="#config"]`)
	b.sees("tr", "flag --admin.token")
	assert.NotContains(t, evaluate[string](b, "document.body.textContent"), token)

	background := "getComputedStyle(document.body).backgroundColor"
	before := evaluate[string](b, background)
	b.click("button.theme")
	assert.NotEqual(t, before, evaluate[string](b, background))
}

func TestAnotherSitesPageCanNeitherReadNorReplay(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t), newShop()
	p := serve(t, s.Topology)
	s.send("bad word")
	p.awaitAcks(1)
	s.mended.Store(true)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") }))
	t.Cleanup(other.Close)

	b.open(other.URL)
	assert.Equal(t, "refused", evaluate[string](b, fmt.Sprintf(`fetch(%q).then((r) => r.text(), () => 'refused')`, p.url+"/api/dead-letters")))
	evaluate[bool](b, fmt.Sprintf(`fetch(%q, {method: 'POST', mode: 'no-cors', body: '{"ids":[1]}'}).then(() => true, () => true)`, p.url+"/api/dead-letters/replay"))
	b.open(strings.Replace(p.url, "127.0.0.1", reboundName, 1) + "/api/dead-letters")
	assert.Contains(t, evaluate[string](b, "document.body.textContent"), "does not answer to the name")

	assert.Len(t, p.letters("").Letters, 1)
	assert.Zero(t, s.count("bad word"))
}
