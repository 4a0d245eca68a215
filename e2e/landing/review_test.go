package landing

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestCommentsAreKeptAndGoToAnEndedAgentAsOneMessage(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic"})
	a := s.Andon
	s.AwaitRunning()
	add := func(comment api.NewComment) api.Comment {
		return harness.Must(a.Client.AddComment(a.Context(), s.ID, comment))(t)
	}
	first := add(api.NewComment{Path: "a.go", Line: 3, Text: "a draft"})
	dropped := add(api.NewComment{Path: "b.go", Line: 1, Text: "never mind"})
	last := add(api.NewComment{Path: "c.go", Line: 9, Side: "old", Text: "Keep $(this).\x1b[201~"})
	first = harness.Must(a.Client.EditComment(a.Context(), s.ID, first.ID, api.NewComment{Path: "a.go", Line: 3, Excerpt: "x := 1", Text: "Name it."}))(t)
	harness.Must(a.Client.RemoveComment(a.Context(), s.ID, dropped.ID))(t)
	s.Stop()

	a.Kill()
	a.Restart()
	assert.Equal(t, []api.Comment{first, last}, harness.Must(a.Client.Comments(a.Context(), s.ID))(t))
	message := harness.Must(a.Client.SendReview(a.Context(), s.ID, api.Review{Text: "Nearly there."}))(t)

	s.AwaitMimicLog("Please address this review of your work.\n\nNearly there.\n\na.go:3\n> x := 1\nName it.\n\nc.go:9 (before your change)\nKeep $(this).[201~")
	first.MessageID = message.ID
	last.MessageID = message.ID
	assert.Equal(t, []api.Comment{first, last}, harness.Must(a.Client.Comments(a.Context(), s.ID))(t))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.SendReview(a.Context(), s.ID, api.Review{})), http.StatusConflict, "no_comments")
	harness.AssertRefused(t, harness.ErrorOf(a.Client.EditComment(a.Context(), s.ID, first.ID, first.NewComment)), http.StatusConflict, "comment_sent")
	harness.AssertRefused(t, harness.ErrorOf(a.Client.RemoveComment(a.Context(), s.ID, dropped.ID)), http.StatusNotFound, "unknown_comment")
}

func TestAShellIsSentNoReviewAndKeepsItsDrafts(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	draft := harness.Must(a.Client.AddComment(a.Context(), s.ID, api.NewComment{Path: "a.go", Line: 1, Text: "touch ran"}))(t)

	harness.AssertRefused(t, harness.ErrorOf(a.Client.SendReview(a.Context(), s.ID, api.Review{})), http.StatusConflict, "no_agent")

	assert.Equal(t, []api.Comment{draft}, harness.Must(a.Client.Comments(a.Context(), s.ID))(t))
	assert.Empty(t, s.Snapshot().Messages)
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Comments(a.Context(), "nosuch")), http.StatusNotFound, "unknown_session")
}

func TestACommentFromTheAPIRecordsIdenticalLinesAndIsSentAsOutdated(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic"})
	a := s.Andon
	s.AwaitRunning()
	a.WriteFile(s.Path("f"), "a\nx\nb\nx\n")
	request := api.NewComment{Path: "f", Line: 2, Excerpt: "x", Text: "Why?"}
	comment := harness.Must(a.Client.AddComment(a.Context(), s.ID, request))(t)
	assert.Equal(t, []api.Occurrence{
		{Line: 2, Before: []string{"a"}, After: []string{"b", "x"}},
		{Line: 4, Before: []string{"b", "x", "a"}, After: []string{}},
	}, comment.Occurrences)

	a.WriteFile(s.Path("f"), "b\nx\n")
	request.Text = "Why, though?"
	edited := harness.Must(a.Client.EditComment(a.Context(), s.ID, comment.ID, request))(t)
	assert.Equal(t, comment.Occurrences, edited.Occurrences, "an edit of its text does not move it to the identical line")

	harness.Must(a.Client.SendReview(a.Context(), s.ID, api.Review{Outdated: []string{comment.ID}}))(t)
	s.AwaitMimicLog("Please address this review of your work.\n\nf:2 (outdated: this line has changed or gone since the comment was written)\n> x\nWhy, though?")
}

func TestASessionsCommentsAreBoundedInNumberAndSize(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	comment := api.NewComment{Path: "a.go", Line: 1, Text: "Why?", Occurrences: []api.Occurrence{{Line: 1, Before: []string{}, After: []string{}}}}
	var last api.Comment
	for range 500 {
		last = harness.Must(a.Client.AddComment(a.Context(), s.ID, comment))(t)
	}
	harness.AssertRefused(t, harness.ErrorOf(a.Client.AddComment(a.Context(), s.ID, comment)), http.StatusConflict, "too_many_comments")
	harness.Must(a.Client.RemoveComment(a.Context(), s.ID, last.ID))(t)
	last = harness.Must(a.Client.AddComment(a.Context(), s.ID, comment))(t)

	comment.Occurrences[0].After = []string{strings.Repeat("x", api.MaxNeighbourLength+1)}
	harness.AssertRefused(t, harness.ErrorOf(a.Client.EditComment(a.Context(), s.ID, last.ID, comment)), http.StatusUnprocessableEntity, "bad_occurrence")
}
