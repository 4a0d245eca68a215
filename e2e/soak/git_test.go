package soak_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// gitKiller returns a load that kills one git process in each landing. That landing may fail.
// The next one must succeed, once the load has repaired whatever the failure names.
func (r *installation) gitKiller(at placement, repo string) *load {
	a := r.newAuthor(at, repo, "reckless")
	random := r.newRandom()
	worktree := a.session.Path("")
	return &load{
		name: "landing while git is killed",
		pace: 500 * time.Millisecond,
		step: func(ctx context.Context, n int) error {
			if err := a.write(ctx, n); err != nil {
				return err
			}
			killCtx, cancelKill := context.WithCancel(ctx)
			killed := make(chan bool)
			go func() { killed <- killGitIn(killCtx, randomDuration(random, *killInterval), repo, worktree) }()
			failure, err := a.land(ctx, n)
			cancelKill()
			if <-killed {
				r.gitKills++
			}
			for excused := true; failure != nil; {
				if !r.repairRepo(repo, *failure) && !excused {
					return fmt.Errorf("the landing failed again: %+v", *failure)
				}
				wasFull := r.disks.watch()
				failure, err = a.land(ctx, n)
				excused = wasFull()
			}
			return err
		},
		audit: func(t *testing.T) {
			t.Helper()
			a.audit(t, ".written")
			// Delete the lock files that blocked no landing. They would block the session's removal.
			require.NoError(t, filepath.WalkDir(repo, func(path string, _ fs.DirEntry, _ error) error {
				if strings.HasSuffix(path, ".lock") {
					return os.RemoveAll(path)
				}
				return nil
			}))
		},
	}
}

var lockFile = regexp.MustCompile(`/[^\s'"]+\.lock`)

// repairRepo deletes the lock file that a failure names, or restores the files that a killed git had begun to update.
// It reports whether it repaired anything.
func (r *installation) repairRepo(repo string, failure api.LandFailed) (cleared bool) {
	if lock := lockFile.FindString(failure.Output); within(lock, repo) {
		return os.Remove(lock) == nil
	}
	if failure.Reason != api.LandDirtyBase || len(failure.Paths) == 0 {
		return false
	}
	release := r.disks.repos.keepFree() // The reset needs space.
	defer release()

	_ = os.Remove(filepath.Join(repo, ".git", "index.lock")) // The killed git left this too.
	for _, path := range failure.Paths {
		_ = os.Remove(filepath.Join(repo, path)) // Git may have deleted the file already.
	}
	return r.Program("git", "-C", repo, "reset", "--hard").Run() == nil
}
