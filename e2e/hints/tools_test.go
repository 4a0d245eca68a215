package hints

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// withOwnGit puts a link to git first on PATH, as bin/git, so that a test can replace it.
func withOwnGit(t *testing.T) harness.Option {
	t.Helper()
	return func(a *harness.Andon) {
		require.NoError(t, os.MkdirAll(a.Path("bin"), 0o700))
		require.NoError(t, os.Symlink(harness.Must(exec.LookPath("git"))(t), a.Path("bin/git")))
		a.Env = append(a.Env, "PATH="+a.Path("bin")+":"+os.Getenv("PATH"))
	}
}

// replaceWithStandIn points a link to a program at a shell script, in which $REAL is that program.
func replaceWithStandIn(t *testing.T, a *harness.Andon, link, script string) (restore func()) {
	t.Helper()
	program := harness.Must(os.Readlink(link))(t)
	standIn := a.Path(filepath.Base(link) + "-stand-in")
	// Another process writes the script, for the reason given in harness.WriteScript.
	harness.MustRunLine(t, a, `printf '%s\n' "$SCRIPT" >"$FILE"; chmod +x "$FILE"`,
		"FILE="+standIn, "SCRIPT=#!/bin/sh\nREAL='"+program+"'\n"+script)
	pointAt := func(target string) {
		require.NoError(t, os.Symlink(target, link+".new"))
		require.NoError(t, os.Rename(link+".new", link))
	}
	pointAt(standIn)
	return func() { pointAt(program) }
}

func TestTheDoctorPassesOnceAProgramIsInstalledOrUpgradedAsItAdvises(t *testing.T) {
	for _, c := range []struct{ name, other, oldVersion, upgrade string }{
		{"git", "tmux", "git version 2.37.7", "install 2.38 or later"},
		{"tmux", "git", "tmux 3.1c", "install 3.2 or later"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := harness.Install(t, harness.WithoutDocker)
			bin := harness.PathWith(t, a, c.other, "chmod")
			a.Env = append(a.Env, "PATH="+bin)
			requireAdvice := func(advice string) {
				result := a.Run("doctor")
				require.Equal(t, 1, result.Code)
				require.Contains(t, result.Stdout, advice)
			}

			requireAdvice("install " + c.name + " with your package manager")
			link := filepath.Join(bin, c.name)
			require.NoError(t, os.Symlink(harness.Must(exec.LookPath(c.name))(t), link))
			assert.Regexp(t, "ok +"+c.name, a.MustRun("doctor"))

			upgrade := replaceWithStandIn(t, a, link, "echo "+c.oldVersion)
			requireAdvice(c.upgrade)
			upgrade()
			assert.Regexp(t, "ok +"+c.name, a.MustRun("doctor"))
		})
	}
}

func TestASessionStartsOnceAnOldGitIsUpgraded(t *testing.T) {
	a := harness.Start(t, withOwnGit(t))
	// Before 2.31, rev-parse does not know --path-format, and prints it as it does any unknown option.
	upgrade := replaceWithStandIn(t, a, a.Path("bin/git"), `
		for word; do
			shift
			case $word in --path-format=*) echo "$word" ;; *) set -- "$@" "$word" ;; esac
		done
		exec "$REAL" "$@"`)
	s := failedStart(t, a, harness.Script("cat"))
	require.Contains(t, s.Get().Error, "needs git 2.38 or newer")

	upgrade()

	resumeUntilRunning(t, a, s)
}

func TestWorkLandsOnceAnOldGitIsUpgraded(t *testing.T) {
	a := harness.Start(t, withOwnGit(t))
	// Before 2.38, merge-tree has no --write-tree.
	upgrade := replaceWithStandIn(t, a, a.Path("bin/git"), `
		case "$*" in *"merge-tree --write-tree"*) echo "usage: git merge-tree <base-tree> <branch1> <branch2>" >&2; exit 129 ;; esac
		exec "$REAL" "$@"`)
	s := harness.RunSession(t, a, harness.Script("echo work >work"))
	a.WriteFile(a.Path("repo/theirs"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	harness.AssertFails(t, a.Run("land", s.ID), 1, "install git 2.38 or newer")

	upgrade()
	a.MustRun("land", s.ID)

	assert.Equal(t, "README.md\ntheirs\nwork", a.Git(a.Repo, "ls-tree", "--name-only", "main"))
}

func TestABeadStartsOnceAnOldBDIsUpgraded(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	for id, answer := range map[string]string{
		"t-refused":    `echo 'Error: unknown flag: --json' >&2; exit 1`,
		"t-unreadable": `echo '{"id": "an object, and not a list"}'`,
	} {
		a.Beads.Add(harness.Bead{ID: id})
		upgrade := replaceWithStandIn(t, a, a.Path("bin/bd"), `[ "$1" != version ] || exec echo bd version 0.9.0; `+answer)
		s := failedStart(t, a, api.NewSession{Bead: id})
		hint := s.Get().Error
		require.Contains(t, hint, "is 1.3 or later")
		assert.Contains(t, harness.RunQuotedCommand(t, a, hint), "0.9.0")

		upgrade()

		assert.Contains(t, harness.RunQuotedCommand(t, a, hint), "1.3")
		resumeUntilRunning(t, a, s)
	}
}

func TestASessionStartsOnceACoreWhoseProgramWasMovedIsRestarted(t *testing.T) {
	a := harness.Install(t, harness.WithoutDocker)
	harness.MustRunLine(t, a, `mkdir ../old; cp "$ANDON" ../old/andon; ../old/andon; mv ../old ../new`)
	a.Connect()
	s := failedStart(t, a, harness.Script("cat"))
	hint := s.Get().Error
	require.Contains(t, hint, "if andon was moved or upgraded, restart the worker, then resume the session")

	harness.MustRunLine(t, a, harness.WithQuoted(`ANDON=../new/andon; {1}; {2}`, hint))
	a.Connect()

	resumeUntilRunning(t, a, s)
}
