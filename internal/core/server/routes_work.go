package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

type diffInput struct {
	SessionParam
	Path string `query:"path" doc:"One file, with a higher limit on its patch."`
}

func (s *server) addWorkRoutes() {
	answer(s, operation("GET /sessions/{id}/status", "getStatus", http.StatusOK, "Read the worktree's git status"),
		func(ctx context.Context, in *SessionParam) (api.WorkStatus, error) { return s.core.Status(ctx, in.ID) })

	answer(s, operation("GET /sessions/{id}/diff", "getDiff", http.StatusOK, "Read all work since the merge base"),
		func(ctx context.Context, in *diffInput) (api.Diff, error) { return s.core.Diff(ctx, in.ID, in.Path) })
}
