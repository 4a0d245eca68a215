package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

type diffInput struct {
	IDParam
	Path string `query:"path" doc:"One file, with a higher limit on its patch."`
	From string `query:"from" maxLength:"100" doc:"A checkpoint. By default, the start of the work."`
	To   string `query:"to" maxLength:"100" doc:"A checkpoint. By default, the files as they are now."`
}

type previewInput struct {
	IDParam
	Into        string       `query:"into" maxLength:"1000" doc:"A local branch. By default, the worktree's base."`
	Strategy    api.Strategy `query:"strategy" doc:"By default, squash. The others also land the files of the session's earlier commits, which may be secrets."`
	PullRequest bool         `query:"pull_request" doc:"Compare with the branch on the remote, as a pull request would."`
}

type jobInput struct {
	WriteParams
	Body api.NewJob
}

type jobOutputInput struct {
	IDParam
	Job    string `path:"job"`
	Offset int64  `query:"offset" default:"-1" doc:"Where to read the output from. By default, the end of the output is returned."`
}

type fileInput struct {
	IDParam
	Path string `path:"path" doc:"Inside the worktree. It may have slashes."`
}

type putFileInput struct {
	WriteParams
	Path    string `path:"path" doc:"Inside the worktree. It may have slashes."`
	RawBody []byte `contentType:"application/octet-stream"`
}

func addWorkRoutes(s *server) {
	addJSON(s, newRoute("POST /sessions/{id}/commands", "startJob", http.StatusAccepted, "Run a command in the worktree"),
		func(ctx context.Context, in *jobInput) (api.Job, error) {
			return s.core.StartJob(ctx, in.caller(ctx), in.ID, in.Body)
		})

	addJSON(s, newRoute("GET /sessions/{id}/commands/{job}", "getJob", http.StatusOK, "Read a command's state and output"),
		func(ctx context.Context, in *jobOutputInput) (api.Job, error) {
			return s.core.Work.Job(ctx, in.ID, in.Job, in.Offset)
		})

	addRoute(s, newRoute("GET /sessions/{id}/files/{path...}", "readFile", http.StatusOK, "Read a file in the worktree").
		openTo(operators).withLoad(limits.Download).respondsWith(content{bytesType: {Type: huma.TypeString}}),
		func(ctx context.Context, in *fileInput) (*huma.StreamResponse, error) {
			worker, err := s.core.Relay.WorkerOf(ctx, in.ID)
			if err != nil {
				return nil, err
			}
			file, err := worker.ReadFile(ctx, in.ID, in.Path)
			return rawResponse(func(w http.ResponseWriter, _ *http.Request) { sendFile(w, bytesType, file) }), err
		})

	addNoContent(s, newRoute("PUT /sessions/{id}/files/{path...}", "writeFile", http.StatusNoContent, "Replace a file in the worktree").
		withBody(limits.RawBody),
		func(ctx context.Context, in *putFileInput) error {
			return s.core.Work.WriteFile(ctx, in.caller(ctx), in.ID, in.Path, in.RawBody)
		})
	s.api.OpenAPI().Paths["/sessions/{id}/files/{path...}"].Put.RequestBody.Required = false // A file can be empty.

	addJSON(s, newRoute("GET /sessions/{id}/status", "getStatus", http.StatusOK, "Read the worktree's git status"),
		func(ctx context.Context, in *IDParam) (api.WorkStatus, error) {
			return s.core.Work.Status(ctx, in.ID)
		})

	addJSON(s, newRoute("GET /sessions/{id}/diff", "getDiff", http.StatusOK, "Read the session's work, or what lies between checkpoints").
		withLoad(limits.Diff),
		func(ctx context.Context, in *diffInput) (api.Diff, error) {
			return s.core.Work.Diff(ctx, in.ID, api.DiffQuery{Path: in.Path, From: in.From, To: in.To})
		})

	addJSON(s, newRoute("GET /sessions/{id}/land", "previewLanding", http.StatusOK, "Read what a landing would change on a branch").
		withLoad(limits.Diff),
		func(ctx context.Context, in *previewInput) (api.LandingPreview, error) {
			return s.core.Relay.PreviewLanding(ctx, in.ID, api.NewLanding{Into: in.Into, Strategy: in.Strategy, PullRequest: in.PullRequest})
		})
}
