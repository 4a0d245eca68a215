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

// gitKiller kills one git in each landing. That landing may fail, but then the
// next one works, once whatever a failure names has been put out of its way.
func (r *installation) gitKiller(at placement, repo string) *load {
	a, random := r.newAuthor(at, repo, "reckless"), r.newRandom()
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
			// Those that were in no landing's way would be in its removal's.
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

// repairRepo removes the lock file that a failure names, or undoes the files that git had begun to update.
func (r *installation) repairRepo(repo string, failure api.LandFailed) (cleared bool) {
	if lock := lockFile.FindString(failure.Output); within(lock, repo) {
		return os.Remove(lock) == nil
	}
	if failure.Reason != api.LandDirtyBase || len(failure.Paths) == 0 {
		return false
	}
	defer r.disks.repos.keepFree()() // The reset needs space.

	_ = os.Remove(filepath.Join(repo, ".git", "index.lock")) // The same git has left it.
	for _, path := range failure.Paths {
		_ = os.Remove(filepath.Join(repo, path)) // It may have got only as far as deleting it.
	}
	return r.Program("git", "-C", repo, "reset", "--hard").Run() == nil
}
