package server

import (
	"context"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/auth"
)

// metrics holds the Prometheus metrics of the process. The store's metrics are not kept here: they are counted at
// each scrape.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	streams   prometheus.Gauge
}

func newMetrics(version string) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "andon_http_requests_total", Help: "Requests that have been answered.",
		}, []string{"route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "andon_http_request_duration_seconds", Help: "How long requests took, not counting streams.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"route"}),
		streams: prometheus.NewGauge(prometheus.GaugeOpts{Name: "andon_open_streams", Help: "Event streams and workers' connections."}),
	}
	m.registry.MustRegister(m.requests, m.durations, m.streams,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	addGauge(m.registry, "andon_build_info", "Always 1.", "version").WithLabelValues(version).Set(1)
	return m
}

// addGauge registers a new gauge.
func addGauge(registry *prometheus.Registry, name, help string, labels ...string) *prometheus.GaugeVec {
	vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	registry.MustRegister(vector)
	return vector
}

// serve answers a scrape. c is nil on a standby.
func (m *metrics) serve(w http.ResponseWriter, r *http.Request, c *core.Core) {
	scrape := prometheus.NewRegistry()
	leading := addGauge(scrape, "andon_leading", "1 on the core that leads, and 0 on a standby.").WithLabelValues()
	if c != nil {
		leading.Set(1)
		if err := addStoreMetrics(auth.AllTenants(r.Context()), scrape, c); err != nil {
			writeProblem(w, err)
			return
		}
	}
	promhttp.HandlerFor(prometheus.Gatherers{m.registry, scrape}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// addStoreMetrics counts the events, tasks, sessions and workers.
func addStoreMetrics(ctx context.Context, scrape *prometheus.Registry, c *core.Core) error {
	counts, err := c.Query.Counts(ctx)
	if err != nil {
		return err
	}
	events := prometheus.NewCounter(prometheus.CounterOpts{Name: "andon_events_total", Help: "The seq of the log's last event."})
	events.Add(float64(counts.Seq))
	scrape.MustRegister(events)
	addGauge(scrape, "andon_open_escalations", "Escalations that wait for a human.").WithLabelValues().Set(float64(counts.OpenEscalations))

	tasks := addGauge(scrape, "andon_tasks", "Tasks that are not done.", "state")
	tasks.WithLabelValues("queued").Set(float64(counts.QueuedTasks))
	tasks.WithLabelValues("leased").Set(float64(counts.LeasedTasks))

	sessions := addGauge(scrape, "andon_sessions", "Sessions that have not ended.", "tenant", "status")
	for _, count := range counts.Sessions {
		sessions.WithLabelValues(count.Tenant, count.Status).Set(float64(count.N))
	}

	workers := addGauge(scrape, "andon_workers", "Workers that have registered.", "online")
	// Both series exist even when they are zero.
	workers.WithLabelValues("true")
	workers.WithLabelValues("false")
	for _, worker := range c.Fleet.Workers(ctx).Workers {
		workers.WithLabelValues(strconv.FormatBool(worker.Online)).Inc()
	}
	return nil
}
