package snapshot_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

// storeOddFiles commits files before the attributes that would have changed them, so git calls a fresh checkout modified.
const storeOddFiles = `printf 'a\r\nb\r\n' >dos.txt; printf 'a\r\nb\n' >mixed.bat; printf 'code\noutput\n' >book.nb; echo '$Id: old $' >id.c
	git add .; git commit -qm files; git config filter.strip.clean 'grep -v output'
	printf 'dos.txt eol=lf\n*.bat text eol=crlf\n*.nb filter=strip\n*.c ident\n' >.gitattributes; git add .gitattributes; git commit -qm attributes`

const touchOddFiles = "touch -t 200001010000 dos.txt mixed.bat book.nb id.c"

func TestAFreshCheckoutThatGitCallsModifiedIsNotWork(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, storeOddFiles)
	w := f.Session(touchOddFiles)
	require.Contains(t, f.Sh(w.Path, "git status -s"), "dos.txt")

	assert.Empty(t, f.ShortStatus(w))
	assert.Empty(t, f.Changed(w))
	start := f.Save(w)
	assert.Equal(t, f.Sh(w.Path, "git rev-parse HEAD^{tree}"), start.Tree)
	f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandEmpty)

	f.Sh(w.Path, `printf 'c\r\n' >>dos.txt; chmod +x mixed.bat`)
	assert.Equal(t, []string{"modified dos.txt", "modified mixed.bat"}, f.Changed(w))
	f.Rewind(w, start)
	assert.Empty(t, f.Changed(w))
	assert.Empty(t, f.Remove(w, gittest.NoOptions).TrashDir)
}

func TestFilesThatOnlyLookModifiedNeitherLandNorBlockALanding(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, storeOddFiles+"; "+touchOddFiles)
	w := f.Session(touchOddFiles + "; echo new >dos.txt")

	f.Land(w, api.Squash)

	assert.Equal(t, "dos.txt\nnew", f.Sh(f.Repo, "git diff --name-only HEAD~ HEAD; cat dos.txt"))
}

func TestAFileThatIsRewrittenAllTheTimeStopsNoCheckpointOrDiff(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "head -c 400000 /dev/zero >tracked; git add .; git commit -qm tracked")
	w := f.Session("echo work >work; echo x | tee small large >tracked")
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for name, size := range map[string]int{"small": 5000, "large": 400000, "tracked": 400000} {
		writers.Go(func() {
			ticker := time.NewTicker(2 * time.Millisecond)
			defer ticker.Stop()
			for n := 0; ctx.Err() == nil; n++ {
				<-ticker.C
				assert.NoError(t, os.WriteFile(filepath.Join(w.Path, name), bytes.Repeat([]byte{byte('a' + n%26)}, size), 0o666))
			}
		})
	}

	want := []string{"added large", "added small", "modified tracked", "added work"}
	for range 12 {
		saved := f.Save(w)
		assert.Empty(t, saved.LeftOut)
		assert.Equal(t, want, f.Between(w, api.Saved{}, saved))
		assert.Equal(t, want, f.Changed(w))
	}
	assert.Empty(t, f.Sh(f.Repo, "find .git/objects -name 'tmp*'"))
}

func TestCopiedAndInstalledFilesAreNotWorkEvenIfTheirRuleIsDeleted(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "echo mine | tee .env >edited.log")
	w := f.Plan("")
	f.Create(w, ".env", "edited.log")
	require.NoError(t, create.BeginSetup(t.Context(), w))
	f.Sh(w.Path, "mkdir build; echo installed >build/tool")
	ended := time.Now()
	_, err := create.EndSetup(t.Context(), w, ended)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		info, err := os.Stat(filepath.Join(w.Path, f.Sh(w.Path, "echo own >build/own; echo build/own")))
		return err == nil && info.ModTime().After(ended)
	}, time.Minute, time.Millisecond, "the file system's clock lags")

	f.Sh(w.Path, "echo more >>edited.log; : >.gitignore")

	assert.Equal(t, []string{"modified .gitignore", "added build/own", "added edited.log"}, f.Changed(w))
	assert.Equal(t, "mine\ninstalled", f.Sh(f.Remove(w, gittest.Force).IgnoredDir, "cat files/.env files/build/tool"))
}
