package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/upspout/upspout/cmd/upspout/internal/gofile"
	"github.com/upspout/upspout/cmd/upspout/internal/names"
	"github.com/upspout/upspout/components/jobs/cron"
)

// JobKinds returns the kinds of job.
func JobKinds() []string { return []string{"simple", "distributed", "streaming", "map-reduce"} }

// Job plans a job and its test.
func Job(ctx context.Context, r Request) (*Plan, error) {
	switch {
	case !slices.Contains(JobKinds(), r.Kind):
		return nil, fmt.Errorf("--kind: %q is none of %s", r.Kind, strings.Join(JobKinds(), ", "))
	case r.Kind == "simple" && r.In != "":
		return nil, errors.New("--item: a simple job has no items: choose another --kind")
	case r.Kind != "map-reduce" && r.Out != "":
		return nil, errors.New("--result: only a map-reduce job has results: add --kind map-reduce")
	}
	var config string
	if r.Cron != "" {
		if _, err := cron.Parse(r.Cron, ""); err != nil {
			return nil, flagged("--cron", err)
		}
		config = "Cron: " + strconv.Quote(r.Cron)
	}
	r.In, r.Out = cmp.Or(r.In, "int64"), cmp.Or(r.Out, "int64")
	p, err := newPart(ctx, r, "job", jobsDir, "components/jobs")
	if err != nil {
		return nil, err
	}
	place, err := p.findPlace()
	if err != nil {
		return nil, err
	}
	data := struct {
		*part
		JobKind string
		Log     *injection
	}{p, r.Kind, p.logger()}
	p.arrange()
	if err := p.create(p.Kind, data); err != nil {
		return nil, err
	}
	err = p.addTo(place, nil, func(scope *gofile.Scope, topology, _ string) string {
		return fmt.Sprintf("%s[*%s](%s, %q, %s, %s{%s})", scope.Use("~/components/jobs.Add"+names.Split(r.Kind).Exported()),
			scope.Ref(p.Package, p.Type), topology, p.Name.Lower("-"), scope.Ref(p.Package, p.Constructor), scope.Use("~/components/jobs.Config"), config)
	})
	p.notef("A topology with a job runs until it is stopped. While it does, `go run . jobs run %s` starts the job at once.", p.Name.Lower("-"))
	return &p.Plan, err
}
