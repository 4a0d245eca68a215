package landing

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func commitFile(a *harness.Andon, dir, name string) {
	a.WriteFile(dir+"/"+name, name+"\n")
	a.Commit(dir, "Add "+name)
}

// landWhatTheDiffShows lands a session from the CLI, and checks that both its diff and the branch have just these changes.
func landWhatTheDiffShows(t *testing.T, a *harness.Andon, id, into string, want ...string) {
	t.Helper()
	diff := harness.Decode[api.Diff](t, a.MustRun("diff", id, "--json"))
	var shown []string
	for _, file := range diff.Files {
		shown = append(shown, file.Path)
	}
	assert.Equal(t, want, shown, "the diff")
	before := a.Git(a.Repo, "rev-parse", into)
	a.MustRun("land", id, "--into", into, "--tree", diff.Tree)
	assert.Equal(t, want, strings.Fields(a.Git(a.Repo, "diff", "--name-only", before, into)), "the change on "+into)
}

func TestACommitThatWasDroppedFromTheBaseDoesNotLandAgain(t *testing.T) {
	a := harness.Start(t)
	commitFile(a, a.Repo, "dropped")
	s := harness.RunSession(t, a, harness.Script("echo mine > mine"))

	a.Git(a.Repo, "reset", "--hard", "HEAD~")

	landWhatTheDiffShows(t, a, s.ID, "main", "mine")
}

func TestARewindRevertsNeitherTheBaseNorALanding(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo first > first"))
	early := harness.Must(a.Client.Checkpoint(a.Context(), s.ID))(t).ID
	commitFile(a, a.Repo, "theirs")
	a.Git(s.Path("."), "merge", "main")

	a.MustRun("rewind", s.ID, early)
	landWhatTheDiffShows(t, a, s.ID, "main", "first")

	commitFile(a, s.Path("."), "second")
	landWhatTheDiffShows(t, a, s.ID, "main", "second")
	a.MustRun("rewind", s.ID, early)
	a.WriteFile(s.Path("third"), "third\n")
	landWhatTheDiffShows(t, a, s.ID, "main", "third")
}

func TestTheSameWorkLandsOnAnOlderBranchAndOnTheBase(t *testing.T) {
	a := harness.Start(t)
	a.Git(a.Repo, "branch", "release")
	commitFile(a, a.Repo, "newer")
	s := harness.RunSession(t, a, harness.Script("echo mine > mine"))

	landWhatTheDiffShows(t, a, s.ID, "release", "mine")
	landWhatTheDiffShows(t, a, s.ID, "main", "mine")
}

func TestAForkCanChangeWhatItsOriginLanded(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo one > one; echo two > two"))
	a.MustRun("land", s.ID)
	assert.Zero(t, harness.Must(a.Client.Status(a.Context(), s.ID))(t).Worktree.Behind, "a session is not behind its own landing")

	fork := a.Session(harness.Must(a.Client.Fork(a.Context(), s.ID, api.NewFork{NewSession: api.NewSession{Command: []string{"true"}}}))(t).ID)
	fork.AwaitStatus(api.Ended)
	a.WriteFile(fork.Path("two"), "edited\n")

	landWhatTheDiffShows(t, a, fork.ID, "main", "two")
}

func TestARepositoryInsideTheWorktreeDoesNotLandAsAPointer(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("git init app; echo code > app/code; git -C app add .; git -C app commit -m code; git add ."))

	assert.Equal(t, []string{"app/"}, harness.FailToLand(t, a, s, api.NewLanding{}, api.LandError).Paths)
}

func TestALandingHasTheAgentsMessage(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo x > x; git add .; git commit -m 'feat: add X' -m 'Because of Y.'"))

	a.MustRun("land", s.ID)

	assert.Equal(t, "feat: add X\n\nBecause of Y.\n", a.Git(a.Repo, "log", "-1", "--format=%B"))
}

func TestASecretLandsOnlyAsTheRefusalAdvises(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo KEY=1 > .env; echo mine > mine"))

	refused := a.Run("land", s.ID)
	require.Equal(t, 1, refused.Code)
	assert.Regexp(t, `(?s)look like secrets.*\.env.*--allow-secret FILE`, refused.Stderr)
	assert.Equal(t, []string{"Start"}, subjectsOnMain(a))

	a.MustRun("land", s.ID, "--allow-secret", ".env")
	assert.FileExists(t, a.Repo+"/.env")
}

func TestADryRunPrintsTheTokenThatLandsJustThatChange(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo mine > mine"))
	dryRun := func() string {
		printed := a.MustRun("land", s.ID, "--dry-run")
		assert.Regexp(t, `(?s)^would land on main:.*added +\+1 -0 +mine`, printed)
		return regexp.MustCompile(`--preview (\w+)`).FindStringSubmatch(printed)[1]
	}
	outdated := dryRun()
	a.WriteFile(s.Path("mine"), "changed\n")

	assert.Contains(t, a.Run("land", s.ID, "--preview", outdated).Stderr, "has changed since")
	a.MustRun("land", s.ID, "--preview", dryRun())

	assert.Equal(t, "changed\n", a.ReadFile(a.Repo+"/mine"))
	assert.Contains(t, a.Run("land", s.ID, "--dry-run").Stderr, "there is nothing to land")
}

func TestAPullRequestHasOnlyTheSessionsWork(t *testing.T) {
	a := harness.Install(t)
	path := harness.PathWith(t, a, "git", "tmux", "sh", "cat", "mkdir", "chmod")
	require.NoError(t, os.Symlink(harness.WriteScript(t, a, "gh", ghStandIn), path+"/gh"))
	a.Env = append(a.Env, "PATH="+path)
	a.Restart()
	remote := a.Path("remote.git")
	a.Git(a.Repo, "clone", "--bare", ".", remote)
	a.Git(a.Repo, "remote", "add", "origin", remote)
	a.Git(a.Repo, "fetch", "origin")
	commitFile(a, a.Repo, "unpushed")
	s := harness.RunSession(t, a, harness.Script("echo mine > mine; git add .; git commit -m 'feat: mine'"))

	a.MustRun("land", s.ID, "--pr")

	assert.Equal(t, "feat: mine\n\nmine", a.Git(remote, "log", "--name-only", "--format=%s", "main.."+s.Get().Worktree.Branch))
	assert.Contains(t, a.ReadFile(a.Path("home/pr")), "--title|feat: mine|")
}
