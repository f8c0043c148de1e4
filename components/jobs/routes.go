package jobs

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/upspout/upspout/di"
	"github.com/upspout/upspout/ops"
)

const (
	defaultHistory = 20
	maxHistory     = 1000 // in one answer
)

// route provides a handler that answers with JSON.
func route[T any](pattern string, serve func(*Control, *http.Request) (T, error)) di.Option {
	return di.Provide(func(c *Control) ops.Route {
		return ops.Route{Pattern: pattern, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			value, err := serve(c, r)
			if err != nil {
				w.WriteHeader(statusOf(err))
				_ = json.NewEncoder(w).Encode(map[string]string{"error": errorText(err)})
				return
			}
			_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
		})}
	}, di.Member(0))
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, ErrUnknownJob):
		return http.StatusNotFound
	case errors.As(err, new(ops.UsageError)):
		return http.StatusBadRequest
	}
	return http.StatusServiceUnavailable
}

func serveList(c *Control, r *http.Request) ([]Status, error) { return c.List(r.Context()) }

func serveHistory(c *Control, r *http.Request) ([]Run, error) {
	limit := defaultHistory
	if text := r.URL.Query().Get("limit"); text != "" {
		var err error
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 || limit > maxHistory {
			return nil, ops.UsageError{Err: fmt.Errorf("limit must be from 1 to %d", maxHistory)}
		}
	}
	return c.History(r.Context(), r.PathValue("id"), limit)
}

func servePause(c *Control, r *http.Request) (Status, error) {
	return c.Pause(r.Context(), r.PathValue("id"))
}

func serveResume(c *Control, r *http.Request) (Status, error) {
	return c.Resume(r.Context(), r.PathValue("id"))
}

func serveRun(c *Control, r *http.Request) (Run, error) {
	return c.Start(r.Context(), r.PathValue("id"))
}
