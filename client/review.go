package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/andon/andon/api"
)

// Comments lists the comments on a session's diff, oldest first.
func (c *Client) Comments(ctx context.Context, id string) ([]api.Comment, error) {
	list, err := fetch[api.CommentList](ctx, c, get(commentsPath(id), nil))
	return list.Comments, err
}

// AddComment adds a draft comment on a line of a session's diff.
func (c *Client) AddComment(ctx context.Context, id string, comment api.NewComment) (api.Comment, error) {
	return fetch[api.Comment](ctx, c, post(commentsPath(id), comment))
}

// EditComment replaces a draft comment.
func (c *Client) EditComment(ctx context.Context, id, commentID string, comment api.NewComment) (api.Comment, error) {
	return fetch[api.Comment](ctx, c, request{method: http.MethodPut, path: commentPath(id, commentID), body: comment})
}

// RemoveComment removes a comment, and returns it.
func (c *Client) RemoveComment(ctx context.Context, id, commentID string) (api.Comment, error) {
	return fetch[api.Comment](ctx, c, request{method: http.MethodDelete, path: commentPath(id, commentID)})
}

// SendReview sends the draft comments to the agent, as one message.
func (c *Client) SendReview(ctx context.Context, id string, review api.Review) (api.Message, error) {
	return fetch[api.Message](ctx, c, post(sessionPath(id)+"/review", review))
}

func commentsPath(id string) string { return sessionPath(id) + "/comments" }

func commentPath(id, commentID string) string {
	return commentsPath(id) + "/" + url.PathEscape(commentID)
}
