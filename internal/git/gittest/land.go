package gittest

import (
	"crypto/rand"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/clone"
	"github.com/andon/andon/internal/git/land"
)

// UseClone replaces the repository with a clone that Andon made, of a new remote with the same files.
func (f *Fixture) UseClone(objectFormat string) {
	f.Helper()
	f.Sh(f.Repo, `rm -rf .git; git init -qb main --object-format=`+objectFormat+`; git add .; git commit -qm first; git clone -q --bare . "$TOP/origin.git"`)
	var err error
	f.Repo, err = clone.Ensure(f.Context(), f.Dir+"/data/clones", "file://"+f.Dir+"/origin.git")
	require.NoError(f, err)
}

// Publish lands a clone's worktree on the remote, by rebase.
func (f *Fixture) Publish(w git.Worktree) {
	f.Helper()
	l := LandingOf(w, api.Rebase)
	c, err := f.Candidate(l)
	require.NoError(f, err)
	require.NoError(f, l.Publish(f.Context(), c))
}

// Strategies lists every way to land.
var Strategies = []api.Strategy{api.Squash, api.Merge, api.Rebase}

// LandingOf returns a landing of the worktree on main.
func LandingOf(w git.Worktree, strategy api.Strategy) land.Landing {
	request := api.NewLanding{Strategy: strategy, Into: "main", Message: "Land"}
	return land.Landing{Worktree: w, Request: api.LandRequested{ID: rand.Text(), NewLanding: request}}
}

// Candidate runs the landing's first two steps, Take and Merge.
func (f *Fixture) Candidate(l land.Landing) (c land.Candidate, _ error) {
	if err := l.Take(f.Context()); err != nil {
		return c, err
	}
	work, err := l.Taken(f.Context())
	require.NoError(f, err)
	return l.Merge(f.Context(), work)
}

// TryToLand runs every step of a landing, and returns the first error.
func (f *Fixture) TryToLand(l land.Landing) error {
	defer func() { require.NoError(f, l.Clear(f.Context())) }()
	c, err := f.Candidate(l)
	if err != nil {
		return err
	}
	return l.Move(f.Context(), c)
}

// Land lands the worktree on main, which must succeed.
func (f *Fixture) Land(w git.Worktree, strategy api.Strategy) {
	f.Helper()
	require.NoError(f, f.TryToLand(LandingOf(w, strategy)))
}

// RefusedLanding checks that a landing fails for a reason, and leaves every branch as it was.
func (f *Fixture) RefusedLanding(l land.Landing, reason api.LandFailure) land.Refusal {
	f.Helper()
	before := f.Sh(f.Repo, "git for-each-ref")
	var refusal *land.Refusal
	require.ErrorAs(f, f.TryToLand(l), &refusal)
	require.Equal(f, reason, refusal.Reason, refusal.Cause)
	require.Equal(f, before, f.Sh(f.Repo, "git for-each-ref"))
	return *refusal
}

// Preview returns a landing's preview, and checks that making it changed nothing.
func (f *Fixture) Preview(l land.Landing) api.LandingPreview {
	f.Helper()
	before := f.Contents(l.CommonDir)
	preview, err := l.Preview(f.Context())
	require.NoError(f, err)
	require.Equal(f, before, f.Contents(l.CommonDir), "a preview writes nothing to the repository")
	return preview
}

// LandAsPreviewed lands, and checks that the branch gets exactly the previewed change. It returns that change in the
// form of `git diff --name-status`.
func (f *Fixture) LandAsPreviewed(l land.Landing) string {
	f.Helper()
	preview := f.Preview(l)
	require.Nil(f, preview.Refusal)
	l.Request.Preview = preview.Token
	require.NoError(f, f.TryToLand(l))

	var patches strings.Builder
	for _, file := range preview.Files {
		patches.WriteString(file.Patch)
	}
	change := preview.Base + " " + l.Request.Into
	require.Equal(f, strings.TrimSuffix(patches.String(), "\n"), f.Sh(f.Repo, "git -c core.abbrev=12 diff "+change))
	return strings.ReplaceAll(f.Sh(f.Repo, "git diff --name-status "+change), "\t", " ")
}
