package session

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

var (
	draft = api.Comment{ID: "c1", NewComment: api.NewComment{Path: "a.go", Line: 3, Text: "Name it."}}
	sent  = api.Comment{ID: "c0", NewComment: api.NewComment{Path: "b.go", Line: 1, Text: "Old."}, MessageID: "m0"}
)

func review(comments ...api.Comment) func(Session) (Change, error) {
	return func(s Session) (Change, error) { return s.SendReview("m", api.Review{}, comments) }
}

func TestAReviewNeedsADraftAndAnAgent(t *testing.T) {
	shell := ready
	shell.Agent = api.DefaultAgent
	checkRules(t, []ruleCase{
		{"to a running agent", ready, review(draft), "review.sent message.created message.dispatched -> deliver"},
		{"to an ended one", after(ready, exited), review(draft), "review.sent session.resumed message.created -> start"},
		{"to a shell", shell, review(draft), "refused: no_agent"},
		{"with all sent", ready, review(sent), "refused: no_comments"},
		{"a blank comment", ready, func(s Session) (Change, error) { return s.Comment("c", api.NewComment{Text: " \n"}) }, "refused: empty_comment"},
	})
}

func TestAReviewTakesOnlyTheDrafts(t *testing.T) {
	change, err := review(sent, draft)(ready)
	require.NoError(t, err)

	assert.Equal(t, []api.Payload{
		api.ReviewSent{MessageID: "m", CommentIDs: []string{"c1"}},
		api.MessageCreated{ID: "m", Role: api.RoleUser, Text: "Please address this review of your work.\n\na.go:3\nName it.", Composed: true},
	}, change.Events[:2])
}
