package git

import (
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// status is all that git status said.
type status struct {
	head    string // empty before the first commit
	branch  string // empty on a detached HEAD
	files   []api.FileStatus
	ignored []string // only if asked for; a folder ends in a slash
}

func (v *view) status(ctx context.Context, options ...string) (status, error) {
	if err := v.syncMirror(ctx); err != nil {
		return status{}, err
	}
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
