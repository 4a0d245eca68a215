package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

type landInput struct {
	ChangeParams
	Body *api.NewLanding
}

type commentInput struct {
	ChangeParams
	Body api.NewComment
}

// CommentParams name a comment.
type CommentParams struct {
	ChangeParams
	Comment string `path:"comment"`
}

type editCommentInput struct {
	CommentParams
	Body api.NewComment
}

type reviewInput struct {
	ChangeParams
	Body *api.Review
}

func (s *server) addReviewRoutes() {
	answer(s, operation("POST /sessions/{id}/land", "land", http.StatusAccepted, "Queue the work to land; needs a nonce"),
		func(ctx context.Context, in *landInput) (api.Landing, error) {
			if in.Nonce == "" {
				return api.Landing{}, errNoNonce
			}
			return s.core.Land(ctx, in.caller(ctx), in.ID, orEmpty(in.Body))
		})

	answer(s, operation("GET /sessions/{id}/comments", "listComments", http.StatusOK, "List the comments on the diff"),
		func(ctx context.Context, in *SessionParam) (api.CommentList, error) {
			return s.core.Review.Comments(ctx, in.ID)
		})

	answer(s, operation("POST /sessions/{id}/comments", "addComment", http.StatusCreated, "Keep a draft comment on a line"),
		func(ctx context.Context, in *commentInput) (api.Comment, error) {
			return s.core.Review.SaveComment(ctx, in.caller(ctx), in.ID, "", in.Body)
		})

	answer(s, operation("PUT /sessions/{id}/comments/{comment}", "editComment", http.StatusOK, "Replace a draft comment"),
		func(ctx context.Context, in *editCommentInput) (api.Comment, error) {
			return s.core.Review.SaveComment(ctx, in.caller(ctx), in.ID, in.Comment, in.Body)
		})

	answer(s, operation("DELETE /sessions/{id}/comments/{comment}", "removeComment", http.StatusOK, "Drop a comment"),
		func(ctx context.Context, in *CommentParams) (api.Comment, error) {
			return s.core.Review.RemoveComment(ctx, in.caller(ctx), in.ID, in.Comment)
		})

	answer(s, operation("POST /sessions/{id}/review", "sendReview", http.StatusAccepted, "Send the draft comments to the agent, as one message"),
		func(ctx context.Context, in *reviewInput) (api.Message, error) {
			return s.core.Review.Send(ctx, in.caller(ctx), in.ID, orEmpty(in.Body))
		})
}
