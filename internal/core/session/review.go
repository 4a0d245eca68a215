package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andon/andon/api"
)

// Comment saves a draft comment, or replaces the draft with the same id.
func (s Session) Comment(id string, comment api.NewComment) (Change, error) {
	if strings.TrimSpace(comment.Text) == "" {
		return Change{}, api.Invalid(api.CodeEmptyComment, "the comment is empty")
	}
	for _, occurrence := range comment.Occurrences {
		isLong := func(line string) bool { return utf8.RuneCountInString(line) > api.MaxNeighbourLength }
		if slices.ContainsFunc(slices.Concat(occurrence.Before, occurrence.After), isLong) {
			return Change{}, api.Invalid(api.CodeBadOccurrence, "a line next to line %d has more than %d characters", occurrence.Line, api.MaxNeighbourLength).
				WithHint("cut it, or leave out occurrences")
		}
	}
	comment.Side = cmp.Or(comment.Side, "new")
	return s.Record(api.CommentSaved{Comment: api.Comment{ID: id, NewComment: comment}}), nil
}

// SendReview sends the agent all drafts among comments, as one message.
func (s Session) SendReview(messageID string, review api.Review, comments []api.Comment) (Change, error) {
	sent := api.ReviewSent{MessageID: messageID}
	parts := []string{"Please address this review of your work."}
	if overall := strings.TrimSpace(review.Text); overall != "" {
		parts = append(parts, overall)
	}
	for _, comment := range comments {
		if comment.MessageID == "" {
			isOutdated := slices.Contains(review.Outdated, comment.ID)
			parts = append(parts, formatComment(comment, isOutdated))
			sent.CommentIDs = append(sent.CommentIDs, comment.ID)
		}
	}
	if len(sent.CommentIDs) == 0 {
		return Change{}, api.Conflict(api.CodeNoComments, "there are no draft comments to send")
	}
	return s.Record(sent).sendComposed(messageID, strings.Join(parts, "\n\n"))
}

func formatComment(comment api.Comment, outdated bool) string {
	place := fmt.Sprintf("%s:%d", comment.Path, comment.Line)
	if comment.Side == "old" {
		place += " (before your change)"
	}
	if outdated {
		place += " (outdated: this line has changed or gone since the comment was written)"
	}
	if comment.Excerpt != "" {
		place += "\n> " + comment.Excerpt
	}
	return place + "\n" + strings.TrimSpace(comment.Text)
}
