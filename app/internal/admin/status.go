package admin

import (
	"math"
	"net/http"
	"time"

	"github.com/upspout/upspout/app/internal/monitor"
	"github.com/upspout/upspout/internal/binding"
	"github.com/upspout/upspout/internal/wiring"
)

type status struct {
	Program    string             `json:"program"`
	Worker     bool               `json:"worker"`
	Started    time.Time          `json:"started"`
	Now        time.Time          `json:"now"`
	Routes     []string           `json:"routes"` // that modules have added
	Topologies []monitor.Topology `json:"topologies"`
}

func (s *Server) status(*http.Request) (status, error) {
	now := status{s.program.Name, s.program.Worker, s.started.UTC(), time.Now().UTC(), []string{}, s.monitor.Topologies()}
	for i, g := range s.program.Graphs {
		now.Topologies[i].State = s.state(g)
	}
	if booted, _ := s.services(); booted != nil {
		now.Routes = append(now.Routes, booted.patterns...)
	}
	return now, nil
}

func (s *Server) history(r *http.Request) ([]monitor.Series, error) {
	after, err := number(r, "after", 0, 0, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return s.monitor.History(after), nil
}

func (s *Server) component(r *http.Request) (monitor.Detail, error) {
	topology, component := r.PathValue("topology"), r.PathValue("component")
	detail, ok := s.monitor.Detail(topology, component)
	if !ok {
		return detail, refuse(http.StatusNotFound, "there is no component %.100q in a topology %.100q", component, topology)
	}
	return detail, nil
}

func (s *Server) wiring(*http.Request) ([]wiring.Node, error) {
	return s.program.Runtime.Container().Describe().Wiring, nil
}

func (s *Server) config(*http.Request) ([]binding.Key, error) {
	return s.program.Runtime.Container().Describe().Keys, nil
}
