package jobs_test

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/components/jobs"
	"github.com/upspout/upspout/internal/testenv/dbtest"
	"github.com/upspout/upspout/ops"
	"github.com/upspout/upspout/repository"
)

const (
	hourly      = "0 0 * * * ?"
	everySecond = "* * * * * ?"
)

// withClock returns the URL of a database whose clock a function in the schema public can replace.
func withClock(t *testing.T, address, skew string) string {
	u, err := url.Parse(address)
	require.NoError(t, err)
	query := u.Query()
	query.Set("options", "-c search_path=public,pg_catalog -c example.skew="+skew)
	u.RawQuery = query.Encode()
	return u.String()
}

// day is a cluster whose database's clock stands still, on a day in the future.
type day struct{ *cluster }

func newDay(t *testing.T, p program) day {
	d := day{newCluster(t, repository.Config{URL: withClock(t, onPostgres(t).URL, "0")}, p)}
	d.exec(`CREATE TABLE example_clock AS SELECT timestamptz '2150-01-05 08:59Z' AS at;
		CREATE FUNCTION clock_timestamp() RETURNS timestamptz AS 'SELECT at FROM example_clock' LANGUAGE sql`)
	d.visit("08:59", "08:59", nil)
	return d
}

func (d day) at(clock string) string { return "2150-01-05 " + clock + "Z" }

func (d day) set(clock string) { d.exec("UPDATE example_clock SET at = $1", d.at(clock)) }

// visit runs a node at a time of day, until it has dealt with all fire times up to another.
func (d day) visit(clock, firedUntil string, keys map[string]string) {
	d.set(clock)
	defer d.start(node{keys: keys})()
	d.awaitRow(`SELECT 1 FROM upspout_jobs WHERE fired_until = $1
		AND NOT EXISTS (SELECT FROM upspout_job_runs WHERE finished_at IS NULL)`, d.at(firedUntil))
}

func (d day) fired() (clocks []string) {
	for _, run := range slices.Backward(d.history()) {
		clocks = append(clocks, run.FireTime.Format("15:04"))
	}
	return clocks
}

func TestMissedFiresFollowThePolicy(t *testing.T) {
	t.Parallel()
	for policy, want := range map[jobs.Policy][]string{
		jobs.Skip:   {"09:00"},
		"":          {"09:00", "12:00"},
		jobs.RunAll: {"09:00", "10:00", "11:00", "12:00"},
	} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			d := newDay(t, idle.as(jobs.Config{Cron: hourly, Missed: policy}))
			d.visit("09:00:01", "09:00", nil)
			d.visit("12:30", "12:00", nil)
			require.Equal(t, want, d.fired())
		})
	}
}

func TestAJobFiresInItsOwnZone(t *testing.T) {
	t.Parallel()
	d := newDay(t, idle.as(jobs.Config{Cron: "0 15 * * *", Zone: "Asia/Kolkata"}))
	d.visit("09:30", "09:30", nil)
	require.Equal(t, []string{"09:30"}, d.fired())
}

func TestANewScheduleHasMissedNothing(t *testing.T) {
	t.Parallel()
	d := newDay(t, idle.as(jobs.Config{Cron: "0 0 20 * * ?", Missed: jobs.RunAll}))
	changed := map[string]string{"job.cron": hourly}
	d.visit("12:30", "12:30", changed)
	d.visit("13:00", "13:00", changed)
	require.Equal(t, []string{"13:00"}, d.fired())
}

func TestAPauseOutlivesEveryNodeAndItsFireTimesAreDropped(t *testing.T) {
	t.Parallel()
	d := newDay(t, idle.as(jobs.Config{Cron: hourly, Missed: jobs.RunAll}))
	_, err := d.Pause(t.Context(), "job")
	require.NoError(t, err)
	d.set("11:10")
	expectSuccess(t, d.runOnce(), 1)
	status, err := d.Resume(t.Context(), "job")
	require.NoError(t, err)
	require.Equal(t, time.Date(2150, 1, 5, 12, 0, 0, 0, time.UTC), *status.NextFire)
	d.visit("12:00", "12:00", nil)
	require.Equal(t, []string{"11:10", "12:00"}, d.fired())
}

func TestHealthFailsWhileNoNodeFiresAJob(t *testing.T) {
	t.Parallel()
	d := newDay(t, simple(func(context.Context) error { return errBroken }).as(jobs.Config{Cron: hourly, Attempts: 1}))
	check := d.checks[slices.IndexFunc(d.checks, func(c ops.Check) bool { return c.Name == "jobs" })].Run
	d.set("09:00:30")
	require.NoError(t, check(t.Context()))
	d.set("09:02")
	require.ErrorContains(t, check(t.Context()), `job "job": no node has fired it for 2150-01-05T09:00:00Z`)
	d.visit("09:02", "09:00", nil)
	require.NoError(t, check(t.Context()), "a run that failed is no fault of the node's")
}

// expectOneRunASecond takes runs as history has them.
func expectOneRunASecond(t *testing.T, runs []jobs.Run) {
	t.Helper()
	for i := 1; i < len(runs); i++ {
		require.Equal(t, time.Second, runs[i-1].FireTime.Sub(runs[i].FireTime), "run %d", runs[i].ID)
	}
}

// A node reads no clock but the database's. So here the database tells each another time.
func TestNodesWhoseClocksDisagreeMakeOneRunForEachFireTime(t *testing.T) {
	t.Parallel()
	var fired calls[time.Time]
	job := simple(func(ctx context.Context) error {
		time.Sleep(10 * time.Millisecond)
		return fired.add(ctx, jobs.FiringOf(ctx).Time)
	})
	database := onPostgres(t)
	c := newCluster(t, database, job.as(jobs.Config{Cron: everySecond, Missed: jobs.RunAll, History: 1000}))
	c.exec(`CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz
		AS $$SELECT pg_catalog.clock_timestamp() + current_setting('example.skew')::interval$$ LANGUAGE sql`)
	var stops []func()
	for i := range 3 {
		stops = append(stops, c.start(node{keys: map[string]string{"database.url": withClock(t, database.URL, fmt.Sprintf("%ds", 2*i))}}))
		c.awaitRow("SELECT 1 FROM upspout_jobs")
	}
	await(t, func() bool { return len(fired.all()) >= 20 })
	for _, stop := range stops {
		stop()
	}
	expectOneRunASecond(t, c.history())
	for i, at := range fired.all() {
		require.Equal(t, time.Duration(i)*time.Second, at.Sub(fired.all()[0]))
	}
}

func TestRunsOfAJobNeverOverlap(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		g := newGate()
		var begun atomic.Int32
		job := simple(func(ctx context.Context) error { begun.Add(1); return g.pass(ctx) })
		c := newCluster(t, database, job.as(jobs.Config{Cron: everySecond}))
		c.start(node{})
		c.start(node{})
		<-g.reached
		asked := c.request()
		require.Equal(t, asked, c.request(), "requests share a run that waits")
		time.Sleep(2100 * time.Millisecond) // two fire times pass
		require.EqualValues(t, 1, begun.Load())
		require.Len(t, c.history(), 2)

		g.open()
		await(t, func() bool { return begun.Load() >= 3 })
		runs := c.history()
		slices.Reverse(runs)
		require.Equal(t, []bool{false, true, false}, []bool{runs[0].Manual, runs[1].Manual, runs[2].Manual})
		require.GreaterOrEqual(t, runs[2].FireTime.Sub(runs[0].FireTime), 2*time.Second, "one run for all that were missed")
		require.False(t, runs[1].Started.Before(*runs[0].Finished) || runs[2].Started.Before(*runs[1].Finished))
	})
}

func TestHistoryIsPruned(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		c := newCluster(t, database, idle.as(jobs.Config{History: 2}))
		c.start(node{})
		var runs []jobs.Run
		for range 4 {
			runs = append(runs, c.wait(c.request()))
		}
		require.Equal(t, []jobs.Run{runs[3], runs[2]}, c.history())
		_, err := c.Wait(t.Context(), runs[0])
		require.ErrorContains(t, err, "raise job.history")
	})
}

func TestARequestIsUndoneWithItsTransaction(t *testing.T) {
	t.Parallel()
	dbtest.OnBoth(t, func(t *testing.T, database repository.Config) {
		c := newCluster(t, database, idle.as(jobs.Config{}))
		require.ErrorIs(t, c.db.InTx(t.Context(), func(ctx context.Context) error {
			_, err := c.Start(ctx, "job")
			require.NoError(t, err)
			return errBroken
		}), errBroken)
		require.Empty(t, c.history())
	})
}
