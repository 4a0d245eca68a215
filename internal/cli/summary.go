package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/andon/andon/api"
)

// summary describes an event in one line. An event with no case below shows the Text of its traits, or else its actor.
func summary(event api.Event) string {
	return cmp.Or(sessionSummary(event), turnSummary(event), oversightSummary(event), deliverySummary(event), timelineSummary(event),
		excerpt(api.TraitsOf(event.Payload).Text), "by "+event.Actor)
}

func sessionSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.SessionCreated:
		return fmt.Sprintf("%s in %s: %s", p.Agent, homeAsTilde(p.Repo), p.Title)
	case api.SessionConfigured:
		return fmt.Sprintf("by %s: %s", event.Actor, settingsText(p.Settings))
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
		return cmp.Or(excerpt(p.Step), "ready")
	case api.WorktreeCreated:
		return p.Worktree.Branch + " in " + homeAsTilde(p.Worktree.Path)
	case api.WorktreeChanged:
		return changesText(p.Changes)
	case api.SessionLaunched:
		return fmt.Sprint("port ", p.Port)
	case api.StatusChanged:
		return statusText(api.Session{Status: p.Status, StatusGuessed: p.Guessed})
	case api.SessionEnded:
		return endText(p.Reason, p.ExitCode) + "  " + excerpt(p.Error)
	case api.SessionRemoved:
		return removalText(p.Removal)
	case api.InputSent:
		return fmt.Sprintf("by %s: %s, length %d  %s", event.Actor, p.Mode, p.Length, strings.TrimSpace(strings.Join(p.Control, " ")+" "+p.Failed))
	case api.UnknownPayload:
		return excerpt(string(p.RawMessage))
	}
	return ""
}

func turnSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.MessageCreated:
		if p.Role == api.RoleUser {
			return excerpt(p.Text)
		}
		return p.Role + ": " + excerpt(p.Text)
	case api.MessageSettled:
		return string(p.State) + "  " + excerpt(p.Error)
	case api.TurnRetrying:
		return fmt.Sprintf("attempt %d  %s", p.Attempt, excerpt(p.Error))
	case api.TurnFinished:
		return string(p.Outcome) + "  " + excerpt(p.Error)
	case api.WorkFinished:
		return string(p.Outcome)
	case api.ToolStarted:
		return p.Name + ": " + excerpt(p.Title)
	case api.ToolFinished:
		return string(p.Outcome) + "  " + excerpt(p.Output)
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

func oversightSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.EscalationOpened:
		return fmt.Sprintf("%s %s: %s", p.ID, p.Kind, requestText(p.Request))
	case api.EscalationClosed:
		if p.Answer == nil {
			return p.ID + " withdrawn"
		}
		return fmt.Sprintf("%s %s by %s  %s", p.ID, closedText(api.Request{}, p.Answer), event.Actor, excerpt(p.Answer.Text))
	case api.ToolAllowed:
		if p.RuleID == "" {
			return "by approvals auto: " + requestText(p.Request)
		}
		return fmt.Sprintf("by rule %s: %s", p.RuleID, requestText(p.Request))
	case api.RuleAdded:
		return fmt.Sprintf("%s by %s, for %s: %s", p.ID, event.Actor, ruleScopeText(p.Rule), excerpt(subjectText(p.Subject)))
	case api.RuleRemoved:
		return p.ID + " by " + event.Actor
	case api.JobStarted:
		return fmt.Sprintf("%s by %s: %s", p.ID, event.Actor, excerpt(argvText(p.Command)))
	case api.JobFinished:
		return fmt.Sprintf("%s %s  %s", p.ID, endText(api.EndReason(p.State), p.ExitCode), excerpt(p.Error))
	case api.FileWritten:
		return fmt.Sprintf("by %s: %s, length %d", event.Actor, p.Path, p.Length)
	}
	return ""
}

func deliverySummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.BeadAssigned:
		return fmt.Sprintf("%s  P%d  %s", p.ID, p.Priority, excerpt(p.Title))
	case api.BeadTouched:
		return touchText(p.BeadTouch)
	case api.TokenCreated:
		return fmt.Sprintf("by %s: %s, %s", event.Actor, p.Name, p.Role)
	case api.TokenRevoked:
		return fmt.Sprintf("by %s: %s", event.Actor, p.Name)
	case api.DispatchConfigured:
		return fmt.Sprintf("by %s: %s is %s", event.Actor, homeAsTilde(p.Repo), dispatchText(api.DispatchPlan{Dispatch: p.Dispatch}, false))
	case api.ConflictsChanged:
		return cmp.Or(excerpt(strings.Join(clashLines(p.Conflicts), "; ")), "none")
	case api.CommentSaved:
		return fmt.Sprintf("%s:%d  %s", p.Path, p.Line, excerpt(p.Text))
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
		return landFailureText(p.Reason, "the base") + "  " + excerpt(cmp.Or(strings.Join(p.Paths, ", "), p.Output))
	}
	return ""
}

func timelineSummary(event api.Event) string {
	switch p := event.Payload.(type) {
	case api.CheckpointCreated:
		if len(p.LeftOut) > 0 {
			return fmt.Sprintf("%d %s, without %s", p.Number, occasionText(p), excerpt(pathsText(p.LeftOut)))
		}
		return fmt.Sprintf("%d %s", p.Number, occasionText(p))
	case api.RewindRequested:
		return fmt.Sprintf("by %s: to %s", event.Actor, p.Checkpoint)
	case api.RewindStarted:
		return p.Undo + " undoes it"
	case api.Rewound:
		return rewoundText(p)
	case api.RaceStarted:
		return fmt.Sprintf("%s by %s: %s", p.ID, event.Actor, p.Title)
	case api.RacePinned:
		return fmt.Sprintf("at %.12s", p.Commit)
	case api.RacePicked:
		return fmt.Sprintf("by %s: %s", event.Actor, p.Winner)
	case api.CheckStarted:
		return p.ID
	case api.CheckFinished:
		return changesText(p.Changes) + "  " + checkText(p.Passed, p.Output)
	}
	return ""
}

func landRequestText(r api.NewLanding) string {
	switch {
	case r.PullRequest:
		return "a pull request for " + r.Into
	case r.Unreviewed:
		return fmt.Sprintf("%s into %s, without review", r.Strategy, r.Into)
	}
	return fmt.Sprintf("%s into %s", r.Strategy, r.Into)
}

func requestText(r api.Request) string {
	if r.Subject != nil {
		return excerpt(subjectText(*r.Subject))
	}
	return excerpt(r.Title)
}

func planText(steps []api.PlanStep) string {
	done, now := 0, ""
	for _, step := range steps {
		switch step.Status {
		case "completed":
			done++
		case "in_progress":
			now = cmp.Or(now, step.Text)
		}
	}
	return fmt.Sprintf("%d of %d done  %s", done, len(steps), excerpt(now))
}
