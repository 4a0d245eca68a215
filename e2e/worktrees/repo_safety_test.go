package worktrees

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// newAsUser runs a script whose last line is an `andon new`, and waits until that session has succeeded.
func newAsUser(t *testing.T, a *harness.Andon, dir, script string) *harness.Session {
	t.Helper()
	s := a.Session(harness.RunInShell(t, a, dir, script))
	ended := s.AwaitStatus(api.Ended)
	require.Equal(t, new(0), ended.ExitCode, ended.Error)
	return s
}

// filesContaining lists the files below a folder that contain a text.
func filesContaining(t *testing.T, dir, text string) (found []string) {
	t.Helper()
	// A running core creates and deletes files, so errors are ignored.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			found = append(found, strings.TrimPrefix(path, dir+"/"))
		}
		return nil
	})
	return found
}

// makesVirtualenv is a command that creates a real virtualenv, with the .pth file that an editable install of src would write.
const makesVirtualenv = `python3 -m venv --without-pip .venv && echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/shop.pth"`

func addPythonProject(t *testing.T, a *harness.Andon) {
	t.Helper()
	harness.RunInShell(t, a, a.Repo, `mkdir src; echo 'OK = True' > src/shop.py; printf '.venv\n__pycache__\n' > .gitignore
		git add .; git commit -qm Python; `+makesVirtualenv)
}

func TestAVirtualenvIsNotCopiedSoTheCheckTestsTheWork(t *testing.T) {
	a := harness.Start(t)
	addPythonProject(t, a)
	const settings = `copy = [".venv"]
		check = ".venv/bin/python -c 'import shop; assert shop.OK'"
		`
	harness.ConfigureRepo(a, settings)
	s := harness.RunSession(t, a, harness.Script("echo 'OK = False' > src/shop.py"))

	assert.NoDirExists(t, s.Path(".venv"))
	assert.Regexp(t, "Did not copy .venv: .*`setup`", strings.Join(s.Get().Notices, "\n"))
	assert.Regexp(t, "Did not copy .venv: .*`setup`", harness.FailToLand(t, a, s, api.NewLanding{}, api.LandCheck).Output)

	harness.ConfigureRepo(a, settings+fmt.Sprintf("setup = %q", makesVirtualenv))
	assert.Contains(t, harness.FailToLand(t, a, s, api.NewLanding{}, api.LandCheck).Output, "AssertionError")
	a.WriteFile(s.Path("src/shop.py"), "OK = 1\n")
	a.MustRun("land", s.ID)
}

func TestValuesFromCopiedFilesAreHiddenInWhatACheckOrASetupPrints(t *testing.T) {
	a := harness.Start(t)
	harness.RunInShell(t, a, a.Repo, `echo .env > .gitignore; git add .; git commit -qm Ignore
		printf 'export STRIPE="made-up-one"\nDB=postgres://me:made-up-two@db/shop # local\n' > .env`)
	const prints = `. ./.env; echo "saw $STRIPE"; echo "$DB" | cut -d: -f3; exit 1`
	harness.ConfigureRepo(a, fmt.Sprintf("copy = ['.env']\ncheck = %q", prints))
	s := harness.RunSession(t, a, harness.Script("echo new > new"))

	assert.Contains(t, harness.FailToLand(t, a, s, api.NewLanding{}, api.LandCheck).Output, "saw [hidden]")

	entrant := harness.Script("echo new > new")
	race := harness.Must(a.Client.CreateRace(a.Context(), api.NewRace{Prompt: "go", Entrants: []api.NewSession{entrant, entrant}}))(t)
	a.Await("the race to end", func() bool { return harness.Must(a.Client.Race(a.Context(), race.ID))(t).State == api.RaceDone })
	assert.Contains(t, a.MustRun("race", "show", race.ID, "--json"), "saw [hidden]")
	assert.Empty(t, filesContaining(t, filepath.Join(a.Data, "sessions"), "made-up"))

	harness.ConfigureRepo(a, fmt.Sprintf("copy = ['.env']\nsetup = %q", prints))
	assert.Contains(t, a.Create(harness.Script("true")).AwaitStatus(api.Ended).Error, "saw [hidden]")
	assert.NotContains(t, a.MustRun("logs", "--json")+a.MustRun("inbox", "--json"), "made-up")
}

func TestASessionFollowsItsRepoOnceThatIsMovedAndRepaired(t *testing.T) {
	for name, updatesConfig := range map[string]bool{"the config has the old path": false, "the config has the new path": true} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			const settings = `copy = [".env"]
				check = 'cat .env >> "$HOME/checked"'`
			harness.RunInShell(t, a, a.Repo, "echo .env > .gitignore; git add .; git commit -qm Ignore; echo copied > .env")
			harness.ConfigureRepo(a, settings)
			s := harness.RunSession(t, a, harness.Script("echo work >> work.txt"))

			moved := a.Path("moved")
			require.NoError(t, os.Rename(a.Repo, moved))
			a.Repo = moved
			for _, command := range []string{"diff", "land", "fork", "resume"} {
				assert.Contains(t, a.Run(command, s.ID).Stderr, "`git worktree repair`", command)
			}
			a.Git(moved, "worktree", "repair")
			if updatesConfig {
				harness.ConfigureRepo(a, settings)
			}

			assert.Contains(t, a.MustRun("diff", s.ID), "+work")
			a.Await("the session to name the new place", func() bool { return s.Get().Repo == moved })
			fork := newAsUser(t, a, moved, `"$ANDON" fork `+s.ID+` -- cat .env`)
			assert.Contains(t, fork.Output(), "copied")
			harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
			s.AwaitStatus(api.Ended)
			a.MustRun("land", s.ID)
			assert.Equal(t, "work\nwork\n", a.ReadFile(filepath.Join(moved, "work.txt")))
			assert.Equal(t, "copied\n", a.ReadFile(a.Path("home/checked")))
			a.MustRun("rm", s.ID)
			assert.NotContains(t, a.Git(moved, "worktree", "list"), s.ID)
		})
	}
}

func TestGitInASessionActsOnItsOwnWorktreeWhateverTheSharedConfigSays(t *testing.T) {
	a := harness.Start(t)
	resumed := harness.RunSession(t, a, harness.Script("echo agent > README.md; git reset --hard"))
	a.Git(a.Repo, "config", "core.worktree", a.Repo)
	a.Git(a.Repo, "config", "extensions.worktreeConfig", "true")
	a.WriteFile(a.Path("repo/README.md"), "the user's edit\n")
	harness.ConfigureRepo(a, `check = "git reset --hard"`)

	s := harness.RunSession(t, a, harness.Script("echo agent > README.md; git reset --hard; echo new > new"))
	harness.Must(a.Client.Resume(a.Context(), resumed.ID))(t)
	resumed.AwaitStatus(api.Ended)
	a.MustRun("land", s.ID)

	assert.Equal(t, "the user's edit\n", a.ReadFile(a.Path("repo/README.md")))
	assert.Equal(t, "hello\n", a.ReadFile(s.Path("README.md")))
	assert.Equal(t, "hello\n", a.ReadFile(resumed.Path("README.md")))
}
