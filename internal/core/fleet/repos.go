package core

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

// placeRepo makes a repo's path mean the same wherever it is read.
func (c *Core) placeRepo(repo string) string {
	if filepath.IsAbs(repo) || strings.HasPrefix(repo, "~") || api.IsGitURL(repo) {
		return repo
	}
	return filepath.Join(c.options.DefaultRepo, repo)
}

// Repo describes a repo, as the first of the tenant's workers that has it does.
func (c *Core) Repo(ctx context.Context, repo string) (api.RepoInfo, error) {
	_, info, err := c.findRepo(ctx, c.placeRepo(repo))
	return info, err
}

// workerWith keeps to one worker for a repo, so that its backlog is always the same database.
func (c *Core) workerWith(ctx context.Context, root string) (*workerrpc.Live, error) {
	if home := c.fleet.home(repoKey{tenantOf(ctx), root}); home != nil {
		if now := c.fleet.standingOf(home); now.online() {
			return now.live, nil
		}
	}
	live, _, err := c.findRepo(ctx, root)
	return live, err
}

// findRepo asks the workers in turn, starting with the one that last had it.
func (c *Core) findRepo(ctx context.Context, repo string) (_ *workerrpc.Live, info api.RepoInfo, refusal error) {
	if api.IsGitURL(repo) {
		if err := api.CheckGitURL(repo); err != nil {
			return nil, info, err
		}
	}
	tenant := tenantOf(ctx)
	members := c.fleet.all(tenant)
	if home := c.fleet.home(repoKey{tenant, repo}); home != nil {
		members = append([]*member{home}, slices.DeleteFunc(members, func(m *member) bool { return m == home })...)
	}
	for _, m := range members {
		now := c.fleet.standingOf(m)
		if !now.online() {
			continue
		}
		info, err := now.live.Repo(ctx, repo)
		if err == nil {
			c.fleet.setHome(repoKey{tenant, info.Root}, m)
			return now.live, info, nil
		}
		// A URL that one worker can't fetch is not tried on the whole fleet.
		refusal = cmp.Or(refusal, err)
		if api.IsGitURL(repo) {
			break
		}
	}
	if refusal == nil {
		refusal = api.Unavailable(api.CodeWorkerUnreachable, "no worker is connected").WithHint("start one with `andon worker --core URL`, or restart the core without --no-worker")
	}
	return nil, info, refusal
}

func (f *fleet) home(repo repoKey) *member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.homes[repo]
}

func (f *fleet) setHome(repo repoKey, m *member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.homes[repo] = m
}
