package render

import (
	"fmt"
	"strings"

	"github.com/andon/andon/api"
)

// Landing describes the state of a landing.
func Landing(l api.Landing) string {
	switch l.State {
	case api.LandQueued:
		return "queued to land on " + l.Into
	case api.LandChecking:
		return "being checked on " + l.Into
	case api.Landed:
		return fmt.Sprintf("landed on %s as %.12s", l.Into, l.Commit)
	case api.LandProposed:
		return "proposed in " + l.URL
	case api.LandRefused:
	}
	return "did not land: " + LandFailure(l.Reason, l.Into)
}

// LandFailure says why work could not land on the branch into.
func LandFailure(reason api.LandFailure, into string) string {
	switch reason {
	case api.LandConflict:
		return "it conflicts with " + into
	case api.LandCheck:
		return "the check failed"
	case api.LandDirtyBase:
		return "a checkout of " + into + " has changes in the way"
	case api.LandChanged:
		return "the work has changed since it was reviewed"
	case api.LandSecrets:
		return "new files look like secrets"
	case api.LandEmpty:
		return "there is nothing to land"
	case api.LandError:
	}
	return "an error stopped it"
}

// conflictLines describes predicted merge conflicts. It has a line for the base branch and for each other session
// that the work would conflict with.
func conflictLines(clashes []api.Clash) (lines []string) {
	for _, clash := range clashes {
		lines = append(lines, fmt.Sprintf("with %s in %s", conflictSource(clash), Excerpt(strings.Join(clash.Paths, ", "))))
	}
	return lines
}

func conflictSource(clash api.Clash) string {
	if clash.SessionID == "" {
		return "base"
	}
	return clash.SessionID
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
