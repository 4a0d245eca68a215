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
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// A sandbox writes a worktree's .gitattributes, and so chooses which of the
// user's filters and merge drivers run. It may also have written the script that
// one names. So a file in the registration switches them off for our commands.
const distrustFile = "andon-distrust"

// distrustConfig includes that file, if there is one.
func distrustConfig(gitDir string) []string {
	return []string{"include.path=" + filepath.Join(gitDir, distrustFile)}
}

// selfContained are the filters that run nothing from the worktree, and without which files would be stored wrongly.
var selfContained = lazyregexp.New(`^"?(/[^" ]*/)?git[- ](lfs|crypt)"? [a-z-]+( --skip)?( -- %f| %f)?$`)

// noLFSServer outranks the worktree's .lfsconfig, by which a sandbox could have git-lfs call any
// address from outside. A file that has not been downloaded yet stays a pointer.
const noLFSServer = "[lfs]\nurl = file:///dev/null\nskipDownloadErrors = true\n"

// Distrust must be called before anything from a sandbox is put in the worktree. It lasts until Remove.
func (w Worktree) Distrust(ctx context.Context) error {
	_, s, err := w.checkout()
	if err != nil || !w.Owned {
		return err
	}
	return distrust(ctx, s.gitDir)
}

func distrust(ctx context.Context, gitDir string) error {
	// Read the user's own drivers, and not the overrides that an earlier call wrote.
	git := inRepo(gitDir).withoutExtraConfig()
	drivers, err := git.settings(ctx, `^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|lfs\.url)$`)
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
		section, name, setting := key[:first], Quote(key[first+1:last]), key[last+1:]
		if section == "merge" {
			fmt.Fprintf(&config, "[merge %s]\ndriver = false\n", name)
		} else if !selfContained().MatchString(drivers[key]) {
			// One that is required, as for encryption, now fails, and stores nothing in the clear.
			fmt.Fprintf(&config, "[filter %s]\n%s =\n", name, setting)
		}
	}
	config.WriteString(lfs)
	file := filepath.Join(gitDir, distrustFile)
	if exists(file) && readLine(file) == strings.TrimSuffix(config.String(), "\n") {
		return nil
	}
	return renameio.WriteFile(file, []byte(config.String()), 0o600)
}

// isDistrusted reports whether the worktree has had files from a sandbox, as a fork or a trial of it then will.
func (w Worktree) isDistrusted() bool {
	s, _ := w.inspect() // what can't be inspected is not checked out either
	return w.Distrusted || s.gitDir != "" && exists(filepath.Join(s.gitDir, distrustFile))
}

// Quote makes text a value or a subsection in a config file.
func Quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace(text) + `"`
}

// sandboxFile is in the registration of a worktree that has had a copy in a sandbox.
const sandboxFile = "andon-sandbox"

// copyPatience keeps a sandbox that stalls its copy from holding up a reader for ever.
const copyPatience = time.Minute

// HoldStill keeps a sandbox's changes out until release. Whatever reads or writes the files needs it:
// git looks at a file and then opens it, and a link swapped in between would lead it anywhere.
func (w Worktree) HoldStill(ctx context.Context) (release func(), _ error) {
	gitDir := gitDirOf(w.Path)
	if gitDir == "" || !exists(filepath.Join(gitDir, sandboxFile)) && !exists(filepath.Join(gitDir, distrustFile)) {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, copyPatience)
	defer cancel()
	lock := flock.New(w.Path, flock.SetFlag(os.O_RDONLY)) // Package mirror takes it to write.
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, api.Unavailable(codeCopying, "can't wait for the copy from the sandbox: %v", err).WithHint("try again once the sandbox answers")
	}
	return func() { lock.Close() }, nil
}
