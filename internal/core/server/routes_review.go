package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

type landInput struct {
	WriteParams
	Body *api.NewLanding
}

type commentInput struct {
	WriteParams
	Body api.NewComment
}

// CommentParams name a comment.
type CommentParams struct {
	WriteParams
	Comment string `path:"comment"`
}

type editCommentInput struct {
	CommentParams
	Body api.NewComment
}

type reviewInput struct {
	WriteParams
	Body *api.Review
}

func addReviewRoutes(s *server) {
	addJSON(s, newRoute("POST /sessions/{id}/land", "land", http.StatusAccepted, "Queue the work to land; needs an idempotency key"),
		func(ctx context.Context, in *landInput) (api.Landing, error) {
			if in.IdempotencyKey == "" {
				return api.Landing{}, errNoIdempotencyKey
			}
			return s.core.Land(ctx, in.caller(ctx), in.ID, orEmpty(in.Body))
		})

	addJSON(s, newRoute("GET /sessions/{id}/comments", "listComments", http.StatusOK, "List the comments on the diff").
		withLoad(limits.StoreRead),
		func(ctx context.Context, in *IDParam) (api.CommentList, error) {
			return s.core.Review.Comments(ctx, in.ID)
		})

	// Saving a comment reads the diff, to find where in it the comment belongs.
	addJSON(s, newRoute("POST /sessions/{id}/comments", "addComment", http.StatusCreated, "Add a draft comment on a line").
		withLoad(limits.Diff),
		func(ctx context.Context, in *commentInput) (api.Comment, error) {
			return s.core.Review.SaveComment(ctx, in.caller(ctx), in.ID, "", in.Body)
		})

	addJSON(s, newRoute("PUT /sessions/{id}/comments/{comment}", "editComment", http.StatusOK, "Replace a draft comment").
		withLoad(limits.Diff),
		func(ctx context.Context, in *editCommentInput) (api.Comment, error) {
			return s.core.Review.SaveComment(ctx, in.caller(ctx), in.ID, in.Comment, in.Body)
		})

	addJSON(s, newRoute("DELETE /sessions/{id}/comments/{comment}", "removeComment", http.StatusOK, "Remove a comment").
		withLoad(limits.Diff),
		func(ctx context.Context, in *CommentParams) (api.Comment, error) {
			return s.core.Review.RemoveComment(ctx, in.caller(ctx), in.ID, in.Comment)
		})

	addJSON(s, newRoute("POST /sessions/{id}/review", "sendReview", http.StatusAccepted, "Send the draft comments to the agent, as one message"),
		func(ctx context.Context, in *reviewInput) (api.Message, error) {
			return s.core.Review.Send(ctx, in.caller(ctx), in.ID, orEmpty(in.Body))
		})
}
