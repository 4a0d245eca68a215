package render

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
)

// These limit how much of a long list or text is shown. --json prints all of it.
const (
	maxFilesShown    = 20
	maxMessagesShown = 10
	excerptWidth     = 100
)

// SessionDetails returns the facts that andon show prints about a session.
func SessionDetails(s api.Session) Table {
	var t Table
	t.AddFact("id", s.ID)
	t.AddFact("title", s.Title)
	t.AddFact("status", Status(s))
	t.AddFact("queued", s.QueueReason)
	t.AddFact("error", strings.Split(s.Error, "\n")...)
	t.AddFact("bead", beadText(s))
	addWorkDetails(&t, s)
	t.AddFact("agent", s.Agent)
	t.AddFact("command", argvText(s.Command))
	t.AddFact("runtime", s.Runtime)
	t.AddFact("image", s.Image)
	t.AddFact("labels", labelsText(s.Labels))
	t.AddFact("worker", s.Worker)
	t.AddFact("repo", Path(s.Repo))
	if s.Worktree != nil {
		t.AddFact("worktree", Path(s.Worktree.Path))
		t.AddFact("branch", s.Worktree.Branch)
		t.AddFact("base", strings.TrimSpace(fmt.Sprintf("%s %.12s", s.Worktree.Base, s.Worktree.BaseCommit)))
	}
	if s.Port != 0 {
		t.AddFact("port", strconv.Itoa(s.Port))
	}
	t.AddFact("created", Time(s.CreatedAt))
	if s.EndedAt != nil {
		t.AddFact("ended", Time(*s.EndedAt))
	}
	t.AddFact("notices", strings.Split(strings.Join(s.Notices, "\n"), "\n")...)
	if s.Changes.Files > 0 {
		t.AddFact("changes", Changes(s.Changes))
	}
	t.AddFact("conflicts", conflictLines(s.Conflicts)...)
	if s.Landing != nil {
		t.AddFact("landing", Landing(*s.Landing))
	}
	return t
}

func addWorkDetails(t *Table, s api.Session) {
	var waiting []string
	for _, w := range s.Waiting {
		waiting = append(waiting, fmt.Sprintf("%s  %s: %s", w.ID, w.Kind, w.Title))
	}
	t.AddFact("waiting", waiting...)
	t.AddFact("activity", Excerpt(s.Activity))
	if s.LastTurn != nil {
		t.AddFact("last turn", strings.Split(string(s.LastTurn.Outcome)+"\n"+s.LastTurn.Error, "\n")...)
	}
	if s.Finished {
		t.AddFact("work", "finished")
	}
	if hasUsage(s) {
		t.AddFact("usage", usageText(s.Usage))
		t.AddFact("settings", Settings(api.Settings{Model: s.Model, Approvals: s.Approvals, BudgetUSD: s.BudgetUSD}))
		t.AddFact("budget", BudgetHint(s))
	}
	if s.MaySpawn {
		t.AddFact("may spawn", "yes")
	}
	t.AddFact("parent", s.Parent)
}

// GitStatusLines returns how far a worktree is from its base, and then its first changed files.
func GitStatusLines(status api.WorkStatus) []string {
	lines := []string{fmt.Sprintf("%d ahead, %d behind", status.Worktree.Ahead, status.Worktree.Behind)}
	shown := status.Git[:min(len(status.Git), maxFilesShown)]
	for _, file := range shown {
		lines = append(lines, file.Index+file.Worktree+" "+Rename(file.OldPath, file.Path))
	}
	if more := len(status.Git) - len(shown) + status.GitOmitted; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// MessageLines returns a line for each of the last few messages.
func MessageLines(messages []api.Message) (lines []string) {
	if earlier := len(messages) - maxMessagesShown; earlier > 0 {
		lines = append(lines, fmt.Sprintf("%d earlier, and:", earlier))
		messages = messages[earlier:]
	}
	for _, message := range messages {
		label := string(message.State)
		if message.Role == api.RoleAssistant {
			label = message.Role
		}
		lines = append(lines, fmt.Sprintf("%-9s  %s", label, Excerpt(message.Text)))
	}
	return lines
}
