package workerrpc

import (
	"context"
	"net/http"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"github.com/andon/andon/api"
)

var errWorkerLost = api.Unavailable(api.CodeWorkerUnreachable, "the connection to the session's worker broke").WithHint("try again once it is back")

// WorkerConn is the core's connection to one remote worker.
type WorkerConn struct {
	peer *peer
	live *Live
}

// CheckDial refuses a request that is not a WebSocket handshake from a worker with this protocol version.
func CheckDial(r *http.Request) error {
	if theirs := r.Header.Get(versionHeader); theirs != Version {
		return api.NewProblem(http.StatusUpgradeRequired, api.CodeProtocolMismatch, "the worker speaks version %.20q of the protocol, and the core version %q", theirs, Version).
			WithHint("run the same release of andon on both")
	}
	if r.Header.Get("Upgrade") == "" {
		return api.NewProblem(http.StatusUpgradeRequired, api.CodeNoWebsocket, "the worker's request reached the core without its Upgrade header").
			WithHint("let the proxy in front of the core pass WebSockets")
	}
	return nil
}

// Accept turns a request that passed CheckDial into a connection.
// If it returns an error, it has already answered the request.
func Accept(w http.ResponseWriter, r *http.Request) (*WorkerConn, error) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil, err
	}
	p, err := newPeer(ws, yamux.Server, errWorkerLost)
	if err != nil {
		return nil, err
	}
	return &WorkerConn{peer: p, live: liveStubs(p)}, nil
}

// Live returns the worker's live calls. Each of them is sent over this connection.
func (c *WorkerConn) Live() *Live { return c.live }

// Serve passes the worker's calls to core, until ctx or the connection ends.
func (c *WorkerConn) Serve(ctx context.Context, core Scheduler) {
	c.peer.serve(ctx, schedulerHandlers(core, c.live))
}

// Close closes the connection.
func (c *WorkerConn) Close() error { return c.peer.mux.Close() }

// schedulerHandlers returns the handlers with which the core answers a remote worker.
func schedulerHandlers(core Scheduler, live *Live) handlers {
	return handlers{
		"Register": newHandler(func(ctx context.Context, info api.WorkerInfo) (api.Registration, error) {
			return core.Register(ctx, info, live)
		}),
		"Heartbeat": newHandler(core.Heartbeat),
		"Poll": newHandler(func(ctx context.Context, worker api.WorkerRef, held []api.TaskRef) (api.Task, error) {
			return core.Poll(ctx, worker, held...)
		}),
		"Report": newHandler(core.Report),
	}
}
