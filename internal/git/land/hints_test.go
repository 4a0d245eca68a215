package land_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gittest"
)

func TestFollowingTheAdviceOfARefusedLandingLandsTheWork(t *testing.T) {
	t.Parallel()
	const (
		nested    = "git init -q app; (cd app; echo code >code; git add .; git commit -qm code)\n"
		secret    = "echo KEY=1 >.env.local\n"
		exclude   = `echo app >>"$REPO/.git/info/exclude"; echo .env.local >>"$REPO/.git/info/exclude"` + "\n"
		elsewhere = `cd "$REPO"; git switch -qc side; git worktree add -q --lock ../second main; mv ../second ../away`
		diverge   = `cd "$REPO"; git switch -qc side; echo a >c; git add c; git commit -qm a; git switch -q main; echo b >c; git add c; git commit -qm b;`
	)
	clash := gittest.EditLine("1", "ours") + "git commit -qam ours\n" + gittest.InUserRepo(gittest.EditLine("1", "theirs")+"git commit -qam theirs")
	for name, c := range map[string]struct{ script, advice, fix, lands string }{
		"a half-done merge": {clash + "! git merge -q main", "Finish or abort it", "git checkout -q --theirs a.txt; git commit -qam merged", "A work"},
		"conflicts of a stash": {
			gittest.EditLine("1", "stashed") + "git stash -q\n" + gittest.EditLine("1", "ours") + "git commit -qam ours; ! git stash pop -q",
			"Resolve them", "git checkout -q --ours a.txt; QUOTED a.txt", "M a.txt\nA work",
		},
		"a nested repository, included": {nested, "Move its .git out", `mv app/.git "$TOP/app.git"`, "A app/code\nA work"},
		"a nested repository, left out": {nested + "git add app; git commit -qm app", "To leave it out", "QUOTED app\n" + exclude + "test -f app/code", "A work"},
		"a secret, deleted":             {secret, "or delete it", "rm .env.local", "A work"},
		"a secret, ignored":             {secret + "git add .; git commit -qm oops", "or ignore it", exclude + "QUOTED .env.local; test -f .env.local", "A work"},
		"a key that can't sign":         {"git config commit.gpgSign true; git config gpg.program false", "can't sign", `cd "$REPO"; QUOTED`, "A work"},
		"a locked key":                  {"git config commit.gpgSign true; git config gpg.program false", "unlock the key", signer, "A work"},
		"the user's file in the way":    {`echo mine >"$REPO/work"`, "or move them", `mv "$REPO/work" "$REPO/mine"`, "A work"},
		"the user's edit in the way": {
			gittest.EditLine("1", "ours") + gittest.InUserRepo(gittest.EditLine("20", "mine")), "Commit or move them", `git -C "$REPO" commit -qam mine`, "M a.txt\nA work",
		},
		"the user's merge":           {diverge + "! git merge -q side", "Finish or abort it", `git -C "$REPO" merge --abort`, "A work"},
		"the user's rebase":          {diverge + "! git rebase -q side", "Finish or abort that", `git -C "$REPO" rebase --abort`, "A work"},
		"the user's bisection":       {`cd "$REPO"; git bisect start; git checkout -q --detach`, "Finish or abort that", `git -C "$REPO" bisect reset`, "A work"},
		"two checkouts of the base":  {`git worktree add -qf "$TOP/second" main`, "Switch one", `git -C "$TOP/second" switch -qc side`, "A work"},
		"a lost checkout, put back":  {elsewhere, "Put it back", `mv "$TOP/away" "$TOP/second"`, "A work"},
		"a lost checkout, forgotten": {elsewhere, "remove that worktree", `git worktree remove -ff "$TOP/second"`, "A work"},
		"a deleted base":             {`cd "$REPO"; git switch -qc side; git branch -qD main`, "create that branch", "git branch main side", "A work"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session("echo work >work\n" + c.script)

			f.FollowHint(f.TryToLand(gittest.LandingOf(w, api.Squash)), c.advice, w, w.Path, c.fix)

			assert.Equal(t, c.lands, f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
		})
	}
}

func TestWorkLandsOnAnotherBranchWhenTheOneThatWasNamedIsRefused(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo work >work")
	l := gittest.LandingOf(w, api.Squash)
	for into, advice := range map[string]string{w.Branch: "other than the session's own", "mian": "name another to land into"} {
		l.Request.Into = into
		require.ErrorContains(t, f.TryToLand(l), advice)
	}

	assert.Equal(t, "A work", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

// pushForReview does git's part of opening a pull request.
func pushForReview(f *gittest.Fixture, w git.Worktree) error {
	l := gittest.LandingOf(w, api.Squash)
	l.Request.PullRequest = true
	defer func() { require.NoError(f, l.Clear(f.Context())) }()
	if err := l.Take(f.Context()); err != nil {
		return err
	}
	work, err := l.Taken(f.Context())
	require.NoError(f, err)
	remote, err := l.Remote(f.Context())
	if err == nil {
		_, err = l.Push(f.Context(), remote, work)
	}
	return err
}

// pushedFiles lists the files that any commit of the pull request touches.
func pushedFiles(f *gittest.Fixture, w git.Worktree) string {
	return f.Sh(f.Dir, "git -C origin.git log --format= --name-only main.."+w.Branch+" | sort -u | xargs")
}

func TestFollowingTheAdviceOfARefusedPullRequestPushesTheWork(t *testing.T) {
	t.Parallel()
	const fill = `cd "$REPO"; eval "$(echo "QUOTED" | sed "s,URL,$TOP/origin.git,; s,REMOTE,one,")"`
	for name, c := range map[string]struct{ before, script, advice, fix, pushed string }{
		"no remote": {"git remote remove origin", "", "add one with", fill, "work"},
		"two remotes, neither fetched": {
			`git remote remove origin; git remote add one "$TOP/origin.git"; git remote add two "$TOP/none.git"`, "", "can't tell which remote", fill, "work",
		},
		"a base that is not pushed": {
			gittest.EditLine("1", "local") + "git commit -qam local", gittest.EditLine("1", "mine"), "Push main", "git push -q origin main", "a.txt work",
		},
		"a secret in a commit": {
			"", "echo KEY=1 >.env.local; git add .; git commit -qm oops; git rm -q .env.local; git commit -qm gone",
			"take it out of them", "git reset -q --soft main; git commit -qm work", "work",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.AddRemote()
			f.Sh(f.Repo, c.before)
			w := f.Session("echo work >work\n" + c.script)

			f.FollowHint(pushForReview(f, w), c.advice, w, w.Path, c.fix)

			require.NoError(t, pushForReview(f, w))
			assert.Equal(t, c.pushed, pushedFiles(f, w))
		})
	}
}

func TestPullingAsAdvisedKeepsAReviewersCommitInThePullRequest(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, work, more string }{
		"committed work":            {"", gittest.AddFile("work"), gittest.AddFile("more")},
		"uncommitted work":          {"", "echo work >work", "echo more >more"},
		"a base that is not pushed": {gittest.AddFile("private"), gittest.AddFile("work"), gittest.AddFile("more")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.AddRemote()
			f.Sh(f.Repo, c.before)
			w := f.Session(c.work)
			require.NoError(t, pushForReview(f, w))
			f.Sh(f.Dir, "git clone -qb "+w.Branch+" origin.git reviewer; cd reviewer\n"+gittest.AddFile("review")+"git push -q")
			f.Sh(w.Path, c.more)

			f.FollowHint(pushForReview(f, w), "commit the work, run", w, w.Path, "git add .; git commit -qm rest || true; QUOTED")

			require.NoError(t, pushForReview(f, w))
			assert.Equal(t, "more review work", pushedFiles(f, w))
			assert.Equal(t, "more\nreview\nwork", f.Sh(f.Dir, "git -C origin.git diff --name-only main "+w.Branch))
		})
	}
}

func TestLandingAgainOnceTheRemoteAnswersLandsTheWorkOnce(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.UseClone("sha1")
	w := f.Plan("origin/main")
	f.Create(w)
	f.Sh(w.Path, gittest.AddFile("work"))
	l := gittest.LandingOf(w, api.Squash)
	c, err := f.Candidate(l)
	require.NoError(t, err)
	f.Sh(f.Dir, "mv origin.git away.git")

	f.FollowHint(l.Publish(t.Context(), c), "land again once the remote answers", w, f.Dir, "mv away.git origin.git")

	f.Publish(w)
	assert.Equal(t, "work\nfirst", f.Sh(f.Dir, "git -C origin.git log --format=%s main"))
}
