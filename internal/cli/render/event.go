package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/andon/andon/api"
)

// EventSummary describes an event in one line. For an event with no case below, it returns the text from api.TraitsOf
// or, if that is empty, the event's actor.
func EventSummary(event api.Event) string {
	return cmp.Or(sessionSummary(event), turnSummary(event), escalationSummary(event), backlogSummary(event), timelineSummary(event),
		Excerpt(api.TraitsOf(event.Payload).Text), "by "+event.Actor)
}

func sessionSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.SessionCreated:
		return fmt.Sprintf("%s in %s: %s", p.Agent, Path(p.Repo), p.Title)
	case api.SessionConfigured:
		return fmt.Sprintf("by %s: %s", event.Actor, Settings(p.Settings))
	case api.WorkerDrained:
		if p.Draining {
			return fmt.Sprintf("by %s: %s takes no new sessions", event.Actor, p.Worker)
		}
		return fmt.Sprintf("by %s: %s takes sessions again", event.Actor, p.Worker)
	case api.WorkerForgotten:
		return fmt.Sprintf("by %s: %s, with %s", event.Actor, p.Worker, english.Plural(p.Sessions, "session", ""))
	case api.SessionAssigned:
		return "to " + p.Worker
	case api.SessionPreparing:
		return cmp.Or(Excerpt(p.Step), "ready")
	case api.WorktreeCreated:
		return p.Worktree.Branch + " in " + Path(p.Worktree.Path)
	case api.WorktreeChanged:
		return Changes(p.Changes)
	case api.SessionLaunched:
		return fmt.Sprint("port ", p.Port)
	case api.StatusChanged:
		return Status(api.Session{Status: p.Status, StatusGuessed: p.Guessed})
	case api.SessionEnded:
		return endText(p.Reason, p.ExitCode) + "  " + Excerpt(p.Error)
	case api.SessionRemoved:
		return Removal(p.Removal)
	case api.InputSent:
		return fmt.Sprintf("by %s: %s, length %d  %s", event.Actor, p.Mode, p.Length, strings.TrimSpace(strings.Join(p.Control, " ")+" "+p.Failed))
	case api.UnknownPayload:
		return Excerpt(string(p.RawMessage))
	}
	return ""
}

func turnSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.MessageCreated:
		if p.Role == api.RoleUser {
			return Excerpt(p.Text)
		}
		return p.Role + ": " + Excerpt(p.Text)
	case api.MessageSettled:
		return string(p.State) + "  " + Excerpt(p.Error)
	case api.TurnRetrying:
		return fmt.Sprintf("attempt %d  %s", p.Attempt, Excerpt(p.Error))
	case api.TurnFinished:
		return string(p.Outcome) + "  " + Excerpt(p.Error)
	case api.WorkFinished:
		return string(p.Outcome)
	case api.ToolStarted:
		return p.Name + ": " + Excerpt(p.Title)
	case api.ToolFinished:
		return string(p.Outcome) + "  " + Excerpt(p.Output)
	case api.PlanUpdated:
		return planText(p.Steps)
	case api.UsageAdded:
		return usageText(p.Usage)
	case api.ModelChanged:
		return p.Model
	case api.ModelsListed:
		return english.Plural(len(p.Models), "model", "")
	}
	return ""
}

func escalationSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.EscalationOpened:
		return fmt.Sprintf("%s %s: %s", p.ID, p.Kind, Request(p.Request))
	case api.EscalationClosed:
		if p.Answer == nil {
			return p.ID + " withdrawn"
		}
		return fmt.Sprintf("%s %s by %s  %s", p.ID, EscalationOutcome(api.Request{}, p.Answer), event.Actor, Excerpt(p.Answer.Text))
	case api.ToolAllowed:
		if p.RuleID == "" {
			return "by approvals auto: " + Request(p.Request)
		}
		return fmt.Sprintf("by rule %s: %s", p.RuleID, Request(p.Request))
	case api.RuleAdded:
		return fmt.Sprintf("%s by %s, for %s: %s", p.ID, event.Actor, ruleScopeText(p.Rule), Excerpt(Subject(p.Subject)))
	case api.RuleRemoved:
		return p.ID + " by " + event.Actor
	case api.JobStarted:
		return fmt.Sprintf("%s by %s: %s", p.ID, event.Actor, Excerpt(argvText(p.Command)))
	case api.JobFinished:
		return fmt.Sprintf("%s %s  %s", p.ID, endText(api.EndReason(p.State), p.ExitCode), Excerpt(p.Error))
	case api.FileWritten:
		return fmt.Sprintf("by %s: %s, length %d", event.Actor, p.Path, p.Length)
	}
	return ""
}

func backlogSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.BeadAssigned:
		return fmt.Sprintf("%s  P%d  %s", p.ID, p.Priority, Excerpt(p.Title))
	case api.BeadTouched:
		return beadChangeText(p.BeadTouch)
	case api.TokenCreated:
		return fmt.Sprintf("by %s: %s, %s", event.Actor, p.Name, p.Role)
	case api.TokenRevoked:
		return fmt.Sprintf("by %s: %s", event.Actor, p.Name)
	case api.DispatchConfigured:
		return fmt.Sprintf("by %s: %s is %s", event.Actor, Path(p.Repo), dispatchText(api.DispatchPlan{Dispatch: p.Dispatch}, false))
	case api.ConflictsChanged:
		return cmp.Or(Excerpt(strings.Join(conflictLines(p.Conflicts), "; ")), "none")
	case api.CommentSaved:
		return fmt.Sprintf("%s:%d  %s", p.Path, p.Line, Excerpt(p.Text))
	case api.ReviewSent:
		return fmt.Sprintf("by %s: %s", event.Actor, english.Plural(len(p.CommentIDs), "comment", ""))
	case api.LandRequested:
		return fmt.Sprintf("by %s: %s", event.Actor, landRequestText(p.NewLanding))
	case api.LandStarted:
		return "merged aside, to be checked"
	case api.LandSucceeded:
		return fmt.Sprintf("on %s as %.12s", p.Into, p.Commit)
	case api.PullRequestOpened:
		return p.URL
	case api.LandFailed:
		return LandFailure(p.Reason, "the base") + "  " + Excerpt(cmp.Or(strings.Join(p.Paths, ", "), p.Output))
	}
	return ""
}

func timelineSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.CheckpointCreated:
		if len(p.LeftOut) > 0 {
			return fmt.Sprintf("%d %s, without %s", p.Number, CheckpointReason(p), Excerpt(Paths(p.LeftOut)))
		}
		return fmt.Sprintf("%d %s", p.Number, CheckpointReason(p))
	case api.RewindRequested:
		return fmt.Sprintf("by %s: to %s", event.Actor, p.Checkpoint)
	case api.RewindStarted:
		return p.Undo + " undoes it"
	case api.Rewound:
		return Rewound(p)
	case api.RaceStarted:
		return fmt.Sprintf("%s by %s: %s", p.ID, event.Actor, p.Title)
	case api.RacePinned:
		return fmt.Sprintf("at %.12s", p.Commit)
	case api.RacePicked:
		return fmt.Sprintf("by %s: %s", event.Actor, p.Winner)
	case api.CheckStarted:
		return p.ID
	case api.CheckFinished:
		return Changes(p.Changes) + "  " + checkText(p.Passed, p.Output)
	}
	return ""
}

func planText(steps []api.PlanStep) string {
	done := 0
	now := ""
	for _, step := range steps {
		switch step.Status {
		case "completed":
			done++
		case "in_progress":
			now = cmp.Or(now, step.Text)
		}
	}
	return fmt.Sprintf("%d of %d done  %s", done, len(steps), Excerpt(now))
}
