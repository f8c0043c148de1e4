package admin

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/upspout/upspout/app/internal/text"
	"github.com/upspout/upspout/deadletter"
)

const (
	defaultLetters = 50
	maxLetters     = 500  // in one answer, and in one replay
	previewLength  = 2000 // characters of each text in a list
)

type letterPage struct {
	Letters []preview `json:"letters"`
	Next    int64     `json:"next,omitempty"` // the value of "after" for the following page, if there is one
}

type preview struct {
	deadletter.Letter
	Shortened bool `json:"shortened"`
}

func (s *Server) listLetters(r *http.Request) (letterPage, error) {
	page := letterPage{Letters: []preview{}}
	after, badAfter := number(r, "after", 0, 0, math.MaxInt64)
	limit, badLimit := number(r, "limit", defaultLetters, 1, maxLetters)
	if err := cmp.Or(badAfter, badLimit); err != nil {
		return page, err
	}
	query := r.URL.Query()
	letters, err := s.letters(r.Context(), deadletter.Filter{
		Topology: query.Get("topology"), Component: query.Get("component"), AfterID: after, Limit: int(limit) + 1,
	})
	if len(letters) > int(limit) {
		letters = letters[:limit]
		page.Next = letters[limit-1].ID
	}
	for _, whole := range letters {
		l := whole
		l.Payload, l.Error, l.Stack = text.Shortened(l.Payload, previewLength), text.Shortened(l.Error, previewLength), text.Shortened(l.Stack, previewLength)
		page.Letters = append(page.Letters, preview{l, l != whole})
	}
	return page, err
}

func (s *Server) oneLetter(r *http.Request) (deadletter.Letter, error) {
	if id, err := strconv.ParseInt(r.PathValue("id"), 10, 64); err == nil {
		if letters, err := s.letters(r.Context(), deadletter.Filter{IDs: []int64{id}}); err != nil {
			return deadletter.Letter{}, err
		} else if len(letters) > 0 {
			return letters[0], nil
		}
	}
	return deadletter.Letter{}, refuse(http.StatusNotFound, "there is no dead letter %.30q", r.PathValue("id"))
}

// letters returns only those of this program's topologies, since others may share its database. The filter's limit
// holds for each topology.
func (s *Server) letters(ctx context.Context, filter deadletter.Filter) ([]deadletter.Letter, error) {
	booted, err := s.services()
	if err != nil || s.program.NoStoreYet() {
		return nil, err
	}
	var all []deadletter.Letter
	for _, g := range s.program.Graphs {
		own := filter
		if own.Topology = cmp.Or(filter.Topology, g.Name); own.Topology != g.Name {
			continue
		}
		letters, err := booted.letters.List(ctx, own)
		if err != nil {
			return nil, refuse(http.StatusServiceUnavailable, "reading dead letters: %s", s.redact(err.Error()))
		}
		all = append(all, letters...)
	}
	for i := range all {
		all[i].Error = s.redact(all[i].Error)
	}
	slices.SortFunc(all, func(a, b deadletter.Letter) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}
