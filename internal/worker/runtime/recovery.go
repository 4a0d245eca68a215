package runtime

import (
	"context"

	"github.com/andon/andon/api"
)

// Recoverer is a Runtime whose runs get through a full disk, and through the loss of Host.SocketDir.
type Recoverer interface {
	// UnsavedEvents reads a run's journal from an offset that the file does not reach, because the disk is full.
	// It returns no events if the file has caught up.
	UnsavedEvents(ctx context.Context, id string, from int64) ([]api.Payload, api.Span, error)
	// RestoreSockets puts back those of a run's sockets that have been deleted.
	RestoreSockets(id string)
}
