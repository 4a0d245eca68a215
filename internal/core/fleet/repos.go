package fleet

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

// Repos finds out which worker has a repo. The core can't check that itself, because it never runs git.
type Repos struct {
	db          *store.Store
	registry    *registry
	defaultRepo string
}

// NewRepos returns a Repos that asks the workers of a fleet.
func NewRepos(f *Fleet, defaultRepo string) *Repos {
	return &Repos{db: f.db, registry: f.registry, defaultRepo: defaultRepo}
}

// Default returns the repo for a session whose request names no repo.
func (r *Repos) Default() string { return r.defaultRepo }

// Resolve joins an empty or relative path to the default repo, so that it means the same in every process.
func (r *Repos) Resolve(repo string) string {
	if filepath.IsAbs(repo) || strings.HasPrefix(repo, "~") || api.IsGitURL(repo) {
		return repo
	}
	return filepath.Join(r.defaultRepo, repo)
}

// CheckAccess limits a viewer to the default repo and the repos that are in use.
// Otherwise a viewer could make a worker look into any folder, or clone any URL.
func (r *Repos) CheckAccess(ctx context.Context, caller auth.Caller, repo string) error {
	if caller.Role != api.ViewerRole || caller.Tenant == api.DefaultTenant && r.Resolve(repo) == r.defaultRepo {
		return nil
	}
	inUse, err := store.Read(ctx, r.db, func(v store.View) (bool, error) { return v.IsRepoInUse(repo) })
	if err == nil && !inUse {
		err = api.Forbidden("a viewer sees only the repos that have a session or a dispatch")
	}
	return err
}

// Describe returns the description of a repo from the first worker that has the repo. It asks only the
// workers of ctx's tenant.
func (r *Repos) Describe(ctx context.Context, repo string) (api.RepoInfo, error) {
	_, info, err := r.find(ctx, r.Resolve(repo))
	return info, err
}

// WorkerFor returns a worker that has a repo. It keeps returning the same worker while that
// worker is online, so that the repo's backlog always comes from the same bd database.
func (r *Repos) WorkerFor(ctx context.Context, root string) (*workerrpc.Live, error) {
	if repoWorker := r.registry.repoWorker(repoKey{tenantOf(ctx), root}); repoWorker != nil {
		if current := r.registry.statusOf(repoWorker); current.isOnline() {
			return current.live, nil
		}
	}
	live, _, err := r.find(ctx, root)
	return live, err
}

// find asks each online worker for a repo, starting with the one that had it last.
// If no worker has the repo, it returns the first worker's error.
func (r *Repos) find(ctx context.Context, repo string) (*workerrpc.Live, api.RepoInfo, error) {
	if api.IsGitURL(repo) {
		if err := api.CheckGitURL(repo); err != nil {
			return nil, api.RepoInfo{}, err
		}
	}
	tenant := tenantOf(ctx)
	members := r.registry.list(tenant)
	if repoWorker := r.registry.repoWorker(repoKey{tenant, repo}); repoWorker != nil {
		others := slices.DeleteFunc(members, func(m *member) bool { return m == repoWorker })
		members = append([]*member{repoWorker}, others...)
	}
	var firstErr error
	for _, m := range members {
		current := r.registry.statusOf(m)
		if !current.isOnline() {
			continue
		}
		info, err := current.live.Repo(ctx, repo)
		if err == nil {
			r.registry.setRepoWorker(repoKey{tenant, info.Root}, m)
			return current.live, info, nil
		}
		firstErr = cmp.Or(firstErr, err)
		if api.IsGitURL(repo) {
			break // A URL that one worker can't fetch is not tried on the whole fleet.
		}
	}
	if firstErr == nil {
		firstErr = api.Unavailable(api.CodeWorkerUnreachable, "no worker is connected").
			WithHint("start one with `andon worker --core URL`, or restart the core without --no-worker")
	}
	return nil, api.RepoInfo{}, firstErr
}
