package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Status is the parsed output of `git status`.
type Status struct {
	Head    string // empty before the first commit
	Branch  string // empty on a detached HEAD
	Files   []api.FileStatus
	Ignored []string // only with the option --ignored; a folder ends in a slash
	began   time.Time

	movedSubmodules []movedSubmodule

	// Git reports these files as changed, but they are not the session's work.
	Pristine  []string // see pristineFinder
	FromSetup []string // see ignoreSetupChanges
	stale     []string // see staleSubmodules
}

// markUnchanged makes the files on disk at these paths count as unchanged. A staged change stays listed.
func (st *Status) markUnchanged(paths []string) {
	if len(paths) == 0 {
		return
	}
	unchanged := strutil.Set(paths)
	for i, file := range st.Files {
		if unchanged[file.Path] {
			st.Files[i].Worktree = " "
		}
	}
	st.Files = slices.DeleteFunc(st.Files, func(file api.FileStatus) bool { return file.Index+file.Worktree == "  " })
}

// ignoresAny reports whether any of the paths is a file that git reports as changed, but that counts as unchanged.
func (st *Status) ignoresAny(paths map[string]bool) bool {
	return slices.ContainsFunc(slices.Concat(st.Pristine, st.FromSetup, st.stale), func(path string) bool {
		_, found := paths[path]
		return found
	})
}

// Status runs `git status` with extra options, and leaves out the files that only look changed.
func (v *View) Status(ctx context.Context, options ...string) (Status, error) {
	began := time.Now()
	if err := v.refreshIndexCopy(ctx); err != nil {
		return Status{}, err
	}
	st, err := v.readStatus(ctx, options)
	const maxRetries = 3
	for attempt := 0; attempt < maxRetries && isGitFailure(err); attempt++ {
		st, err = v.statusSkippingBusyFiles(ctx, options)
	}
	if err != nil {
		return Status{}, err
	}
	st.began = began
	st.Pristine, err = v.pristine.find(ctx, v.WithIndexCopy(), st)
	if err != nil {
		return Status{}, err
	}
	st.stale, err = v.staleSubmodules(ctx, st)
	if err != nil {
		return Status{}, err
	}
	st.markUnchanged(slices.Concat(st.Pristine, st.stale))
	err = errors.Join(v.ignoreProvided(&st), v.ignoreSetupChanges(ctx, &st))
	return st, err
}

// isGitFailure reports whether git failed in a way that a file which changed while git read it could explain.
func isGitFailure(err error) bool {
	_, failed := errors.AsType[*gitcmd.Error](err)
	return failed && !gitcmd.IsDiskFull(err)
}

func (v *View) readStatus(ctx context.Context, options []string) (Status, error) {
	// `git status` may refresh the index copy itself, unless there are submodules: it would refresh their real
	// indexes too.
	runner := v.WithIndexCopy()
	if !v.HasSubmodules {
		runner = runner.WithEnv("GIT_OPTIONAL_LOCKS=1")
	} else if err := runner.Run(ctx, "update-index", "-q", "--unmerged", "--refresh"); err != nil && !gitcmd.ExitedWith(err, 1) {
		return Status{}, err
	}
	records, err := runner.Records(ctx, append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--ignore-submodules=none", "--find-renames",
	}, options...)...)
	if err != nil {
		return Status{}, err
	}
	return parseStatus(records), nil
}

// parseStatus parses the output of `git status --porcelain=v2 -z`.
func parseStatus(records []string) (st Status) {
	tracked := func(record string, fieldsBeforePath int) api.FileStatus {
		fields := strings.SplitN(record, " ", fieldsBeforePath+1)
		// The fields are KIND XY SUBMODULE MODE MODE MODE HEAD INDEX. "SC.." is a submodule of which only the commit
		// differs.
		if record[0] != 'u' && fields[2] == "SC.." {
			st.movedSubmodules = append(st.movedSubmodules, movedSubmodule{path: fields[fieldsBeforePath], inHead: fields[6], inIndex: fields[7]})
		}
		letters := strings.ReplaceAll(fields[1], ".", " ")
		return api.FileStatus{Path: fields[fieldsBeforePath], Index: letters[:1], Worktree: letters[1:]}
	}
	for i := 0; i < len(records); i++ {
		switch record := records[i]; record[0] {
		case '#':
			if head, ok := strings.CutPrefix(record, "# branch.oid "); ok && head != "(initial)" {
				st.Head = head
			}
			if branch, ok := strings.CutPrefix(record, "# branch.head "); ok && branch != "(detached)" {
				st.Branch = branch
			}
		case '1': // changed
			st.Files = append(st.Files, tracked(record, 8))
		case '2': // renamed; the old path is the next record
			file := tracked(record, 9)
			i++
			file.OldPath = records[i]
			st.Files = append(st.Files, file)
		case 'u': // unmerged
			st.Files = append(st.Files, tracked(record, 10))
		case '?':
			st.Files = append(st.Files, api.FileStatus{Path: record[2:], Index: "?", Worktree: "?"})
		case '!':
			st.Ignored = append(st.Ignored, record[2:])
		}
	}
	return st
}

// IsUnmerged reports whether a file has an unresolved conflict.
func IsUnmerged(file api.FileStatus) bool {
	return slices.Contains([]string{"DD", "AU", "UD", "UA", "DU", "AA", "UU"}, file.Index+file.Worktree)
}

// HasStagedOnlyVersion reports whether the index has a version of a file that is neither HEAD's nor the one on disk.
func HasStagedOnlyVersion(file api.FileStatus) bool {
	return file.Index != " " && file.Index != "?" && file.Worktree != " "
}
