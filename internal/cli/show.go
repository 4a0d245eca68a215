package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

// How much of a long list or text is shown. --json has it all.
const (
	shownFiles    = 20
	shownMessages = 10
	shownText     = 100
)

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Show a session, its git status and its messages",
		Example:           "  andon show 3f\n  andon show 3f --json | jq -r .session.worktree.path",
		Args:              exactly(aSession),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return a.show(ctx, args[0]) }),
	}
}

func (a *app) show(ctx context.Context, prefix string) error {
	session, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	snapshot, err := a.core.Snapshot(ctx, session.ID)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(snapshot)
		return nil
	}
	var facts table
	facts.addSession(snapshot.Session)
	if snapshot.Session.Can(api.CanDiff) {
		// The rest is worth showing even if the worktree or its worker is gone.
		if status, err := a.core.Status(ctx, session.ID); err != nil {
			facts.addFact("git", strings.Split(err.Error(), "\n")...)
		} else {
			facts.addFact("git", statusLines(status)...)
			facts.addFact("beads", touchLines(status.Beads)...)
		}
	}
	facts.addFact("messages", messageLines(snapshot.Messages)...)
	a.printTable(facts)
	return nil
}

// addFact adds a row for each line that is not empty, with the name on the first.
func (t *table) addFact(name string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			t.add(name, line)
			name = ""
		}
	}
}

func (t *table) addSession(s api.Session) {
	t.addFact("id", s.ID)
	t.addFact("title", s.Title)
	t.addFact("status", statusText(s))
	t.addFact("queued", s.QueueReason)
	t.addFact("error", strings.Split(s.Error, "\n")...)
	t.addFact("bead", beadText(s))
	t.addWork(s)
	t.addFact("agent", s.Agent)
	t.addFact("command", argvText(s.Command))
	t.addFact("runtime", s.Runtime)
	t.addFact("image", s.Image)
	t.addFact("labels", labelsText(s.Labels))
	t.addFact("worker", s.Worker)
	t.addFact("repo", homeAsTilde(s.Repo))
	if s.Worktree != nil {
		t.addFact("worktree", homeAsTilde(s.Worktree.Path))
		t.addFact("branch", s.Worktree.Branch)
		t.addFact("base", strings.TrimSpace(fmt.Sprintf("%s %.12s", s.Worktree.Base, s.Worktree.BaseCommit)))
	}
	if s.Port != 0 {
		t.addFact("port", strconv.Itoa(s.Port))
	}
	t.addFact("created", timeText(s.CreatedAt))
	if s.EndedAt != nil {
		t.addFact("ended", timeText(*s.EndedAt))
	}
	t.addFact("notices", strings.Split(strings.Join(s.Notices, "\n"), "\n")...)
	if s.Changes.Files > 0 {
		t.addFact("changes", changesText(s.Changes))
	}
	t.addFact("conflicts", clashLines(s.Conflicts)...)
	if s.Landing != nil {
		t.addFact("landing", landingText(*s.Landing))
	}
}

func (t *table) addWork(s api.Session) {
	var waiting []string
	for _, w := range s.Waiting {
		waiting = append(waiting, fmt.Sprintf("%s  %s: %s", w.ID, w.Kind, w.Title))
	}
	t.addFact("waiting", waiting...)
	t.addFact("activity", excerpt(s.Activity))
	if s.LastTurn != nil {
		t.addFact("last turn", strings.Split(string(s.LastTurn.Outcome)+"\n"+s.LastTurn.Error, "\n")...)
	}
	if s.Finished {
		t.addFact("work", "finished")
	}
	if spends(s) {
		t.addFact("usage", usageText(s.Usage))
		t.addFact("settings", settingsText(api.Settings{Model: s.Model, Approvals: s.Approvals, BudgetUSD: s.BudgetUSD}))
		t.addFact("budget", budgetAdvice(s))
	}
	if s.MaySpawn {
		t.addFact("may spawn", "yes")
	}
	t.addFact("parent", s.Parent)
}

func statusLines(status api.WorkStatus) []string {
	lines := []string{fmt.Sprintf("%d ahead, %d behind", status.Worktree.Ahead, status.Worktree.Behind)}
	shown := status.Git[:min(len(status.Git), shownFiles)]
	for _, file := range shown {
		lines = append(lines, file.Index+file.Worktree+" "+renameText(file.OldPath, file.Path))
	}
	if more := len(status.Git) - len(shown) + status.GitOmitted; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

func beadText(s api.Session) string {
	text := s.Bead
	if s.Assignment != nil {
		text = fmt.Sprintf("%s  P%d  %s", s.Bead, s.Assignment.Priority, excerpt(s.Assignment.Title))
	}
	if s.Dispatched {
		text += "  (dispatched)"
	}
	return text
}

func touchLines(touches []api.BeadTouch) (lines []string) {
	for _, touch := range touches {
		lines = append(lines, touchText(touch))
	}
	return lines
}

func touchText(touch api.BeadTouch) string {
	return fmt.Sprintf("%s %s  %s", touch.Action, touch.ID, excerpt(touch.Title))
}

func messageLines(messages []api.Message) (lines []string) {
	if earlier := len(messages) - shownMessages; earlier > 0 {
		lines, messages = []string{fmt.Sprintf("%d earlier, and:", earlier)}, messages[earlier:]
	}
	for _, message := range messages {
		label := string(message.State)
		if message.Role == api.RoleAssistant {
			label = message.Role
		}
		lines = append(lines, fmt.Sprintf("%-9s  %s", label, excerpt(message.Text)))
	}
	return lines
}

func excerpt(text string) string { return ansi.Truncate(harmless(text), shownText, "…") }
