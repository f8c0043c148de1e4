package admin

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/upspout/upspout/app/internal/metrics"
)

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) { s.scrape.ServeHTTP(w, r) }

// metricsHandler serves the program's own metrics from the start, and those of its modules from the boot on.
func (s *Server) metricsHandler() http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(
		metrics.NewCollector(s.monitor.Tasks),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	users := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		if booted, _ := s.services(); booted != nil {
			if gatherer, ok := booted.registry.(prometheus.Gatherer); ok {
				return gatherer.Gather()
			}
		}
		return nil, nil
	})
	return promhttp.HandlerFor(prometheus.Gatherers{own, users}, promhttp.HandlerOpts{
		// A user's broken collector, or a registry that has the go_ metrics too, must not cost the whole scrape.
		ErrorHandling:       promhttp.ContinueOnError,
		MaxRequestsInFlight: 16,
		DisableCompression:  true, // which would take more time than the gathering
	})
}
