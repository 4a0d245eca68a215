package engine

import (
	"context"
	"errors"
	"io"

	"github.com/andon/andon/api"
)

// LogConsole returns a read-only console, for a sandbox without a terminal, from the log that open returns. The
// context that is passed to open lasts until the console is closed.
func LogConsole(ctx context.Context, open func(context.Context) (io.ReadCloser, error)) (Console, error) {
	streamCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, cancel)
	defer stop()
	log, err := open(streamCtx)
	if err != nil {
		cancel()
		return nil, err
	}
	return logConsole{log, cancel}, nil
}

type logConsole struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (logConsole) Write([]byte) (int, error)              { return 0, errors.ErrUnsupported }
func (logConsole) Resize(context.Context, api.Size) error { return errors.ErrUnsupported }

func (f logConsole) Close() error {
	f.cancel()
	return f.ReadCloser.Close()
}
