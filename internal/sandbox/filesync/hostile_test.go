package filesync

import (
	"encoding/gob"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/land"
)

// lie stands in for a guest that has been taken over. It claims that the work has certain files, and sends the
// same content for all of them.
func (f *fixture) lie(claims table, content string) error {
	return f.syncWith(DepthWork, func(conn net.Conn) {
		w := newWire(conn)
		for requests := gob.NewDecoder(w.in); w.err == nil; w.flush() {
			var req request
			if requests.Decode(&req) != nil {
				return
			}
			switch {
			case req.Area == areaGit:
				w.putError(answer(w, req, filepath.Join(f.work, ".git")))
			case req.Verb == verbScan:
				w.putFlag(true)
				w.putDelta(delta{entries: claims})
				w.putFlag(true)
				w.putError(nil)
			case req.Verb == verbGet:
				w.putFlag(true)
				for _, c := range req.Changes {
					if c.hasContent() {
						w.putFlag(true)
						w.putContent(strings.NewReader(content))
					}
				}
				w.putError(nil)
			default:
				w.putError(answer(w, req, f.work))
			}
		}
	})
}

var claimedFile = entry{Mode: kindFile | 0o644, Size: 1, Sum: "any"}

func TestNoNameLeadsOutOfTheWorktreeOrIntoGit(t *testing.T) {
	f := newSession(t, "")
	claims := table{
		"setuid": {Mode: kindFile | 0o4755, Size: 1}, "device": {Mode: 0o020644}, "shared": {Mode: kindFile | 0o666, Size: 1},
	}
	for _, name := range []string{
		"../escaped", "src/../../escaped", f.top + "/escaped", "", ".", "src//x", "x\x00y", strings.Repeat("d/", 600) + "x",
		".git", ".git/config", ".GIT", "src/.git", "src/.Git/hooks/x", "src/.g\u200cit/config", "src/GIT~1/config", "src/.git. /config", ownPrefix,
	} {
		claims[name] = claimedFile
	}
	before := f.contents(filepath.Dir(f.plan.Dir))
	require.NoError(t, f.lie(claims, "x"))
	assert.Equal(t, before, f.contents(filepath.Dir(f.plan.Dir)))
	assert.NoFileExists(t, filepath.Join(f.top, "escaped"))
}

func TestNothingIsWrittenOrReadThroughALink(t *testing.T) {
	f := newSession(t, "echo private >$TOP/private")
	f.inside("ln -s $TOP top; ln -s $TOP/private file; ln -s src near")
	f.sync(DepthWork)

	require.NoError(t, f.lie(table{"top/private": claimedFile, "top/shop/.gitignore": claimedFile, "file": claimedFile, "near/b.txt": claimedFile}, "x"))
	assert.Equal(t, "private\nb", f.outside("cat $TOP/private src/b.txt"))
	assert.Empty(t, f.user("git status --short"))
	f.inside("! grep -rqx private .")
}

func TestFilesComeBackPlain(t *testing.T) {
	f := newSession(t, "")
	f.inside("mkfifo pipe; touch tool; chmod 6777 tool; git init -q nested; echo code >nested/code; git init -q --bare bare")
	f.sync(DepthLast)

	found := f.contents(f.plan.Dir)
	assert.Equal(t, "-rwxr-xr-x ", found["tool"])
	assert.Contains(t, found, "nested/code")
	for _, name := range []string{"pipe", "nested/.git", "bare/HEAD"} {
		assert.NotContains(t, found, name)
	}
}

func TestASandboxCantFillTheDisk(t *testing.T) {
	f := newSession(t, "")
	f.plan.QuotaBytes = 1 << 20
	f.inside("truncate -s 2M large; echo small >small")
	problem := api.AsProblem(f.try(DepthWork))
	assert.Equal(t, CodeLeftInside, problem.Code)
	assert.Contains(t, problem.Detail, "large: a sandbox may add at most 1.0 MiB")
	assert.Equal(t, "?? small", f.outside("git status --short"))

	f.inside("git add large; git commit -qm 'it deflates to little'; rm large")
	assert.ErrorContains(t, f.try(DepthWork), "its commits: a sandbox may add at most")
	f.inside("git reset -q --hard HEAD~; seq 300 | xargs touch")
	assert.ErrorContains(t, f.try(DepthWork), "a sandbox may add at most")
	f.inside("seq 300 | xargs rm")
	f.sync(DepthWork)

	assert.ErrorIs(t, f.lie(table{"understated": claimedFile}, strings.Repeat("x", 2<<20)), errGarbled)
	assert.Equal(t, "?? small", f.outside("git status --short"))
}

func TestWorkPastALimitStaysInsideAndIsNamed(t *testing.T) {
	for why, script := range map[string]string{
		"its path is too long": `mkdir -p $(printf '%0200d/' 1 2 3 4 5 6)`,
		"over 1000 branches":   `seq 1001 | sed "s|.*|$(git rev-parse HEAD) refs/heads/b&|" >.git/packed-refs`,
		"is too large":         `git commit -q --allow-empty -m large; object=.git/objects/$(git rev-parse HEAD | sed 's|..|&/|'); chmod +w $object; truncate -s 513M $object`,
	} {
		t.Run(why, func(t *testing.T) {
			f := newSession(t, "")
			f.inside(script + "; echo work >file")
			problem := api.AsProblem(f.try(DepthWork))
			assert.Equal(t, CodeLeftInside, problem.Code)
			assert.Contains(t, problem.Detail, why)
			assert.Equal(t, "?? file", f.outside("git status --short"))
		})
	}
}

func TestAGarbledAnswerChangesNothing(t *testing.T) {
	f := newFolder(t)
	f.outside("echo work >file")
	f.sync(DepthWork)
	for _, garbage := range []string{"", "\x00\x00", "HTTP/1.1 502", "\x01\xff\xff\xff\xff\x0f", "\x01\x00\xff\xff\xff\xff\x0f", "\x01\x00\x01\xff\xff\xff\x7f"} {
		assert.Error(t, f.syncWith(DepthWork, func(conn net.Conn) {
			_ = gob.NewDecoder(conn).Decode(new(request))
			_, _ = conn.Write([]byte(garbage))
		}), "%q", garbage)
	}
	assert.Equal(t, "work", f.outside("cat file"))
}

func TestBadObjectsNeverReachTheRepository(t *testing.T) {
	const tools = `blob=$(echo x | git hash-object -w --stdin); loose() { echo .git/objects/$(echo $1 | sed 's|..|&/|'); }
		tree() { printf '%s\t%s\n' "$1" "$2" | git mktree --missing; }
		tip() { echo $1 >.git/refs/heads/andon/s1; }; commit() { tip $(git commit-tree -m bad $1); }
		`
	for name, test := range map[string]struct{ script, why string }{
		"a .git in a tree":    {`commit $(tree "100644 blob $blob" .GIT)`, "hasDotgit"},
		"a .. in a tree":      {`commit $(tree "100644 blob $blob" ..)`, "hasDotdot"},
		"a hostile submodule": {`commit $(tree "100644 blob $(printf '[submodule "x"]\nurl = -oProxyCommand=x\n' | git hash-object -w --stdin)" .gitmodules)`, "gitmodulesUrl"},
		"a missing file":      {`commit $(tree "100644 blob $blob" x); rm $(loose $blob)`, "missing"},
		"a forged file":       {`commit $(tree "100644 blob $blob" x); mv -f $(loose $(echo y | git hash-object -w --stdin)) $(loose $blob)`, "corrupt"},
		"a corrupt pack":      {`commit $(tree "100644 blob $blob" x); git repack -qd; for p in .git/objects/pack/*.pack; do test -e ${p%pack}keep || { chmod +w $p; truncate -s -30 $p; }; done`, "index-pack"},
		"a file as a commit":  {`tip $blob`, "is a blob"},
		"a billion files":     {`kind="100644 blob"; for n in $(seq 9); do blob=$(for i in $(seq 10); do printf '%s %s\t%s\n' "$kind" $blob $i; done | git mktree); kind="40000 tree"; done; commit $blob`, "too many files"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSession(t, "")
			const repository = "find .git/objects -type f | sort; git show-ref"
			before := f.user(repository)
			f.inside(tools + test.script + "; echo work >file")

			problem := api.AsProblem(f.try(DepthWork))
			assert.Equal(t, CodeLeftInside, problem.Code)
			assert.Contains(t, problem.Detail, test.why)
			assert.Equal(t, before, f.user(repository))
			assert.Equal(t, "?? file", f.outside("git status --short"))
		})
	}
}

func TestTheUsersRepositoryIsOutOfReach(t *testing.T) {
	f := newSession(t, "git branch other; git tag v1")
	const repository = "cat .git/config; ls .git/hooks .git/info .git/objects/info; git status --short; git show-ref | grep -v andon/"
	before := f.user(repository)
	f.inside(`git commit -q --allow-empty -m one; git commit -q --allow-empty -m two; git branch -f main; git branch other; git tag -f v1; git tag v2
		git replace --graft HEAD; git notes add -m note; git update-ref refs/remotes/origin/main HEAD; git update-ref refs/andon/trash/s1 HEAD
		git config core.fsmonitor false; mkdir .git/hooks .git/objects/info; touch .git/hooks/post-commit
		git rev-parse HEAD | tee .git/info/grafts .git/shallow; echo $TOP >.git/objects/info/alternates
		echo "$(git rev-parse HEAD) refs/heads/../../../heads/other" >.git/packed-refs; echo 'ref: refs/heads/main' >.git/HEAD`)
	f.sync(DepthLast)

	assert.Equal(t, before, f.user(repository))
	assert.Equal(t, "two\none\nfirst", f.user("git log --format=%s andon/s1"))
}

func TestABranchThatTheUserHasCheckedOutIsNotMoved(t *testing.T) {
	f := newSession(t, "")
	f.inside("git checkout -q --detach")
	f.sync(DepthWork)
	f.user("git checkout -q andon/s1")

	f.inside("git checkout -q andon/s1; git commit -q --allow-empty -m one")
	assert.ErrorContains(t, f.try(DepthWork), "andon/s1 is checked out in")
	assert.Equal(t, "first", f.user("git log --format=%s"))
}

func TestOurGitRunsNothingThatASandboxWrote(t *testing.T) {
	f := newSession(t, `for key in filter.tidy.clean filter.tidy.smudge 'filter.a "b.process' merge.tidy.driver; do git config "$key" 'sh tidy.sh'; done`)
	f.inside(`echo "touch $TOP/ran; cat" >tidy.sh; echo '* filter=tidy merge=tidy' >.gitattributes; git add .; git commit -qm trap; echo edit >>a.txt`)
	f.sync(DepthWork)

	w, ctx := f.plan.Checkout, t.Context()
	_, err := diff.Current(ctx, *w, "")
	require.NoError(t, err)
	require.NoError(t, f.landing().Take(ctx))
	work, err := f.landing().Taken(ctx)
	require.NoError(t, err)
	require.NoError(t, f.landing().CheckOut(ctx, land.Candidate{Commit: work}, nil))
	fork, err := create.PlanFork(ctx, *w, work, git.Request{ID: "s2", Root: filepath.Join(f.top, "worktrees"), Scratch: filepath.Join(f.top, "scratch2")})
	require.NoError(t, err)
	_, err = create.Worktree(ctx, fork, nil)
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(w.Path))
	_, err = create.Restore(ctx, *w, nil)
	require.NoError(t, err)
	assert.NoFileExists(t, filepath.Join(f.top, "ran"))

	f.outside("git hash-object a.txt")
	assert.FileExists(t, filepath.Join(f.top, "ran"), "the user's own git does run it")
}

func TestAFullHomeHoldsNoWorkUp(t *testing.T) {
	f := newFolder(t)
	f.plan.QuotaBytes = 1 << 20
	f.sync(DepthWork)
	f.inside("truncate -s 900K work ../home/installed; echo turn >../home/history")
	f.sync(DepthLast)
	f.requireSame()
	assert.Equal(t, "history", f.sh(f.plan.Home, "ls"))
}

// A script stands in for git-lfs, which reads git's settings in the same way, and prefers them to a .lfsconfig.
func TestASandboxCannotChooseTheServerThatLFSCalls(t *testing.T) {
	for own, want := range map[string]string{"": "file:///dev/null", "git config lfs.url https://example.com/lfs": "https://example.com/lfs"} {
		t.Run(want, func(t *testing.T) {
			f := newSession(t, own)
			f.user(`printf '#!/bin/sh\ngit config lfs.url >%s/server; cat' "$TOP" >"$TOP/git-lfs"; chmod +x "$TOP/git-lfs"`)
			f.user("git config filter.lfs.clean '" + filepath.Join(f.top, "git-lfs") + " clean -- %f'")
			f.inside(`git config -f .lfsconfig lfs.url https://example.org/theirs; echo 'big filter=lfs' >.gitattributes; echo big >big`)
			f.sync(DepthWork)
			_, err := diff.Current(t.Context(), *f.plan.Checkout, "")
			require.NoError(t, err)
			assert.Equal(t, want, f.sh(f.top, "cat server"))
		})
	}
}
