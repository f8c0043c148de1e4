package rules

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"time"
)

// report is the answer to GET /api/rules.
type report struct {
	Source      string    `json:"source"`
	Version     uint64    `json:"version"`
	Digest      string    `json:"digest"`
	Since       time.Time `json:"since"`
	AgeSeconds  float64   `json:"ageSeconds"`
	Stale       bool      `json:"stale"`
	StaleReason string    `json:"staleReason,omitempty"`
	LastError   string    `json:"lastError,omitempty"`
	LastErrorAt time.Time `json:"lastErrorAt,omitzero"`
	Default     string    `json:"default"`
	Counts      counts    `json:"counts"`
	Set
}

type counts struct {
	Plugins   int `json:"plugins"`
	Selectors int `json:"selectors"`
	Rules     int `json:"rules"`
}

func (r *Rules) serveReport(w http.ResponseWriter, request *http.Request) {
	limit := maxEntries
	if text := request.URL.Query().Get("limit"); text != "" {
		var err error
		if limit, err = strconv.Atoi(text); err != nil || limit < 0 {
			http.Error(w, "limit must be a whole number, 0 or more", http.StatusBadRequest)
			return
		}
	}
	status, snapshot := r.Status(), r.Snapshot()
	set := snapshot.Set()
	for i := range set.Plugins {
		set.Plugins[i].Config = "" // where a gateway keeps passwords
	}
	answer := report{
		Source: r.store.String(), Version: snapshot.version, Digest: snapshot.Digest(),
		Since: snapshot.since.UTC(), AgeSeconds: time.Since(snapshot.since).Round(time.Millisecond).Seconds(),
		Stale: status.Stale != nil, StaleReason: message(status.Stale),
		LastError: message(status.LastError), LastErrorAt: status.LastErrorAt.UTC(),
		Default: cmp.Or(r.fallback.Label, r.fallback.Verdict.String()),
		Counts:  counts{len(set.Plugins), len(set.Selectors), len(set.Rules)},
		Set:     Set{head(set.Plugins, limit), head(set.Selectors, limit), head(set.Rules, limit)},
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func head[T any](items []T, limit int) []T { return items[:min(limit, len(items))] }

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
