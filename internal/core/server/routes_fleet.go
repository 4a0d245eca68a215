package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

type drainInput struct {
	Worker string `path:"worker"`
	NonceParam
	Body api.Drain
}

type forgetInput struct {
	Worker string `path:"worker"`
	NonceParam
	Force bool `query:"force" doc:"Remove its sessions with it."`
}

func (s *server) addFleetRoutes() {
	answer(s, operation("GET /workers", "listWorkers", http.StatusOK, "List the workers, with their load, runtimes and agents"),
		func(ctx context.Context, _ *struct{}) (api.WorkerList, error) { return s.core.Fleet.Workers(ctx), nil })

	answer(s, operation("PUT /workers/{worker}/drain", "drainWorker", http.StatusOK, "Stop a worker from taking new sessions, or let it again"),
		func(ctx context.Context, in *drainInput) (api.Worker, error) {
			return s.core.Fleet.Drain(ctx, in.caller(ctx), in.Worker, in.Body)
		})

	answer(s, operation("DELETE /workers/{worker}", "forgetWorker", http.StatusOK, "Take a worker that is gone for good off the list"),
		func(ctx context.Context, in *forgetInput) (api.WorkerForgotten, error) {
			return s.core.Fleet.Forget(ctx, in.caller(ctx), in.Worker, in.Force)
		})

	handle(s, only(workers, operation("GET "+workerrpc.Path, "linkWorker", http.StatusSwitchingProtocols, "The WebSocket that andon worker dials")),
		func(context.Context, *struct{}) (*huma.StreamResponse, error) { return raw(s.linkWorker), nil })
}

// linkWorker lasts as long as the connection, which so ends with the request's token.
func (s *server) linkWorker(w http.ResponseWriter, r *http.Request) {
	if err := workerrpc.CheckDial(r); err != nil {
		writeProblem(w, err)
		return
	}
	if worker, err := workerrpc.Accept(w, r); err == nil {
		defer worker.Close()
		s.core.Scheduler.Connect(r.Context(), worker.Live(), worker.Serve)
	}
}
