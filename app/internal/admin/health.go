package admin

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/ops"
)

const (
	healthPath = "/healthz"
	readyPath  = "/readyz"

	checkTimeout = 2 * time.Second

	passing = "ok"
	failing = "failing"
)

type health struct {
	Status string   `json:"status"`
	Checks []result `json:"checks"`
}

type result struct {
	Name   string `json:"name"`
	Status string `json:"status"` // passing or failing, a task's condition, or a topology's state
	Error  string `json:"error,omitempty"`
}

// serveHealth fails if anything is known to be wrong. Readiness also fails before the tasks have opened, and from the
// beginning of a stop.
func (s *Server) serveHealth(w http.ResponseWriter, r *http.Request) {
	excluded := r.URL.Query()["exclude"]
	results := append(s.runChecks(r.Context(), excluded), s.taskResults(excluded)...)
	if r.URL.Path == readyPath {
		results = append(results, s.runResult())
	}
	code, report := http.StatusOK, health{passing, results}
	for i := range results {
		if results[i].Status != passing {
			code, report.Status = http.StatusServiceUnavailable, failing
		}
		if !s.guard.trusts(r) { // an error may quote a tuple
			results[i].Error = ""
		}
	}
	writeJSON(w, code, report)
}

func (s *Server) runResult() result {
	ended := 0
	for _, g := range s.program.Graphs {
		switch state := s.state(g); state {
		case monitor.Starting, monitor.Stopping:
			return result{Name: "run", Status: string(state)}
		case monitor.Ended:
			ended++
		}
	}
	if ended == len(s.program.Graphs) {
		return result{Name: "run", Status: string(monitor.Ended)}
	}
	return result{Name: "run", Status: passing}
}

// taskResults names each task in trouble.
func (s *Server) taskResults(excluded []string) []result {
	var results []result
	for _, t := range s.monitor.Tasks() {
		if condition, trouble := monitor.Diagnose(t); condition != "" && !slices.Contains(excluded, string(condition)) {
			results = append(results, result{fmt.Sprintf("%s.%s task %d", t.Topology(), t.Node().Name, t.Index()), string(condition), trouble})
		}
	}
	if len(results) == 0 {
		return []result{{Name: "tasks", Status: passing}}
	}
	return results
}

// runChecks runs the modules' checks side by side. Requests share one that is under way, so neither a flood of them
// nor a check that hangs can pile up work.
func (s *Server) runChecks(ctx context.Context, excluded []string) []result {
	booted, _ := s.services()
	if booted == nil {
		return nil
	}
	var results []result
	var outcomes []<-chan singleflight.Result
	for i, check := range booted.checks {
		if !slices.Contains(excluded, check.Name) {
			results = append(results, result{Name: check.Name, Status: passing})
			outcomes = append(outcomes, s.checking.DoChan(strconv.Itoa(i), func() (any, error) { return nil, s.runCheck(check) }))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout+checkTimeout/4) // a check that heeds its deadline can say more
	defer cancel()
	for i, outcome := range outcomes {
		if err := await(ctx, outcome); err != nil {
			results[i].Status, results[i].Error = failing, s.redact(err.Error())
		}
	}
	return results
}

func (s *Server) runCheck(check ops.Check) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	ctx, cancel := context.WithTimeout(s.ctx, checkTimeout)
	defer cancel()
	return check.Run(ctx)
}

func await(ctx context.Context, outcome <-chan singleflight.Result) error {
	select {
	case done := <-outcome:
		return done.Err
	case <-ctx.Done():
	}
	select {
	case done := <-outcome: // it ended while an earlier one was being waited for
		return done.Err
	default:
		return fmt.Errorf("no answer within %s", checkTimeout)
	}
}
