package gittest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/remove"
)

const jobVariable = "ANDON_GIT_TEST_JOB"

// job is one call that the test binary makes in a process of its own, so that the test can kill it.
type job struct {
	Call, Trash string
	Worktree    git.Worktree
}

func runJob(encoded string) int {
	var j job
	err := json.Unmarshal([]byte(encoded), &j)
	switch j.Call {
	case "create":
		_, err = create.Worktree(context.Background(), j.Worktree, []string{".env"})
	case "restore":
		_, err = create.Restore(context.Background(), j.Worktree, []string{".env"})
	case "remove":
		_, err = remove.Worktree(context.Background(), j.Worktree, Force, j.Trash)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// WorkerCommand returns a command that makes one call in a new process: "create", "restore" or "remove".
func (f *Fixture) WorkerCommand(call string, w git.Worktree) *exec.Cmd {
	encoded, err := json.Marshal(job{Call: call, Trash: f.Trash, Worktree: w})
	require.NoError(f, err)
	self, err := os.Executable()
	require.NoError(f, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded))
	return cmd
}

// Await waits for a script to make a file at the top of the fixture.
func (f *Fixture) Await(name string) {
	require.Eventually(f, func() bool {
		_, err := os.Stat(filepath.Join(f.Dir, name))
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

// KillAround kills a process that makes a call, before and after each of the git commands, and runs check each time.
func KillAround(t *testing.T, call string, commands []string, prepare func(*Fixture) git.Worktree, check func(*Fixture, git.Worktree)) {
	t.Helper()
	t.Parallel()
	for _, command := range commands {
		for _, when := range []string{"before", "after"} {
			t.Run(when+" "+command, func(t *testing.T) {
				t.Parallel()
				f := New(t)
				f.Sh(f.Repo, "echo KEY=dummy >.env; mkdir ../bin; cat >../bin/git <<'END'\n"+killingGit+"END\nchmod +x ../bin/git")
				w := prepare(f)
				worker := f.WorkerCommand(call, w)
				worker.Env = append(worker.Env, "PATH="+f.Dir+"/bin:"+os.Getenv("PATH"), "KILL_AT="+command, "KILL_WHEN="+when)
				out, err := worker.CombinedOutput()
				require.EqualError(t, err, "signal: killed", string(out))
				check(f, w)
			})
		}
	}
}
