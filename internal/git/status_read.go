package git

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// status is all that git status said.
type status struct {
	head    string // empty before the first commit
	branch  string // empty on a detached HEAD
	files   []api.FileStatus
	ignored []string // only if asked for; a folder ends in a slash
	began   time.Time

	movedSubmodules []movedSubmodule

	// These files differ from the index in git's view, but are not the session's work.
	pristine  []string // see pristineFiles
	fromSetup []string // see discountSetup
	stale     []string // see staleSubmodules
}

// discount records that the files on disk at these paths count as unchanged.
func (st *status) discount(paths []string) {
	if len(paths) == 0 {
		return
	}
	unchanged := setOf(paths)
	for i, file := range st.files {
		if unchanged[file.Path] {
			st.files[i].Worktree = " "
		}
	}
	st.files = slices.DeleteFunc(st.files, func(file api.FileStatus) bool { return file.Index+file.Worktree == "  " })
}

// discountsAny reports whether any of the paths is among the files that count as unchanged.
func (st *status) discountsAny(paths map[string]bool) bool {
	return slices.ContainsFunc(slices.Concat(st.pristine, st.fromSetup, st.stale), func(path string) bool {
		_, found := paths[path]
		return found
	})
}

// status is git status, without the files that only look changed.
func (v *view) status(ctx context.Context, options ...string) (status, error) {
	began := time.Now()
	if err := v.syncMirror(ctx); err != nil {
		return status{}, err
	}
	st, err := v.readStatus(ctx, options)
	for attempt := 0; attempt < 3 && isGitFailure(err); attempt++ {
		st, err = v.statusAroundBusyFiles(ctx, options)
	}
	if err != nil {
		return status{}, err
	}
	st.began = began
	st.pristine, err = v.pristine.find(ctx, v.mirror(), st)
	if err != nil {
		return status{}, err
	}
	st.stale, err = v.staleSubmodules(ctx, st)
	if err != nil {
		return status{}, err
	}
	st.discount(slices.Concat(st.pristine, st.stale))
	err = errors.Join(v.discountInherited(&st), v.discountSetup(ctx, &st))
	return st, err
}

// isGitFailure reports whether git failed in a way that a busy file could explain.
func isGitFailure(err error) bool {
	_, failed := errors.AsType[*failure](err)
	return failed && !isDiskFull(err)
}

func (v *view) readStatus(ctx context.Context, options []string) (status, error) {
	// git status may refresh the mirror as it goes, unless there are submodules:
	// it would refresh their real indexes too.
	git := v.mirror()
	if !v.submodules {
		git = git.withEnv("GIT_OPTIONAL_LOCKS=1")
	} else if err := git.run(ctx, "update-index", "-q", "--unmerged", "--refresh"); err != nil && !exitedWith(err, 1) {
		return status{}, err
	}
	records, err := git.records(ctx, append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--untracked-files=all", "--ignore-submodules=none", "--find-renames",
	}, options...)...)
	if err != nil {
		return status{}, err
	}
	return parseStatus(records), nil
}

func parseStatus(records []string) (st status) {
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
				st.head = head
			}
			if branch, ok := strings.CutPrefix(record, "# branch.head "); ok && branch != "(detached)" {
				st.branch = branch
			}
		case '1':
			st.files = append(st.files, tracked(record, 8))
		case '2':
			file := tracked(record, 9)
			i++
			file.OldPath = records[i]
			st.files = append(st.files, file)
		case 'u':
			st.files = append(st.files, tracked(record, 10))
		case '?':
			st.files = append(st.files, api.FileStatus{Path: record[2:], Index: "?", Worktree: "?"})
		case '!':
			st.ignored = append(st.ignored, record[2:])
		}
	}
	return st
}

func isUnmerged(file api.FileStatus) bool {
	return slices.Contains([]string{"DD", "AU", "UD", "UA", "DU", "AA", "UU"}, file.Index+file.Worktree)
}
