package workerrpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/andon/andon/api"
)

// A call that streams first replies that it has opened, and then sends its pieces.

// pieceSize is how much of a file goes in one reply.
const pieceSize = 32 << 10

type namedFrame[F any] struct {
	Name  string `json:"name"`
	Frame F      `json:"frame"`
}

func sendFrames(ctx context.Context, viewer api.Viewer, send sender) error {
	defer viewer.Close()
	err := send(nil)
	for err == nil {
		var frame api.Frame
		frame, err = viewer.Next(ctx)
		if err == nil {
			err = send(namedFrame[api.Frame]{frame.FrameName(), frame})
		}
	}
	return unlessEOF(err)
}

// viewer reads what sendFrames sends.
type viewer struct{ *replies }

func (v viewer) Next(ctx context.Context) (frame api.Frame, err error) {
	for frame == nil && err == nil {
		var named namedFrame[json.RawMessage]
		named, err = next[namedFrame[json.RawMessage]](ctx, v.replies)
		if err == nil {
			frame, err = api.DecodeFrame(named.Name, named.Frame)
		}
	}
	return frame, err
}

func sendContent(first any, from io.ReadCloser, send sender) error {
	defer from.Close()
	if err := send(first); err != nil {
		return err
	}
	pieces := bufio.NewWriterSize(pieceWriter(send), pieceSize)
	if _, err := pieces.ReadFrom(from); err != nil {
		return err
	}
	return pieces.Flush()
}

type pieceWriter sender

func (send pieceWriter) Write(p []byte) (int, error) { return len(p), send(p) }

// content reads what sendContent sends.
type content struct {
	ctx    context.Context
	pieces *replies
	left   []byte
}

func (c *content) Read(p []byte) (n int, err error) {
	for len(c.left) == 0 {
		c.left, err = next[[]byte](c.ctx, c.pieces)
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, c.left)
	c.left = c.left[n:]
	return n, nil
}

func (c *content) Close() error {
	c.pieces.Close()
	return nil
}

func forEach[T any](ctx context.Context, r *replies, use func(T) error) error {
	for {
		value, err := next[T](ctx, r)
		if err != nil {
			return unlessEOF(err)
		}
		if err := use(value); err != nil {
			return err
		}
	}
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
