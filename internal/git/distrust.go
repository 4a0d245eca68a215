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

// selfContainedFilter matches the commands of the filters that stay on in a distrusted worktree. They run nothing from
// the worktree, and files would be stored wrongly without them.
var selfContainedFilter = lazyregexp.New(`^"?(/[^" ]*/)?git[- ](lfs|crypt)"? [a-z-]+( --skip)?( -- %f| %f)?$`)

// noLFSServer overrides the worktree's .lfsconfig, through which a sandbox could make git-lfs call any address from
// outside the sandbox. A file that has not been downloaded yet stays an LFS pointer file.
const noLFSServer = "[lfs]\nurl = file:///dev/null\nskipDownloadErrors = true\n"

const (
	// syncTimeout is how long PauseSync waits for a file sync that is still writing.
	syncTimeout      = time.Minute
	syncPollInterval = 5 * time.Millisecond
)

// Distrust switches off the user's filters and merge drivers for the git commands that Andon runs in the worktree,
// until it is removed. Call it before any file from a sandbox is written there.
//
// A sandbox can write the worktree's .gitattributes, and so choose which filters and drivers run. It may also have
// written the script that one of them names.
func (w Worktree) Distrust(ctx context.Context) error {
	_, s, err := w.RequireCheckout()
	if err != nil || !w.Owned {
		return err
	}
	return DisableDrivers(ctx, s.GitDir)
}

// DisableDrivers does what Distrust does, given a worktree's registration. It writes layout.DistrustFile there.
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
			lfs = "" // The user's own setting also overrides .lfsconfig.
			continue
		}
		first := strings.IndexByte(key, '.')
		last := strings.LastIndexByte(key, '.')
		section := key[:first]
		name := gitcmd.QuoteConfig(key[first+1 : last])
		setting := key[last+1:]
		if section == "merge" {
			fmt.Fprintf(&config, "[merge %s]\ndriver = false\n", name)
		} else if !selfContainedFilter().MatchString(drivers[key]) {
			// A required filter, such as one for encryption, now fails, so nothing is stored as plain text.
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

// IsDistrusted reports whether the worktree has received files from a sandbox. Distrust then also applies to its
// forks, and to the temporary checkouts in which its work is checked.
func (w Worktree) IsDistrusted() bool {
	s, _ := w.Inspect() // A worktree that can't be inspected can't be checked out either.
	return w.Distrusted || s.GitDir != "" && fsutil.Exists(filepath.Join(s.GitDir, layout.DistrustFile))
}

// PauseSync stops the file sync from writing a sandbox's changes to the worktree, until release is called.
// Everything that reads or writes the files must call it. Git checks a file and then opens it, so if the file became a
// symbolic link between those steps, git could open any file on the host.
func (w Worktree) PauseSync(ctx context.Context) (release func(), _ error) {
	gitDir := layout.GitDirOf(w.Path)
	sandboxed := gitDir != "" &&
		(fsutil.Exists(filepath.Join(gitDir, layout.SandboxFile)) || fsutil.Exists(filepath.Join(gitDir, layout.DistrustFile)))
	if !sandboxed {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	lock := flock.New(w.Path, flock.SetFlag(os.O_RDONLY)) // Package filesync takes this lock exclusively to write.
	if _, err := lock.TryRLockContext(ctx, syncPollInterval); err != nil {
		return nil, api.Unavailable(codeCopying, "can't wait for the copy from the sandbox: %v", err).WithHint("try again once the sandbox answers")
	}
	return func() { lock.Close() }, nil
}
