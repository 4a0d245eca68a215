package core

import (
	"context"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/review"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

const (
	commentIDLength = 12
	// maxComments bounds a session's comments, which are read whole.
	maxComments = 500
)

// Comments reads a session's review comments.
func (c *Core) Comments(ctx context.Context, id string) (api.CommentList, error) {
	return store.Read(ctx, c.store, func(v store.View) (list api.CommentList, err error) {
		_, err = v.Session(id)
		if err == nil {
			list.Comments, err = v.Comments(id)
		}
		return list, err
	})
}

// SaveComment adds a draft or, given its id, replaces one.
func (c *Core) SaveComment(ctx context.Context, caller Caller, id, commentID string, comment api.NewComment) (api.Comment, error) {
	request := []any{id, commentID, comment}
	clientAnchored := len(comment.Occurrences) > 0
	if !clientAnchored {
		// Without a diff, as when the worker is away, the comment is kept all the same.
		if diff, err := c.Relay.Diff(ctx, id, api.DiffQuery{Path: comment.Path}); err == nil && len(diff.Files) > 0 {
			comment.Occurrences = review.Occurrences(diff.Files[0].Patch, comment)
		}
	}
	return once(ctx, c, caller, request, func(tx *store.Tx) (api.Comment, error) {
		if commentID == "" {
			if err := checkRoomForComment(tx.View, id); err != nil {
				return api.Comment{}, err
			}
			commentID = newID(commentIDLength)
		} else if old, err := findComment(tx.View, id, commentID); err != nil {
			return old, err
		} else if old.MessageID != "" {
			return old, api.Conflict(api.CodeCommentSent, "the comment has gone to the agent").WithHint("add another")
		} else if review.SameLine(old.NewComment, comment) && len(old.Occurrences) > 0 && !clientAnchored {
			comment.Occurrences = old.Occurrences // Only its text is edited, and the file may have changed since.
		}
		_, err := decide(tx, id, caller.Actor, func(s session.Session) (session.Change, error) { return s.Comment(commentID, comment) })
		if err != nil {
			return api.Comment{}, err
		}
		return findComment(tx.View, id, commentID)
	})
}

func checkRoomForComment(v store.View, id string) error {
	comments, err := v.Comments(id)
	if err == nil && len(comments) >= maxComments {
		err = api.Conflict(api.CodeTooManyComments, "the session has %d comments, which is the limit", len(comments)).
			WithHint("delete some; those that were sent can be deleted too")
	}
	return err
}

// RemoveComment drops a comment.
func (c *Core) RemoveComment(ctx context.Context, caller Caller, id, commentID string) (api.Comment, error) {
	return once(ctx, c, caller, []any{id, "remove comment", commentID}, func(tx *store.Tx) (api.Comment, error) {
		comment, err := findComment(tx.View, id, commentID)
		if err == nil {
			_, err = decide(tx, id, caller.Actor, func(s session.Session) (session.Change, error) {
				return s.Record(api.CommentRemoved{ID: commentID}), nil
			})
		}
		return comment, err
	})
}

func findComment(v store.View, id, commentID string) (api.Comment, error) {
	comments, err := v.Comments(id)
	if err != nil {
		return api.Comment{}, err
	}
	at := slices.IndexFunc(comments, func(c api.Comment) bool { return c.ID == commentID })
	if at < 0 {
		return api.Comment{}, api.NotFound(api.CodeUnknownComment, "session %.60q has no comment %.60q", id, commentID)
	}
	return comments[at], nil
}

// SendReview gives the agent the draft comments as one message, and resumes it if it has ended.
func (c *Core) SendReview(ctx context.Context, caller Caller, id string, request api.Review) (api.Message, error) {
	return once(ctx, c, caller, []any{id, "review", request}, func(tx *store.Tx) (api.Message, error) {
		comments, err := tx.Comments(id)
		if err != nil {
			return api.Message{}, err
		}
		messageID := newID(messageIDLength)
		_, err = decide(tx, id, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.SendReview(messageID, request, comments)
		})
		if err != nil {
			return api.Message{}, err
		}
		return tx.Message(messageID)
	})
}
