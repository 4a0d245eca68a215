package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
)

type diffInput struct {
	SessionParam
	Path string `query:"path" doc:"One file, with a higher limit on its patch."`
	From string `query:"from" maxLength:"100" doc:"A checkpoint. By default, the start of the work."`
	To   string `query:"to" maxLength:"100" doc:"A checkpoint. By default, the files as they are now."`
}

type previewInput struct {
	SessionParam
	Into        string       `query:"into" maxLength:"1000" doc:"A local branch. By default, the worktree's base."`
	Strategy    api.Strategy `query:"strategy" doc:"By default, squash. The others also land the files of the session's earlier commits, which may be secrets."`
	PullRequest bool         `query:"pull_request" doc:"Compare with the branch on the remote, as a pull request would."`
}

type jobInput struct {
	ChangeParams
	Body api.NewJob
}

type jobOutputInput struct {
	SessionParam
	Job    string `path:"job"`
	Offset int64  `query:"offset" default:"-1" doc:"Where to read the output from. By default, its end is given."`
}

type fileInput struct {
	SessionParam
	Path string `path:"path" doc:"Inside the worktree. It may have slashes."`
}

type putFileInput struct {
	ChangeParams
	Path    string `path:"path" doc:"Inside the worktree. It may have slashes."`
	RawBody []byte `contentType:"application/octet-stream"`
}

const (
	bytesType    = "application/octet-stream"
	putFileRoute = "PUT /sessions/{id}/files/{path...}"
)

func (s *server) addWorkRoutes() {
	answer(s, operation("POST /sessions/{id}/commands", "startJob", http.StatusAccepted, "Run a command in the worktree"),
		func(ctx context.Context, in *jobInput) (api.Job, error) {
			return s.core.StartJob(ctx, in.caller(ctx), in.ID, in.Body)
		})

	answer(s, operation("GET /sessions/{id}/commands/{job}", "getJob", http.StatusOK, "Read a command's state and output"),
		func(ctx context.Context, in *jobOutputInput) (api.Job, error) {
			return s.core.Work.Job(ctx, in.ID, in.Job, in.Offset)
		})

	handle(s, answering(only(operators, operation("GET /sessions/{id}/files/{path...}", "readFile", http.StatusOK, "Read a file in the worktree")),
		map[string]*huma.Schema{bytesType: {Type: huma.TypeString}}),
		func(ctx context.Context, in *fileInput) (*huma.StreamResponse, error) {
			file, err := s.core.Relay.ReadFile(ctx, in.ID, in.Path)
			return raw(func(w http.ResponseWriter, _ *http.Request) { sendAll(w, bytesType, file) }), err
		})

	act(s, operation(putFileRoute, "writeFile", http.StatusNoContent, "Replace a file in the worktree"),
		func(ctx context.Context, in *putFileInput) error {
			return s.core.Work.WriteFile(ctx, in.caller(ctx), in.ID, in.Path, in.RawBody)
		})
	s.api.OpenAPI().Paths["/sessions/{id}/files/{path...}"].Put.RequestBody.Required = false // A file can be empty.

	answer(s, operation("GET /sessions/{id}/status", "getStatus", http.StatusOK, "Read the worktree's git status"),
		func(ctx context.Context, in *SessionParam) (api.WorkStatus, error) {
			return s.core.Work.Status(ctx, in.ID)
		})

	answer(s, operation("GET /sessions/{id}/diff", "getDiff", http.StatusOK, "Read the session's work, or what lies between checkpoints"),
		func(ctx context.Context, in *diffInput) (api.Diff, error) {
			return s.core.Work.Diff(ctx, in.ID, api.DiffQuery{Path: in.Path, From: in.From, To: in.To})
		})

	answer(s, operation("GET /sessions/{id}/land", "previewLanding", http.StatusOK, "Read what a landing would change on a branch"),
		func(ctx context.Context, in *previewInput) (api.LandingPreview, error) {
			return s.core.Relay.PreviewLanding(ctx, in.ID, api.NewLanding{Into: in.Into, Strategy: in.Strategy, PullRequest: in.PullRequest})
		})
}
