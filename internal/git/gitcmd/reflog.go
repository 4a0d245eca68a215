package gitcmd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// commitReason matches the reflog messages that git writes when it makes a commit. newChangeReason matches only the
// messages for a commit whose change is new as well, unlike after a rebase or an amend.
var (
	commitReason    = lazyregexp.New(`^(commit|cherry-pick|revert|am)( \([a-z-]+\))?: |^[^:]*(\((pick|reword|edit|squash|fixup|continue)\): |: Merge made by )`)
	newChangeReason = lazyregexp.New(`^(commit|cherry-pick|revert|am)( \((initial|cherry-pick)\))?: `)
)

// ReflogEntry records that a ref was moved to a commit. Time is in Unix seconds.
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
		seconds, _ := strconv.ParseInt(when, 10, 64)
		logs[ref] = append(logs[ref], ReflogEntry{Commit: commit, Reason: reason, Time: seconds})
	}
	return logs, err
}

// MadeCommit reports whether the entry records the creation of its commit, and not just a move to it.
func (e ReflogEntry) MadeCommit() bool { return commitReason().MatchString(e.Reason) }

// MadeChange reports whether the commit's change was new as well. A rebase or an amend only repeats an earlier
// change.
func (e ReflogEntry) MadeChange() bool { return newChangeReason().MatchString(e.Reason) }
