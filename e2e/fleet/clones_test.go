package fleet

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// publish makes a bare clone of the repository, and returns its folder and its URL.
func publish(a *harness.Andon) (origin, url string) {
	origin = a.Path("shop.git")
	a.Git(a.Repo, "clone", "--bare", ".", origin)
	return origin, "file://" + origin
}

func inRemote(url, script string) api.NewSession {
	request := harness.Script(script)
	request.Repo = url
	return request
}

func TestWorkersCloneAURLOnceAndLandOnItInTurn(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	origin, url := publish(a)
	a.WriteFile(a.Config, fmt.Sprintf("[[repos]]\npath = %q\n%s\n", url, harness.GatedCheck))
	var sessions []*harness.Session
	for _, name := range []string{"one", "two"} {
		a.StartWorker(name, "--label", "name="+name)
		request := inRemote(url, "echo text > "+name)
		request.Title = name
		request.Labels = map[string]string{"name": name}
		sessions = append(sessions, harness.RunSession(t, a, request))
	}
	assert.Equal(t, url, sessions[0].Get().Repo)
	assert.Equal(t, "main", sessions[0].Get().Worktree.Base)

	for _, s := range sessions {
		harness.QueueLanding(t, a, s, api.NewLanding{})
	}
	sessions[0].AwaitEvents("land.started", 1)
	a.WriteFile(a.Path("repo/theirs"), "text\n")
	a.Commit(a.Repo, "theirs")
	a.Git(a.Repo, "push", origin, "main", "main:dev")
	a.WriteFile(a.Path("gate"), "")
	harness.RequireLanded(t, a, sessions[0])
	landed := harness.RequireLanded(t, a, sessions[1])

	assert.Equal(t, landed.Commit, a.Git(origin, "rev-parse", "main"))
	assert.Equal(t, "two\none\ntheirs\nStart", a.Git(origin, "log", "--format=%s", "main"))
	assert.Equal(t, "README.md one\nREADME.md one theirs\nREADME.md one theirs two\n", a.ReadFile(a.Path("checks")))
	assert.Empty(t, harness.Must(a.Client.Diff(a.Context(), sessions[1].ID, ""))(t).Files)
	assert.Empty(t, harness.Must(a.Client.Remove(a.Context(), sessions[1].ID, api.RemoveOptions{}))(t).KeptBranch)

	for base, want := range map[string]string{"": "main", "dev": "dev"} {
		later := a.Session(a.MustRun("new", "--repo", url, "--base", base, "--label", "name=one", "--", "true"))
		assert.Equal(t, a.Git(origin, "rev-parse", want), later.Get().Worktree.BaseCommit)
	}
	assert.Len(t, harness.Must(filepath.Glob(a.Path("w-one/clones/*/*")))(t), 1)
	assert.Equal(t, api.RepoInfo{Root: url, Branch: "main", HasCheck: true}, harness.Must(a.Client.Repo(a.Context(), url))(t))
}

func TestAPushLandsOnceThroughAKillAndARejectedPushIsReported(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	a.Env = append(a.Env, "PATH="+filepath.Dir(harness.WriteScript(t, a, "bin/git", harness.CrashingGit))+":"+os.Getenv("PATH"))
	origin, url := publish(a)
	w := a.StartWorker("box")
	s := harness.RunSession(t, a, inRemote(url, "true"))
	subjects := "Start"

	for _, step := range []string{"before push", "after push"} {
		a.WriteFile(s.Path("README.md"), step+"\n")
		a.WriteFile(a.Path("fuse"), step+" --quiet\n")
		harness.QueueLanding(t, a, s, api.NewLanding{Message: step})
		a.Await("the kill "+step, w.Process().Exited)
		w.Restart()

		assert.Equal(t, harness.RequireLanded(t, a, s).Commit, a.Git(origin, "rev-parse", "main"))
		subjects = step + "\n" + subjects
		require.Equal(t, subjects, a.Git(origin, "log", "--format=%s", "main"))
	}

	harness.WriteScript(t, a, "shop.git/hooks/pre-receive", "echo main is protected; exit 1")
	a.WriteFile(s.Path("README.md"), "refused\n")
	harness.QueueLanding(t, a, s, api.NewLanding{})
	require.Equal(t, api.LandRefused, harness.AwaitLandingEnd(a, s).State)
	assert.Contains(t, harness.Payloads[api.LandFailed](s)[0].Output, "main is protected")
	assert.Len(t, harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Files, 1)
}

func TestABadGitURLIsRefusedAndLeavesNoTrace(t *testing.T) {
	a := harness.Start(t)
	for _, url := range []string{"ext::touch hunter2", "https://me:hunter2@127.0.0.1/shop.git"} {
		harness.AssertRefused(t, harness.ErrorOf(a.Client.CreateSession(a.Context(), api.NewSession{Repo: url})), http.StatusUnprocessableEntity, "bad_repo")
		assert.Equal(t, "bad_repo", a.Do(a.Request("PUT", "/dispatch", fmt.Sprintf(`{"repo": %q}`, url))).Problem().Code)
	}
	assert.Empty(t, harness.Must(a.Client.ReadEvents(a.Context(), api.EventQuery{}))(t).Events)

	missing := a.Create(api.NewSession{Repo: "file://" + a.Path("nothing.git")}).AwaitStatus(api.Ended)
	assert.True(t, strings.HasPrefix(missing.Error, "can't fetch file://"), missing.Error)
}
