package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/andon/andon/internal/core/auth"
)

// visit is the answer to one request, watched for the metrics and the log.
type visit struct {
	http.ResponseWriter
	metrics *metrics
	began   time.Time

	route  string // its pattern, never its path: that and the query can hold anything
	caller auth.Caller
	status int
	stream bool
}

func (m *metrics) begin(w http.ResponseWriter) *visit {
	return &visit{ResponseWriter: w, metrics: m, began: time.Now(), route: "other"}
}

// visitOf gives one that nobody watches for a call from within, such as JSON-RPC's.
func visitOf(e *exchange) *visit {
	if v, ok := e.ResponseWriter.(*visit); ok {
		return v
	}
	return &visit{}
}

// Unwrap lets streams flush, and a WebSocket take the connection.
func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

func (v *visit) WriteHeader(status int) {
	if v.status == 0 && (status == http.StatusSwitchingProtocols || v.Header().Get("Content-Type") == eventStreamType) {
		v.stream = true
		v.metrics.streams.Inc()
	}
	v.status = cmp.Or(v.status, status)
	v.ResponseWriter.WriteHeader(status)
}

func (v *visit) end(r *http.Request) {
	took, status := time.Since(v.began), cmp.Or(v.status, http.StatusOK)
	v.metrics.requests.WithLabelValues(v.route, strconv.Itoa(status)).Inc()
	if v.stream {
		v.metrics.streams.Dec()
	} else {
		v.metrics.durations.WithLabelValues(v.route).Observe(took.Seconds())
	}
	slog.LogAttrs(r.Context(), slog.LevelDebug, "request", slog.String("route", v.route), slog.Int("status", status),
		slog.Float64("seconds", took.Seconds()), slog.String("actor", v.caller.Actor), slog.String("tenant", v.caller.Tenant), slog.String("peer", r.RemoteAddr))
}
