package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/upspout/upspout/components/jobs/cron"
)

// Policy says what becomes of fire times that have passed while no node ran, or during an earlier run.
type Policy string

// The policies.
const (
	RunLatest Policy = "latest" // one run, for the last of them
	RunAll    Policy = "all"    // a run for each, in order
	Skip      Policy = "skip"   // no run that would start later than [Config.Grace] after its time
)

// Config describes a job. A zero field has its default, and the keys under the job's id override all but Transactional.
type Config struct {
	Cron        string        `help:"when it fires, in Quartz or five-field Unix cron; without it, only when asked"`
	Zone        string        `help:"the IANA time zone of the cron expression"`
	Group       string        `help:"a name by which jobs are listed, paused and resumed together"`
	Description string        `help:"what the job does"`
	Concurrency int           `help:"how many slices each node executes at once" validate:"min=1,max=10000"`
	Missed      Policy        `help:"what becomes of fire times that were missed" validate:"oneof=latest all skip"`
	Grace       time.Duration `help:"with missed=skip, how late a run may still start" validate:"gt=0"`
	Attempts    int           `help:"calls that end in a plain error or a panic before the run fails" validate:"min=1"`
	Timeout     time.Duration `help:"the deadline of each call of Execute or Reduce; 0 for none" validate:"min=0"`
	History     int           `help:"how many runs are kept" validate:"min=1"`

	// Transactional calls each Execute in the transaction that finishes its slice. What it writes to the database
	// through its context then happens exactly once.
	Transactional bool `config:"-"`
}

func (c Config) withDefaults() Config {
	c.Zone = cmp.Or(c.Zone, "UTC")
	c.Group = cmp.Or(c.Group, "default")
	c.Concurrency = cmp.Or(c.Concurrency, 8)
	c.Missed = cmp.Or(c.Missed, RunLatest)
	c.Grace = cmp.Or(c.Grace, 5*time.Second)
	c.Attempts = cmp.Or(c.Attempts, 3)
	c.History = cmp.Or(c.History, 100)
	return c
}

// Kind is one of the four kinds of job.
type Kind string

// The kinds.
const (
	KindSimple      Kind = "simple"
	KindDistributed Kind = "distributed"
	KindStreaming   Kind = "streaming"
	KindMapReduce   Kind = "map-reduce"
)

// definition is a job as the container binds it.
type definition struct {
	Config
	id, topology string
	kind         Kind
	unfit        error // why its items or results can't be stored
}

// Validate is called by the container.
func (d definition) Validate() error {
	_, err := d.parseSchedule()
	return errors.Join(err, d.unfit)
}

// parseSchedule returns nil for a job that runs only when asked.
func (d definition) parseSchedule() (*cron.Schedule, error) {
	if d.Cron == "" {
		_, err := cron.LoadZone(d.Zone)
		return nil, err
	}
	schedule, err := cron.Parse(d.Cron, d.Zone)
	if err != nil {
		return nil, err
	}
	if _, fires := schedule.Next(time.Time{}); !fires {
		return nil, fmt.Errorf("cron expression %q names no date that exists: for a month's last day, write L", d.Cron)
	}
	return schedule, nil
}

// settings are the keys under "jobs".
type settings struct {
	Lease time.Duration `help:"how long after a node's last sign of life its slices and runs go to others" validate:"min=100ms,max=24h"`
	Poll  time.Duration `help:"how often to look for work that no signal announced" validate:"min=1ms"`
}
