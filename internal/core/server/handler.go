package server

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/server/limits"
)

// drainTimeout is how long a shutdown waits for the write requests in progress.
const drainTimeout = 5 * time.Second

// failoverHeader is for a proxy that can choose a core only by the response's status. With the value "502", the
// header asks a standby to answer 502 instead of 503. The proxy can then try another core after a 502, and pass the
// leader's 503 responses on to the client.
const failoverHeader = "Andon-Failover"

var (
	errStandby = api.Unavailable(api.CodeStandby, "this core does not lead: another does, or the database is away").
			WithHint("try again, or ask the core whose /ready answers 200")
	errShuttingDown = api.Unavailable(api.CodeShuttingDown, "the core is shutting down")
)

// Handler is the HTTP handler of a core process. A process may become the leader several times, or never. While the
// process is the leader, Handler passes requests to a Core. At other times the process is a standby: Handler reports
// that the process is alive, and refuses almost everything else with 503.
type Handler struct {
	options Options
	metrics *metrics
	limits  *limits.Limits
	// scrapeCheck is held during Options.MayScrape, so that unauthenticated
	// requests can make a standby hold only one connection to the database.
	scrapeCheck sync.Mutex

	mu       sync.RWMutex
	term     *term        // nil unless the process is the leader
	refusal  *api.Problem // the response while the process is not the leader
	ownToken string       // the data folder's token, the only one that can be checked without the store
}

// term is one period of being the leader. Each has a Core of its own.
type term struct {
	server *server
	ctx    context.Context // ends with the term
	writes sync.WaitGroup  // the requests in progress, except for reads and streams
}

// NewHandler returns a handler that starts as a standby.
func NewHandler(options Options) *Handler {
	h := &Handler{options: options, metrics: newMetrics(options.Version), limits: limits.New(writeProblem), refusal: errStandby}
	// The state changes before the response is sent. This process then answers that it is shutting down, so the
	// client that asked for the shutdown can't mistake it for a new process.
	h.options.Shutdown = func() {
		h.mu.Lock()
		h.refusal = errShuttingDown
		h.mu.Unlock()
		options.Shutdown()
	}
	return h
}

// Lead starts to pass requests to a core. Those requests are cancelled when ctx ends.
func (h *Handler) Lead(ctx context.Context, c *core.Core) {
	s := newServer(c, h.options)
	s.metrics = h.metrics
	s.beginWrite = func() (func(), error) { return h.beginWrite(c) }
	h.mu.Lock()
	defer h.mu.Unlock()
	h.term = &term{server: s, ctx: ctx}
}

// StandBy starts to refuse new requests. ownToken, the data folder's token,
// can still read the metrics and shut the process down.
func (h *Handler) StandBy(ownToken string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.term = nil
	h.ownToken = ownToken
}

// Drain refuses all further requests, and waits up to drainTimeout for the write requests in progress.
func (h *Handler) Drain() {
	h.mu.Lock()
	last := h.term
	h.term = nil
	h.refusal = errShuttingDown
	h.mu.Unlock()
	if last == nil {
		return
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		last.writes.Wait()
	}()
	select {
	case <-finished:
	case <-time.After(drainTimeout):
	}
}

// ServeHTTP handles one request. The package comment lists the steps.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	record := newRequestRecord(w, h.metrics)
	defer record.finish(r)
	h.limits.Serve(record, r, h.serveWithinLimits)
}

func (h *Handler) serveWithinLimits(w http.ResponseWriter, r *http.Request) {
	answered := h.options.checkOrigin(w, r)
	if answered {
		return
	}
	current, done := h.beginRequest(r)
	if current == nil {
		h.serveAsStandby(w, r)
		return
	}
	defer done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	stopWatching := context.AfterFunc(current.ctx, cancel)
	defer stopWatching()
	current.server.serve(w, r.WithContext(ctx))
}

// isLeader asks the store each time, so that a process that lost the lead while it was paused serves no outdated data
// from its memory. The caller must hold h.mu.
func (h *Handler) isLeader() bool {
	return h.term != nil && h.refusal.Code != api.CodeShuttingDown && h.term.server.core.Leads() == nil
}

// beginRequest returns the current term, or nil on a standby. Unless the
// request is a GET, Drain waits for it until done is called.
func (h *Handler) beginRequest(r *http.Request) (current *term, done func()) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	switch {
	case !h.isLeader():
		return nil, nil
	case r.Method == http.MethodGet:
		return h.term, func() {}
	}
	h.term.writes.Add(1)
	return h.term, h.term.writes.Done
}

// beginWrite is like beginRequest, for a write request that arrives over an open WebSocket. It fails once c is no
// longer the leading core.
func (h *Handler) beginWrite(c *core.Core) (done func(), _ error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if !h.isLeader() || h.term.server.core != c {
		return nil, h.refusal
	}
	h.term.writes.Add(1)
	return h.term.writes.Done, nil
}

func (h *Handler) serveAsStandby(w http.ResponseWriter, r *http.Request) {
	h.mu.RLock()
	refusal := h.refusal
	hasOwnToken := h.ownToken != "" && subtle.ConstantTimeCompare([]byte(bearerToken(r)), []byte(h.ownToken)) == 1
	h.mu.RUnlock()

	w.Header().Set("Cache-Control", "no-store")
	switch call := r.Method + " " + strings.TrimPrefix(r.URL.Path, apiPrefix); {
	case call == "GET /health" || call == "HEAD /health":
		writeJSON(w, healthy)
	case r.Header.Get(failoverHeader) == "502":
		// A request through the proxy is meant for the leader. That is true even if it has this process's token,
		// because all cores may share one token.
		writeProblem(w, api.NewProblem(http.StatusBadGateway, refusal.Code, "%s", refusal.Detail))
	case call == "GET /metrics" && (hasOwnToken || h.mayScrape(r)):
		h.metrics.serve(w, r, nil)
	case call == "POST /shutdown" && hasOwnToken:
		h.options.Shutdown()
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Retry-After", "1")
		writeProblem(w, refusal)
	}
}

func (h *Handler) mayScrape(r *http.Request) bool {
	token := bearerToken(r)
	if token == "" {
		return false
	}
	h.scrapeCheck.Lock()
	defer h.scrapeCheck.Unlock()
	return h.options.MayScrape(r.Context(), token)
}
