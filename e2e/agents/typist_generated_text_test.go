package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestBeadsReviewsAndConflictsReachAnAgentThatReadsSingleLines(t *testing.T) {
	a := harness.Start(t, harness.WithBeads())
	a.Beads.Add(harness.Bead{ID: "t-cart", Title: "Fix the cart", Description: strings.Repeat("It drops items.\n", 100) + "The last line."})
	a.WriteFile(a.Path("heard"), "")
	s := chat.StartCommand(t, a, api.NewSession{Agent: "lines", Bead: "t-cart"},
		"/bin/sh", "-c", `while printf '> '; read -r line; do printf '%s\n' "$line" >> "$0"; done`, a.Path("heard"))
	awaitLine := func(n int) (line string) {
		t.Helper()
		s.AwaitMessage(api.Message{ID: harness.AwaitPayload[api.MessageCreated](s.Session, n).ID, State: api.MessageQueued}, api.MessageDelivered)
		a.Await(fmt.Sprint("line ", n), func() bool { return strings.Count(a.ReadFile(a.Path("heard")), "\n") == n })
		return strings.Split(a.ReadFile(a.Path("heard")), "\n")[n-1]
	}

	start, file, cut := strings.Cut(awaitLine(1), "Read all of this in ")
	require.True(t, cut)
	assert.Contains(t, start, "Fix the cart")
	assert.Contains(t, a.ReadFile(file), "It drops items.\nThe last line.")

	harness.Must(a.Client.AddComment(a.Context(), s.ID, api.NewComment{Path: "README.md", Line: 1, Text: "Say more."}))(t)
	harness.Must(a.Client.SendReview(a.Context(), s.ID, api.Review{}))(t)
	assert.Contains(t, awaitLine(2), "README.md:1 Say more.")

	a.WriteFile(s.Path("README.md"), "the agent's\n")
	a.WriteFile(a.Path("repo/README.md"), "the user's\n")
	a.Commit(a.Repo, "Conflict")
	harness.Must(a.Client.Land(a.Context(), s.ID, api.NewLanding{}))(t)
	s.Respond(s.AwaitEscalation("Conflicts with"), api.Approve, "")
	assert.Contains(t, awaitLine(3), "README.md")
}
