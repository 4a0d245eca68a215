package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/server/limits"
)

// requestRecord is a ResponseWriter that collects the facts about one request for the metrics and the log.
type requestRecord struct {
	http.ResponseWriter
	metrics *metrics
	began   time.Time

	pattern  string // the route's pattern; the path and the query are never recorded, because they can hold anything
	caller   auth.Caller
	status   int
	isStream bool
}

func newRequestRecord(w http.ResponseWriter, m *metrics) *requestRecord {
	return &requestRecord{ResponseWriter: w, metrics: m, began: time.Now(), pattern: "other"}
}

// recordOf returns a request's record. A call inside a JSON-RPC request has no record, so it gets a new one that is
// later discarded.
func recordOf(request *limits.Request) *requestRecord {
	if record, ok := request.Unwrap().(*requestRecord); ok {
		return record
	}
	return &requestRecord{}
}

// Unwrap returns the underlying writer, so that a stream can flush and a WebSocket can take over the connection.
func (rec *requestRecord) Unwrap() http.ResponseWriter { return rec.ResponseWriter }

func (rec *requestRecord) WriteHeader(status int) {
	if rec.status == 0 {
		rec.status = status
		rec.isStream = status == http.StatusSwitchingProtocols || rec.Header().Get("Content-Type") == limits.EventStreamType
		if rec.isStream {
			rec.metrics.streams.Inc()
		}
	}
	rec.ResponseWriter.WriteHeader(status)
}

// finish counts and logs the request.
func (rec *requestRecord) finish(r *http.Request) {
	took := time.Since(rec.began)
	status := cmp.Or(rec.status, http.StatusOK)
	rec.metrics.requests.WithLabelValues(rec.pattern, strconv.Itoa(status)).Inc()
	if rec.isStream {
		rec.metrics.streams.Dec()
	} else {
		rec.metrics.durations.WithLabelValues(rec.pattern).Observe(took.Seconds())
	}
	slog.LogAttrs(r.Context(), slog.LevelDebug, "request",
		slog.String("route", rec.pattern), slog.Int("status", status), slog.Float64("seconds", took.Seconds()),
		slog.String("actor", rec.caller.Actor), slog.String("tenant", rec.caller.Tenant), slog.String("peer", r.RemoteAddr))
}
