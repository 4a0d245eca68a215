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
)

// drainPatience is how long a shutdown waits for the changes that are under way.
const drainPatience = 5 * time.Second

// failoverHeader comes from a proxy that chooses a core by the status alone. It asks
// for 502 from one that does not lead, so that it can pass on the leader's own 503s.
const failoverHeader = "Andon-Failover"

var (
	errStandby = api.Unavailable(api.CodeStandby, "this core does not lead: another does, or the database is away").
			WithHint("try again, or ask the core whose /ready answers 200")
	errShuttingDown = api.Unavailable(api.CodeShuttingDown, "the core is shutting down")
)

// Gate answers for a process, which may lead for several terms or for none.
// Between terms it is alive and not ready, and answers the rest with 503.
type Gate struct {
	options Options
	metrics *metrics
	limits  *limits
	peeking sync.Mutex // so that strangers can make a standby hold only one connection to the database

	mu       sync.RWMutex
	term     *term // nil unless the core leads
	refusal  *api.Problem
	ownToken string // the only one that can be checked without the store
}

// term is one spell of leading.
type term struct {
	*server
	ctx     context.Context
	changes sync.WaitGroup // the requests under way, but for reads and streams
}

// NewGate gives a gate that stands by.
func NewGate(options Options) *Gate {
	g := &Gate{options: options, metrics: newMetrics(options.Version), limits: newLimits(), refusal: errStandby}
	// Whoever asked must find the core shutting down from the answer on, to tell it from one that takes its place.
	g.options.Shutdown = func() {
		g.mu.Lock()
		g.refusal = errShuttingDown
		g.mu.Unlock()
		options.Shutdown()
	}
	return g
}

// Lead passes requests on to a core. They end with ctx.
func (g *Gate) Lead(ctx context.Context, c *core.Core) {
	s := newServer(c, g.options)
	s.metrics = g.metrics
	s.beginChange = func() (func(), error) { return g.beginChange(c) }
	g.mu.Lock()
	defer g.mu.Unlock()
	g.term = &term{server: s, ctx: ctx}
}

// StandBy refuses new requests. The data folder's own token can still read the metrics, and shut the process down.
func (g *Gate) StandBy(ownToken string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.term, g.ownToken = nil, ownToken
}

// Drain refuses new requests for good, and lets the changes under way finish.
func (g *Gate) Drain() {
	g.mu.Lock()
	last := g.term
	g.term, g.refusal = nil, errShuttingDown
	g.mu.Unlock()
	if last == nil {
		return
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		last.changes.Wait()
	}()
	select {
	case <-finished:
	case <-time.After(drainPatience):
	}
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v := g.metrics.begin(w)
	defer v.end(r)
	g.limits.serve(v, r, g.serve)
}

func (g *Gate) serve(w http.ResponseWriter, r *http.Request) {
	if !g.options.guard(w, r) {
		return
	}
	t, done := g.enter(r)
	if t == nil {
		g.refuse(w, r)
		return
	}
	defer done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	t.route(w, r.WithContext(ctx))
}

// leads asks the store each time, so that a leader that was paused answers nothing from memory. It needs mu.
func (g *Gate) leads() bool {
	return g.term != nil && g.refusal.Code != api.CodeShuttingDown && g.term.core.Leads() == nil
}

func (g *Gate) beginChange(c *core.Core) (done func(), _ error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if !g.leads() || g.term.core != c {
		return nil, g.refusal
	}
	g.term.changes.Add(1)
	return g.term.changes.Done, nil
}

func (g *Gate) enter(r *http.Request) (t *term, done func()) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	switch {
	case !g.leads():
		return nil, nil
	case r.Method == http.MethodGet:
		return g.term, func() {}
	}
	g.term.changes.Add(1)
	return g.term, g.term.changes.Done
}

func (g *Gate) refuse(w http.ResponseWriter, r *http.Request) {
	g.mu.RLock()
	refusal := g.refusal
	isOwner := g.ownToken != "" && subtle.ConstantTimeCompare([]byte(bearerOf(r)), []byte(g.ownToken)) == 1
	g.mu.RUnlock()

	w.Header().Set("Cache-Control", "no-store")
	switch route := r.Method + " " + strings.TrimPrefix(r.URL.Path, apiPrefix); {
	case route == "GET /health" || route == "HEAD /health":
		writeJSON(w, healthy)
	case r.Header.Get(failoverHeader) == "502": // even for the owner, whose token may be every core's
		writeProblem(w, api.NewProblem(http.StatusBadGateway, refusal.Code, "%s", refusal.Detail))
	case route == "GET /metrics" && (isOwner || g.mayScrape(r)):
		g.metrics.serve(w, r, nil)
	case route == "POST /shutdown" && isOwner:
		g.options.Shutdown()
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Retry-After", "1")
		writeProblem(w, refusal)
	}
}

func (g *Gate) mayScrape(r *http.Request) bool {
	if bearerOf(r) == "" {
		return false
	}
	g.peeking.Lock()
	defer g.peeking.Unlock()
	return g.options.MayScrape(r.Context(), bearerOf(r))
}
