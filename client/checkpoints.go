package client

import (
	"context"

	"github.com/andon/andon/api"
)

// Checkpoints returns every checkpoint of a session, oldest first.
func (c *Client) Checkpoints(ctx context.Context, id string) ([]api.Checkpoint, error) {
	return allPages(func(cursor string) ([]api.Checkpoint, string, bool, error) {
		page, err := fetch[api.CheckpointPage](ctx, c, get(sessionPath(id)+"/checkpoints", pageQuery(cursor, 0)))
		return page.Checkpoints, page.Cursor, page.More, err
	})
}

// Checkpoint saves a session's files now, and returns the checkpoint that holds them.
func (c *Client) Checkpoint(ctx context.Context, id string) (api.Checkpoint, error) {
	return fetch[api.Checkpoint](ctx, c, post(sessionPath(id)+"/checkpoints", nil))
}

// Rewind restores a session to a checkpoint, which is given by its id or its number.
func (c *Client) Rewind(ctx context.Context, id, checkpoint string) (api.Rewound, error) {
	return fetch[api.Rewound](ctx, c, post(sessionPath(id)+"/rewind", api.NewRewind{Checkpoint: checkpoint}))
}

// Fork queues a new session that starts from a checkpoint of an existing one.
func (c *Client) Fork(ctx context.Context, id string, fork api.NewFork) (api.Session, error) {
	return fetch[api.Session](ctx, c, post(sessionPath(id)+"/fork", fork))
}
