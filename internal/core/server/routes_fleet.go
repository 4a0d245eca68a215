package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
	"github.com/andon/andon/internal/workerrpc"
)

type drainInput struct {
	Worker string `path:"worker"`
	IdempotencyKeyParam
	Body api.Drain
}

type forgetInput struct {
	Worker string `path:"worker"`
	IdempotencyKeyParam
	Force bool `query:"force" doc:"Remove its sessions with it."`
}

func addFleetRoutes(s *server) {
	addJSON(s, newRoute("GET /workers", "listWorkers", http.StatusOK, "List the workers, with their load, runtimes and agents").
		withLoad(limits.StoreRead),
		func(ctx context.Context, _ *struct{}) (api.WorkerList, error) { return s.core.Fleet.Workers(ctx), nil })

	addJSON(s, newRoute("PUT /workers/{worker}/drain", "drainWorker", http.StatusOK, "Set whether a worker takes new sessions"),
		func(ctx context.Context, in *drainInput) (api.Worker, error) {
			return s.core.Fleet.Drain(ctx, in.caller(ctx), in.Worker, in.Body)
		})

	addJSON(s, newRoute("DELETE /workers/{worker}", "forgetWorker", http.StatusOK, "Remove a worker that will not come back"),
		func(ctx context.Context, in *forgetInput) (api.WorkerForgotten, error) {
			return s.core.Fleet.Forget(ctx, in.caller(ctx), in.Worker, in.Force)
		})

	addRoute(s, newRoute("GET "+workerrpc.Path, "linkWorker", http.StatusSwitchingProtocols, "The WebSocket that andon worker dials").
		openTo(workers).withLoad(limits.WorkerConnection),
		func(context.Context, *struct{}) (*huma.StreamResponse, error) { return rawResponse(s.serveWorker), nil })
}

// serveWorker serves a remote worker's connection until it closes. It uses
// the request's context, so revoking the worker's token closes the connection.
func (s *server) serveWorker(w http.ResponseWriter, r *http.Request) {
	if err := workerrpc.CheckDial(r); err != nil {
		writeProblem(w, err)
		return
	}
	conn, err := workerrpc.Accept(w, r)
	if err != nil {
		return // Accept has answered the request.
	}
	defer conn.Close()
	s.core.Scheduler.Connect(r.Context(), conn.Live(), conn.Serve)
}
