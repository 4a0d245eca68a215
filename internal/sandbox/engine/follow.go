package engine

import (
	"context"
	"errors"
	"io"

	"github.com/andon/andon/api"
)

// Follow returns a read-only console, for a sandbox without a terminal, from the log that open returns. The
// context that is passed to open lasts until the console is closed.
func Follow(ctx context.Context, open func(context.Context) (io.ReadCloser, error)) (Console, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, cancel)
	defer stop()
	log, err := open(lasting)
	if err != nil {
		cancel()
		return nil, err
	}
	return followed{log, cancel}, nil
}

type followed struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (followed) Write([]byte) (int, error)              { return 0, errors.ErrUnsupported }
func (followed) Resize(context.Context, api.Size) error { return errors.ErrUnsupported }

func (f followed) Close() error {
	f.cancel()
	return f.ReadCloser.Close()
}
