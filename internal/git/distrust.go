package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// selfContained are the filters that run nothing from the worktree, and without which files would be stored wrongly.
var selfContained = lazyregexp.New(`^"?(/[^" ]*/)?git[- ](lfs|crypt)"? [a-z-]+( --skip)?( -- %f| %f)?$`)

// noLFSServer outranks the worktree's .lfsconfig, by which a sandbox could have git-lfs call any
// address from outside. A file that has not been downloaded yet stays a pointer.
const noLFSServer = "[lfs]\nurl = file:///dev/null\nskipDownloadErrors = true\n"

// Distrust must be called before anything from a sandbox is put in the worktree. It lasts until Remove.
func (w Worktree) Distrust(ctx context.Context) error {
	_, s, err := w.RequireCheckout()
	if err != nil || !w.Owned {
		return err
	}
	return DisableDrivers(ctx, s.GitDir)
}

func DisableDrivers(ctx context.Context, gitDir string) error {
	// Read the user's own drivers, and not the overrides that an earlier call wrote.
	runner := gitcmd.InRepo(gitDir).WithoutExtraConfig()
	drivers, err := runner.Settings(ctx, `^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|lfs\.url)$`)
	if err != nil {
		return err
	}
	var config strings.Builder
	lfs := noLFSServer
	for _, key := range slices.Sorted(maps.Keys(drivers)) {
		if key == "lfs.url" {
			lfs = "" // The user's own outranks it too.
			continue
		}
		first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
		section, name, setting := key[:first], gitcmd.QuoteConfig(key[first+1:last]), key[last+1:]
		if section == "merge" {
			fmt.Fprintf(&config, "[merge %s]\ndriver = false\n", name)
		} else if !selfContained().MatchString(drivers[key]) {
			// One that is required, as for encryption, now fails, and stores nothing in the clear.
			fmt.Fprintf(&config, "[filter %s]\n%s =\n", name, setting)
		}
	}
	config.WriteString(lfs)
	file := filepath.Join(gitDir, layout.DistrustFile)
	if fsutil.Exists(file) && fsutil.ReadLine(file) == strings.TrimSuffix(config.String(), "\n") {
		return nil
	}
	return renameio.WriteFile(file, []byte(config.String()), 0o600)
}

// IsDistrusted reports whether the worktree has had files from a sandbox, as a fork or a trial of it then will.
func (w Worktree) IsDistrusted() bool {
	s, _ := w.Inspect() // what can't be inspected is not checked out either
	return w.Distrusted || s.GitDir != "" && fsutil.Exists(filepath.Join(s.GitDir, layout.DistrustFile))
}

// syncTimeout keeps a sandbox that stalls its copy from holding up a reader for ever.
const syncTimeout = time.Minute

// PauseSync keeps a sandbox's changes out until release. Whatever reads or writes the files needs it:
// git looks at a file and then opens it, and a link swapped in between would lead it anywhere.
func (w Worktree) PauseSync(ctx context.Context) (release func(), _ error) {
	gitDir := layout.GitDirOf(w.Path)
	if gitDir == "" || !fsutil.Exists(filepath.Join(gitDir, layout.SandboxFile)) && !fsutil.Exists(filepath.Join(gitDir, layout.DistrustFile)) {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	lock := flock.New(w.Path, flock.SetFlag(os.O_RDONLY)) // Package mirror takes it to write.
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, api.Unavailable(codeCopying, "can't wait for the copy from the sandbox: %v", err).WithHint("try again once the sandbox answers")
	}
	return func() { lock.Close() }, nil
}
