package filesync

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/land"
)

func TestTheCloneHasTheBranchAndTheBaseAndNothingPrivate(t *testing.T) {
	f := newSession(t, `git tag -am release v1; git remote add origin https://ada:hunter2@example.invalid/shop; git config credential.helper store
		git checkout -qb private; echo diary >diary; git add diary; git commit -qm diary; git checkout -q main
		echo 'exit 1' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; echo scratch >>.git/info/exclude; echo KEY=1 >.env`)

	assert.Equal(t, "refs/heads/andon/s1\nrefs/heads/main\nrefs/tags/v1", f.inside("git for-each-ref --format='%(refname)'"))
	assert.Equal(t, "## andon/s1\nv1\nKEY=1", f.inside("touch scratch; git fsck --strict; git status -sb; git describe; cat .env"))
	assert.NotRegexp(t, "hunter2|credential|remote", f.inside("git config --list"))
	assert.NotContains(t, f.inside("git cat-file --batch --batch-all-objects"), "diary")
	assert.Equal(t, "Ada ada@example.com", f.inside("git commit -q --allow-empty -m x; git log -1 --format='%an %ae'"))
}

func TestCommitsAndWhatIsStagedComeOut(t *testing.T) {
	f := newSession(t, "")
	for _, script := range []string{
		"echo 1 >>a.txt; git commit -qam one; git mv src/b.txt src/c.txt; echo staged >>a.txt; git add a.txt; echo unstaged >>a.txt; echo new >new",
		"git commit -q --amend -m amended; echo forced >forced.log; git add -f forced.log; chmod +x new; git add new",
		"git update-index --index-version 4; git rm -qr --cached src; git commit -qm packed; git gc -q",
		"git reset -q --hard HEAD~2; git clean -qfd",
	} {
		f.inside(script)
		f.sync(DepthWork)
		f.requireSameGit()
		f.requireSame()
	}
	assert.Equal(t, "## andon/s1", f.outside("git status -sb"))
	assert.Equal(t, "first", f.user("git fsck --strict --no-dangling; git status --short; git log --format=%s"))
}

func TestChangesToTheWorktreesGitGoIn(t *testing.T) {
	f := newSession(t, "")
	f.inside("echo 1 >>a.txt; git commit -qam one; echo intended >intended; git add -N intended")
	f.sync(DepthWork)

	f.outside("git reset -q --hard HEAD~; echo two >two; git add two; git commit -qm two; echo staged >src/b.txt; git add src")
	f.inside("echo theirs >theirs; git add theirs")
	f.sync(DepthWork)
	assert.Equal(t, "two\nfirst\n A intended\nM  src/b.txt\nA  theirs", f.inside("git fsck --no-dangling; git log --format=%s; git status --short"))
	assert.Equal(t, "M  src/b.txt\nA  theirs\n?? intended", f.outside("git status --short"))
	f.requireSame()
}

func TestTheBaseFollowsAndAMergeOfItShowsOutside(t *testing.T) {
	f := newSession(t, "")
	f.user("sed -i.old 1s/.*/user/ a.txt; git commit -qam user")
	f.inside("sed -i.log 1s/.*/agent/ a.txt; git commit -qam agent")
	f.sync(DepthWork)

	assert.Equal(t, "UU a.txt", f.inside("git merge main >/dev/null || git status --short"))
	f.sync(DepthWork)
	f.requireSameGit()

	f.newSandbox()
	f.sync(DepthWork)
	f.requireSameGit()
	f.inside("echo both >a.txt; git commit -qam merged")
	f.sync(DepthWork)
	f.requireSameGit()
	assert.Equal(t, "merged", f.outside("git log --merges --format=%s"))
}

func TestIfBothSidesCommitNeitherIsLost(t *testing.T) {
	f := newSession(t, "")
	ours := f.outside("echo ours >ours; git add ours; git commit -qm ours; git rev-parse HEAD")
	f.inside("echo theirs >theirs; git add theirs; git commit -qm theirs")
	f.sync(DepthWork)

	f.requireSameGit()
	assert.Equal(t, "theirs\nfirst\nA  ours", f.outside("git log --format=%s; git status --short"))
	assert.Equal(t, "displaced/"+ours+" ours", f.kept())
}

func TestOtherBranchesAndStashesAreKeptAndComeBack(t *testing.T) {
	f := newSession(t, "")
	stray := f.inside(`commit() { git commit -q --allow-empty -m "$1"; }
		git checkout -q --detach; commit stray; git rev-parse HEAD; git checkout -q main; commit 'on main'
		git checkout -qb spare andon/s1; git checkout -qb feature; commit feature
		for n in 1 2; do echo $n >a.txt; git stash push -qm "stash $n"; done`)
	f.sync(DepthLast)

	assert.Equal(t, "detached/"+stray+" stray\nheads/feature feature\nheads/main on main\nstash/0 On feature: stash 1\nstash/1 On feature: stash 2", f.kept())
	assert.Equal(t, "andon/s1 first\nmain first", f.user("git stash list; git branch --format='%(refname:short) %(subject)'"))
	f.requireSameGit()

	f.newSandbox()
	f.sync(DepthWork)
	assert.Equal(t, "feature\n2\nfirst", f.inside("git branch --show-current; git stash pop -q; cat a.txt; git log --format=%s main"))
	f.inside("git checkout -q andon/s1; git merge -q feature")
	f.sync(DepthLast)
	assert.Equal(t, "detached/"+stray+" stray\nheads/main on main\nstash/0 On feature: stash 1", f.kept())
	assert.Equal(t, "## andon/s1\n M a.txt", f.outside("git status -sb"))
}

func (f *fixture) landing() land.Landing {
	return land.Landing{Worktree: *f.plan.Checkout, Request: api.LandRequested{ID: "l1", NewLanding: api.NewLanding{Into: "main", Message: "Land"}}}
}

func TestNothingComesOutOfATrial(t *testing.T) {
	f := newSession(t, "echo KEY=1 >.env")
	commit := f.outside("echo 1 >>a.txt; git commit -qam candidate; git rev-parse HEAD")
	require.NoError(t, f.landing().CheckOut(t.Context(), land.Candidate{Commit: commit}, f.plan.Copy))
	f.newSandbox()
	f.plan.Dir, f.plan.Trial, f.plan.Home = f.landing().TrialDir(), true, ""
	f.sync(DepthWork)
	f.requireSame()
	f.requireSameGit()

	files, refs := f.contents(f.plan.Dir), f.outside("git show-ref --head")
	f.inside("git checkout -q andon/s1; rm a.txt; echo x >x.log; git commit -qam check; git branch other")
	f.sync(DepthLast)
	assert.Equal(t, files, f.contents(f.plan.Dir))
	assert.Equal(t, refs, f.outside("git show-ref --head"))
}

func TestALargeRepositorySendsOnlyRecentHistory(t *testing.T) {
	f := newFolder(t)
	f.sh(f.top, `git init -qb main shop; cd shop; git config user.name Ada; git config user.email ada@example.com
		for n in $(seq 150); do printf 'commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata 0\nM 644 inline n\ndata <<E\n%d\nE\n' $n $n; done | git fast-import --quiet
		git reset -q --hard; : >.git/objects/pack/ballast`)
	require.NoError(t, os.Truncate(filepath.Join(f.top, "shop/.git/objects/pack/ballast"), 1<<30))
	f.startSession()
	assert.Equal(t, "101", f.inside("git fsck; git rev-list --count HEAD"))

	f.user("git checkout -qb old main~120; echo old >old; git add old; git commit -qm old; git checkout -q main; git merge -q old")
	f.inside("git commit -q --allow-empty -m agent")
	f.sync(DepthWork)
	merged := f.inside("git merge -q main; git fsck; git rev-parse HEAD")
	f.sync(DepthWork)
	assert.Equal(t, merged+"\nold", f.outside("git fsck; git rev-parse HEAD; cat old"))
}

func TestUnusualRepositoriesWork(t *testing.T) {
	for name, script := range map[string]string{
		"SHA-256":   "git init -qb main --object-format=sha256 shop; cd shop; fill",
		"shallow":   "git init -qb main origin; cd origin; fill; git commit -q --allow-empty -m two; git clone -q --depth 1 file://$PWD ../shop",
		"sparse":    "git init -qb main shop; cd shop; fill; git sparse-checkout set --cone none",
		"submodule": "git init -qb main shop; cd shop; fill; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD | tr 0-8 1-9),lib; git commit -qm lib",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.sh(f.top, `export GIT_AUTHOR_NAME=A GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=A GIT_COMMITTER_EMAIL=a@example.com
				fill() { mkdir src; echo a >a; echo b >src/b; git add .; git commit -qm first; }; `+script)
			f.startSession()
			assert.Empty(t, f.inside("git fsck; git status --short"))
			f.inside("echo 1 >>a; git commit -qam one")
			f.sync(DepthWork)
			f.requireSameGit()
		})
	}
}

func TestWorkCantLandInTheMiddleOfARebase(t *testing.T) {
	f := newSession(t, "")
	f.inside("git commit -q --allow-empty -m one; git rebase -q --exec false main >/dev/null || test -d .git/rebase-merge")
	f.sync(DepthWork)
	assert.ErrorContains(t, f.landing().Take(t.Context()), "half-done rebase")

	f.inside("git rebase --abort")
	f.sync(DepthWork)
	assert.NoError(t, f.landing().Take(t.Context()))
}
