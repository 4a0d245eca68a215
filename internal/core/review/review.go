// Package review keeps a reviewer's comments on a session's diff, and sends them
// to the agent as one message. It runs in the core. Start reading at Service.SaveComment.
package review

import (
	"context"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/idempotent"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

const (
	commentIDLength = 12
	// maxComments limits the comments of one session, because they are always read all at once.
	maxComments = 500
)

// DiffFunc returns the diff of a session's work.
type DiffFunc func(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error)

// Service manages the review comments of all sessions.
type Service struct {
	db       *store.Store
	readDiff DiffFunc
}

// New returns a Service.
func New(db *store.Store, readDiff DiffFunc) *Service { return &Service{db: db, readDiff: readDiff} }

// Comments returns a session's comments, oldest first.
func (r *Service) Comments(ctx context.Context, sessionID string) (api.CommentList, error) {
	return store.Read(ctx, r.db, func(v store.View) (api.CommentList, error) {
		if _, err := v.Sessions().Get(sessionID); err != nil {
			return api.CommentList{}, err
		}
		comments, err := v.Sessions().Comments(sessionID)
		return api.CommentList{Comments: comments}, err
	})
}

// SaveComment replaces the draft with commentID or, if that is empty, adds a new draft.
func (r *Service) SaveComment(ctx context.Context, caller auth.Caller, sessionID, commentID string, comment api.NewComment) (api.Comment, error) {
	key := caller.Request(sessionID, commentID, comment)
	clientSentOccurrences := len(comment.Occurrences) > 0
	if !clientSentOccurrences {
		// The comment is saved even if there is no diff, as when the worker is offline.
		if diff, err := r.readDiff(ctx, sessionID, api.DiffQuery{Path: comment.Path}); err == nil && len(diff.Files) > 0 {
			comment.Occurrences = Occurrences(diff.Files[0].Patch, comment)
		}
	}
	return idempotent.Update(ctx, r.db, key, func(tx *store.Tx) (api.Comment, error) {
		if commentID == "" {
			if err := checkCommentLimit(tx.View, sessionID); err != nil {
				return api.Comment{}, err
			}
			commentID = randomid.New(commentIDLength)
		} else {
			old, err := findDraft(tx.View, sessionID, commentID)
			if err != nil {
				return api.Comment{}, err
			}
			if isSameLine(old.NewComment, comment) && len(old.Occurrences) > 0 && !clientSentOccurrences {
				comment.Occurrences = old.Occurrences // Only the text was edited, and the file may have changed after the comment was written.
			}
		}
		_, err := transition.Apply(tx, sessionID, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.Comment(commentID, comment)
		})
		if err != nil {
			return api.Comment{}, err
		}
		return findComment(tx.View, sessionID, commentID)
	})
}

// RemoveComment deletes a comment, whether or not it has been sent.
func (r *Service) RemoveComment(ctx context.Context, caller auth.Caller, sessionID, commentID string) (api.Comment, error) {
	return idempotent.Update(ctx, r.db, caller.Request(sessionID, "remove comment", commentID), func(tx *store.Tx) (api.Comment, error) {
		comment, err := findComment(tx.View, sessionID, commentID)
		if err != nil {
			return comment, err
		}
		_, err = transition.Apply(tx, sessionID, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.Record(api.CommentRemoved{ID: commentID}), nil
		})
		return comment, err
	})
}

// Send sends the draft comments to the agent as one message. It resumes a session that has ended.
func (r *Service) Send(ctx context.Context, caller auth.Caller, sessionID string, request api.Review) (api.Message, error) {
	return idempotent.Update(ctx, r.db, caller.Request(sessionID, "review", request), func(tx *store.Tx) (api.Message, error) {
		comments, err := tx.Sessions().Comments(sessionID)
		if err != nil {
			return api.Message{}, err
		}
		messageID := randomid.Message()
		_, err = transition.Apply(tx, sessionID, caller.Actor, func(s session.Session) (session.Change, error) {
			return s.SendReview(messageID, request, comments)
		})
		if err != nil {
			return api.Message{}, err
		}
		return tx.Sessions().Message(messageID)
	})
}

func checkCommentLimit(v store.View, sessionID string) error {
	comments, err := v.Sessions().Comments(sessionID)
	if err == nil && len(comments) >= maxComments {
		err = api.Conflict(api.CodeTooManyComments, "the session has %d comments, which is the limit", len(comments)).
			WithHint("delete some; those that were sent can be deleted too")
	}
	return err
}

func findComment(v store.View, sessionID, commentID string) (api.Comment, error) {
	comments, err := v.Sessions().Comments(sessionID)
	if err != nil {
		return api.Comment{}, err
	}
	i := slices.IndexFunc(comments, func(c api.Comment) bool { return c.ID == commentID })
	if i < 0 {
		return api.Comment{}, api.NotFound(api.CodeUnknownComment, "session %.60q has no comment %.60q", sessionID, commentID)
	}
	return comments[i], nil
}

// findDraft returns a comment that has not been sent yet.
func findDraft(v store.View, sessionID, commentID string) (api.Comment, error) {
	comment, err := findComment(v, sessionID, commentID)
	if err == nil && comment.MessageID != "" {
		err = api.Conflict(api.CodeCommentSent, "the comment has gone to the agent").WithHint("add another")
	}
	return comment, err
}
