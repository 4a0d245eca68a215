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

// Status is all that git status said.
type Status struct {
	Head    string // empty before the first commit
	Branch  string // empty on a detached HEAD
	Files   []api.FileStatus
	Ignored []string // only if asked for; a folder ends in a slash
	began   time.Time

	movedSubmodules []movedSubmodule

	// These files differ from the index in git's view, but are not the session's work.
	Pristine  []string // see pristineFiles
	FromSetup []string // see discountSetup
	stale     []string // see staleSubmodules
}

// markUnchanged records that the files on disk at these paths count as unchanged.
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

// ignoresAny reports whether any of the paths is among the files that count as unchanged.
func (st *Status) ignoresAny(paths map[string]bool) bool {
	return slices.ContainsFunc(slices.Concat(st.Pristine, st.FromSetup, st.stale), func(path string) bool {
		_, found := paths[path]
		return found
	})
}

// Status is git status, without the files that only look changed.
func (v *View) Status(ctx context.Context, options ...string) (Status, error) {
	began := time.Now()
	if err := v.refreshIndexCopy(ctx); err != nil {
		return Status{}, err
	}
	st, err := v.readStatus(ctx, options)
	for attempt := 0; attempt < 3 && isGitFailure(err); attempt++ {
		st, err = v.statusAroundBusyFiles(ctx, options)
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
	err = errors.Join(v.ignoreCopied(&st), v.ignoreSetupChanges(ctx, &st))
	return st, err
}

// isGitFailure reports whether git failed in a way that a busy file could explain.
func isGitFailure(err error) bool {
	_, failed := errors.AsType[*gitcmd.Error](err)
	return failed && !gitcmd.IsDiskFull(err)
}

func (v *View) readStatus(ctx context.Context, options []string) (Status, error) {
	// git status may refresh the mirror as it goes, unless there are submodules:
	// it would refresh their real indexes too.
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

func parseStatus(records []string) (st Status) {
	tracked := func(record string, fieldsBeforePath int) api.FileStatus {
		fields := strings.SplitN(record, " ", fieldsBeforePath+1)
		if record[0] != 'u' && fields[2] == "SC.." { // KIND XY SUBMODULE MODE MODE MODE HEAD INDEX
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
		case '1':
			st.Files = append(st.Files, tracked(record, 8))
		case '2':
			file := tracked(record, 9)
			i++
			file.OldPath = records[i]
			st.Files = append(st.Files, file)
		case 'u':
			st.Files = append(st.Files, tracked(record, 10))
		case '?':
			st.Files = append(st.Files, api.FileStatus{Path: record[2:], Index: "?", Worktree: "?"})
		case '!':
			st.Ignored = append(st.Ignored, record[2:])
		}
	}
	return st
}

func IsUnmerged(file api.FileStatus) bool {
	return slices.Contains([]string{"DD", "AU", "UD", "UA", "DU", "AA", "UU"}, file.Index+file.Worktree)
}

// HasStagedOnlyVersion reports whether the index has a version of a file that is neither HEAD's nor the one on disk.
func HasStagedOnlyVersion(file api.FileStatus) bool {
	return file.Index != " " && file.Index != "?" && file.Worktree != " "
}
