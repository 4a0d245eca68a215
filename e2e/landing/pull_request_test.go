package landing

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// ghStandIn is a script that stands in for gh, following the manual of `pr list` and `pr create`.
// It stores one pull request in the file ~/pr: the arguments that created it, and then its body.
const ghStandIn = `url=https://github.example/shop/pull/7
[ ! -e "$HOME/logged-out" ] || { echo 'To get started with GitHub CLI, please run:  gh auth login' >&2; exit 4; }
case "$1 $2" in
"pr list") if [ -e "$HOME/pr" ]; then echo "[{\"url\":\"$url\"}]"; else echo '[]'; fi ;;
"pr create")
	[ ! -e "$HOME/pr" ] || { echo 'a pull request for this branch already exists' >&2; exit 1; }
	{ printf '%s|' "$@"; cat; } > "$HOME/pr"; echo $url ;;
*) exit 1 ;;
esac`

func TestAPullRequestIsOpenedOnceAndNeverForced(t *testing.T) {
	a := harness.Install(t)
	path := harness.PathWith(t, a, "git", "tmux", "sh", "cat", "mkdir", "chmod")
	a.Env = append(a.Env, "PATH="+path)
	a.Restart()
	s := harness.RunSession(t, a, harness.Script("echo one > a.txt"))
	branch := s.Get().Worktree.Branch
	remote := a.Path("remote.git")
	request := api.NewLanding{PullRequest: true, Message: "--fix $(it)\n\nThe body."}
	propose := func() {
		t.Helper()
		harness.QueueLanding(t, a, s, request)
		landing := harness.AwaitLandingEnd(a, s)
		require.Equal(t, api.LandProposed, landing.State, "%+v", harness.Payloads[api.LandFailed](s))
		assert.Equal(t, "https://github.example/shop/pull/7", landing.URL)
	}

	assert.Contains(t, harness.FailToLand(t, a, s, request, api.LandError).Output, "has no remote")
	a.Git(a.Repo, "clone", "--bare", ".", remote)
	a.Git(remote, "branch", "--delete", branch)
	a.Git(a.Repo, "remote", "add", "hub", "../remote.git")
	assert.Contains(t, harness.FailToLand(t, a, s, request, api.LandError).Output, "gh is not installed")
	assert.Empty(t, a.Git(remote, "branch", "--list", branch))
	require.NoError(t, os.Symlink(harness.WriteScript(t, a, "gh", ghStandIn), path+"/gh"))
	a.WriteFile(a.Path("home/logged-out"), "")
	assert.Contains(t, harness.FailToLand(t, a, s, request, api.LandError).Output, "gh auth login")
	require.NoError(t, os.Remove(a.Path("home/logged-out")))

	propose()
	assert.Equal(t, "pr|create|--head|"+branch+"|--base|main|--title|--fix $(it)|--body-file|-|The body.", a.ReadFile(a.Path("home/pr")))
	assert.Equal(t, "1", a.Git(remote, "rev-list", "--count", "main.."+branch))
	first := a.Git(remote, "rev-parse", branch)
	a.WriteFile(s.Path("a.txt"), "two\n")
	a.Commit(s.Path("."), "Two")
	propose()
	assert.Equal(t, "two", a.Git(remote, "show", branch+":a.txt"))
	assert.Equal(t, first, a.Git(remote, "merge-base", first, branch))

	theirs := a.Git(remote, "commit-tree", "-m", "Theirs", "-p", branch, branch+"^{tree}")
	a.Git(remote, "update-ref", "refs/heads/"+branch, theirs)
	a.WriteFile(s.Path("b.txt"), "more\n")
	assert.Contains(t, harness.FailToLand(t, a, s, request, api.LandError).Output, "has commits that the session lacks")
	assert.Equal(t, theirs, a.Git(remote, "rev-parse", branch))
	a.Git(s.Path("."), "pull", "--no-rebase", remote, branch)
	propose()

	assert.Equal(t, "more", a.Git(remote, "show", branch+":b.txt"))
	assert.Equal(t, []string{"Start"}, subjectsOnMain(a))
	assert.Equal(t, "Start", a.Git(remote, "log", "--format=%s", "main"))
	harness.FailToLand(t, a, harness.RunSession(t, a, harness.Script(":")), request, api.LandEmpty)
}
