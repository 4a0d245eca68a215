package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

// RepoParam names a repo.
type RepoParam struct {
	Repo string `query:"repo" doc:"Any folder in the repo. By default, the folder in which the core was started."`
}

type beadsInput struct {
	RepoParam
	PageParams
	Text string `query:"q" maxLength:"1000" doc:"Words to find in the id, title or labels."`
}

type dispatchInput struct {
	IdempotencyKeyParam
	DryRun bool `query:"dry_run" doc:"Change nothing, and only return what would start."`
	Body   api.Dispatch
}

func addBeadRoutes(s *server) {
	addJSON(s, newRoute("GET /repo", "getRepo", http.StatusOK, "Describe a repo"),
		func(ctx context.Context, in *RepoParam) (api.RepoInfo, error) {
			if err := s.core.Repos.CheckAccess(ctx, identityOf(ctx).Caller, in.Repo); err != nil {
				return api.RepoInfo{}, err
			}
			return s.core.Repos.Describe(ctx, in.Repo)
		})

	addJSON(s, newRoute("GET /beads", "listBeads", http.StatusOK, "List a repo's backlog, ready beads first"),
		func(ctx context.Context, in *beadsInput) (api.BeadPage, error) {
			if err := s.core.Repos.CheckAccess(ctx, identityOf(ctx).Caller, in.Repo); err != nil {
				return api.BeadPage{}, err
			}
			return s.core.Beads.List(ctx, in.Repo, in.Text, in.Cursor, in.Limit)
		})

	addJSON(s, newRoute("GET /dispatch", "listDispatches", http.StatusOK, "List each repo's dispatch settings, and the beads that it will start next"),
		func(ctx context.Context, _ *struct{}) (api.DispatchList, error) { return s.core.Beads.Dispatches(ctx) })

	addJSON(s, newRoute("PUT /dispatch", "setDispatch", http.StatusOK, "Replace a repo's dispatch settings"),
		func(ctx context.Context, in *dispatchInput) (api.DispatchPlan, error) {
			return s.core.Beads.SetDispatch(ctx, in.caller(ctx), in.Body, in.DryRun)
		})
}
