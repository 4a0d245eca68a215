package git_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

const jobVariable = "ANDON_GIT_TEST_JOB"

// job is one call for this test binary to make, as a worker that can be killed.
type job struct {
	Call, Trash string
	Worktree    git.Worktree
}

func runJob(encoded string) int {
	var j job
	err := json.Unmarshal([]byte(encoded), &j)
	switch j.Call {
	case "create":
		_, err = j.Worktree.Create(context.Background(), []string{".env"})
	case "restore":
		_, err = j.Worktree.Restore(context.Background(), []string{".env"})
	case "remove":
		_, err = j.Worktree.Remove(context.Background(), force, j.Trash)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

func (f *fixture) worker(call string, w git.Worktree) *exec.Cmd {
	encoded, err := json.Marshal(job{Call: call, Trash: f.trash, Worktree: w})
	require.NoError(f, err)
	self, err := os.Executable()
	require.NoError(f, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded))
	return cmd
}

// await waits for a script to make a file at the top of the fixture.
func (f *fixture) await(name string) {
	require.Eventually(f, func() bool {
		_, err := os.Stat(filepath.Join(f.dir, name))
		return err == nil
	}, time.Minute, 5*time.Millisecond)
}

// killingGit wraps the real git, and kills its caller just before or after one command.
const killingGit = `#!/bin/sh
PATH=${PATH#*:}
case " $* " in *" $KILL_AT "*) ;; *) exec git "$@" ;; esac
[ "$KILL_WHEN" = before ] || git "$@"
kill -9 $PPID
`

// killAround runs check after a worker was killed before, and after, each of the commands.
func killAround(t *testing.T, call string, commands []string, prepare func(*fixture) git.Worktree, check func(*fixture, git.Worktree)) {
	t.Helper()
	t.Parallel()
	for _, command := range commands {
		for _, when := range []string{"before", "after"} {
			t.Run(when+" "+command, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t)
				f.sh(f.repo, "echo KEY=dummy >.env; mkdir ../bin; cat >../bin/git <<'END'\n"+killingGit+"END\nchmod +x ../bin/git")
				w := prepare(f)
				worker := f.worker(call, w)
				worker.Env = append(worker.Env, "PATH="+f.dir+"/bin:"+os.Getenv("PATH"), "KILL_AT="+command, "KILL_WHEN="+when)
				out, err := worker.CombinedOutput()
				require.EqualError(t, err, "signal: killed", string(out))
				check(f, w)
			})
		}
	}
}

var creationSteps = []string{"update-ref", "worktree add", "read-tree", "ls-files -z --others --exclude-standard"}

func planned(f *fixture) git.Worktree { return f.plan("") }

func requireWhole(f *fixture, w git.Worktree) {
	require.Equal(f, "## "+w.Branch+"\n!! .env", f.sh(w.Path, "git status -sb --ignored"))
	require.Equal(f, w.ID, f.sh(f.repo, "ls -A .git/worktrees"))
	require.Equal(f, w.ID, f.sh(w.Path, "ls -A .."))
}

func TestKilledCreationIsFinished(t *testing.T) {
	killAround(t, "create", creationSteps, planned, func(f *fixture, w git.Worktree) {
		f.create(w, ".env")
		requireWhole(f, w)
	})
}

func TestKilledCreationIsRemovedWithoutForce(t *testing.T) {
	killAround(t, "create", creationSteps, planned, func(f *fixture, w git.Worktree) {
		assert.Equal(f, api.Removal{}, f.remove(w, plainly))
		f.requireNoTrace(w)
	})
}

func TestKilledRestoreIsFinished(t *testing.T) {
	killAround(t, "restore", []string{"checkout-index"}, func(f *fixture) git.Worktree {
		return f.session(`rm -rf "$PWD"`)
	}, func(f *fixture, w git.Worktree) {
		_, err := w.Restore(f.Context(), []string{".env"})
		require.NoError(f, err)
		requireWhole(f, w)
	})
}

func TestKilledRemovalIsFinishedAndLosesNothing(t *testing.T) {
	killAround(t, "remove", []string{"write-tree", "update-ref", "worktree remove", "branch"}, func(f *fixture) git.Worktree {
		return f.session("echo staged >a.txt; git add a.txt; echo edit >a.txt; echo log >run.log; git init -q nested; echo deep >nested/file")
	}, func(f *fixture, w git.Worktree) {
		removal := f.remove(w, force)

		f.requireNoTrace(w)
		assert.Equal(f, "edit\nstaged", f.sh(f.repo, "git show "+removal.TrashRef+":a.txt "+removal.TrashRef+"^2:a.txt"))
		assert.Equal(f, "log\ndeep", f.sh(removal.TrashDir, "cat ignored/files/run.log kept/files/nested/file"))
	})
}

func TestRegistrationCutShortByAPowerLossIsMadeAnew(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "echo KEY=dummy >.env")
	w := f.plan("")
	// An empty commondir file stops every git command that lists worktrees.
	f.sh(f.repo, `mkdir -p .git/worktrees/s01 `+w.Path+`; touch `+w.Path+`/.git; cd .git/worktrees/s01
		echo 'made by Andon for session s01' >locked; echo `+w.Path+`/.git >gitdir; touch commondir`)

	f.create(w, ".env")

	requireWhole(f, w)
}
