package gitcmd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// The reasons that git logs when it makes a commit, and those among them for which the change itself is new.
var (
	commitReason    = lazyregexp.New(`^(commit|cherry-pick|revert|am)( \([a-z-]+\))?: |^[^:]*(\((pick|reword|edit|squash|fixup|continue)\): |: Merge made by )`)
	newChangeReason = lazyregexp.New(`^(commit|cherry-pick|revert|am)( \((initial|cherry-pick)\))?: `)
)

// ReflogEntry says that a ref was moved to a commit.
type ReflogEntry struct {
	Commit, Reason string
	Time           int64
}

// ReadReflogs returns each ref's entries, newest first.
func ReadReflogs(ctx context.Context, runner Runner, refs []string) (map[string][]ReflogEntry, error) {
	lines, err := runner.Lines(ctx, slices.Concat(
		[]string{"log", "--walk-reflogs", "--ignore-missing", "--no-notes", "--date=unix", "--format=%H %gD %gs"}, refs, []string{"--"})...)
	logs := map[string][]ReflogEntry{}
	for _, line := range lines { // COMMIT REF@{TIME} REASON
		commit, rest, _ := strings.Cut(line, " ")
		ref, rest, _ := strings.Cut(rest, "@{")
		when, reason, _ := strings.Cut(rest, "} ")
		time, _ := strconv.ParseInt(when, 10, 64)
		logs[ref] = append(logs[ref], ReflogEntry{Commit: commit, Reason: reason, Time: time})
	}
	return logs, err
}

// MadeCommit reports whether git logged the entry when it made the commit.
func (e ReflogEntry) MadeCommit() bool { return commitReason().MatchString(e.Reason) }

// MadeChange reports whether the commit's change is new too, as it is not after a rebase or an amend.
func (e ReflogEntry) MadeChange() bool { return newChangeReason().MatchString(e.Reason) }
