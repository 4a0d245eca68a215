package workerrpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"reflect"

	"github.com/andon/andon/api"
)

// resultStream is both ends of a result that is sent as a stream of replies.
type resultStream struct {
	// send runs at the handler's end. It sends all of the result, and closes it.
	send func(ctx context.Context, result any, send sender) error
	// open runs at the caller's end. It makes the call, and returns a result that reads the replies.
	open func(ctx context.Context, p *peer, req request[any]) (any, error)
}

// resultStreamOf returns nil for a type that is sent as one JSON value.
func resultStreamOf(result reflect.Type) *resultStream {
	switch result {
	case reflect.TypeFor[api.Viewer]():
		return newResultStream(sendFrames, openFrames)
	case reflect.TypeFor[io.ReadCloser]():
		return newResultStream(sendFile, openFile)
	case reflect.TypeFor[api.Recording]():
		return newResultStream(sendRecording, openRecording)
	}
	return nil
}

func newResultStream[T any](sendAll func(context.Context, T, sender) error, open func(context.Context, *peer, request[any]) (T, error)) *resultStream {
	return &resultStream{
		send: func(ctx context.Context, result any, send sender) error { return sendAll(ctx, result.(T), send) },
		open: func(ctx context.Context, p *peer, req request[any]) (any, error) { return open(ctx, p, req) },
	}
}

func sendFrames(ctx context.Context, viewer api.Viewer, send sender) error {
	defer viewer.Close()
	if err := send(nil); err != nil {
		return ignoreEOF(err)
	}
	for {
		frame, err := viewer.Next(ctx)
		if err != nil {
			return ignoreEOF(err)
		}
		if err := send(namedFrame[api.Frame]{Name: frame.FrameName(), Frame: frame}); err != nil {
			return ignoreEOF(err)
		}
	}
}

func openFrames(ctx context.Context, p *peer, req request[any]) (api.Viewer, error) {
	frames, err := p.open(ctx, req, nil)
	if err != nil {
		return nil, err
	}
	return remoteViewer{frames}, nil
}

// remoteViewer reads what sendFrames sends.
type remoteViewer struct{ frames *replyStream }

// Next skips frames of a type that this release does not know.
func (v remoteViewer) Next(ctx context.Context) (api.Frame, error) {
	for {
		var named namedFrame[json.RawMessage]
		if err := v.frames.next(ctx, &named); err != nil {
			return nil, err
		}
		frame, err := api.DecodeFrame(named.Name, named.Frame)
		if frame != nil || err != nil {
			return frame, err
		}
	}
}

func (v remoteViewer) Close() { v.frames.Close() }

func sendFile(_ context.Context, file io.ReadCloser, send sender) error {
	return sendBytes(nil, file, send)
}

func openFile(ctx context.Context, p *peer, req request[any]) (io.ReadCloser, error) {
	pieces, err := p.open(ctx, req, nil)
	if err != nil {
		return nil, err
	}
	return &remoteReader{ctx: ctx, pieces: pieces}, nil
}

func sendRecording(_ context.Context, recording api.Recording, send sender) error {
	return sendBytes(recording.Truncated, recording, send)
}

func openRecording(ctx context.Context, p *peer, req request[any]) (api.Recording, error) {
	var truncated bool
	pieces, err := p.open(ctx, req, &truncated)
	if err != nil {
		return api.Recording{}, err
	}
	return api.Recording{ReadCloser: &remoteReader{ctx: ctx, pieces: pieces}, Truncated: truncated}, nil
}

// sendBytes sends first as the value of the first reply, and then all of content.
func sendBytes(first any, content io.ReadCloser, send sender) error {
	defer content.Close()
	if err := send(first); err != nil {
		return err
	}
	pieces := bufio.NewWriterSize(pieceWriter(send), pieceSize)
	if _, err := pieces.ReadFrom(content); err != nil {
		return err
	}
	return pieces.Flush()
}

// pieceWriter sends each write as one reply.
type pieceWriter sender

func (send pieceWriter) Write(p []byte) (int, error) { return len(p), send(p) }

// remoteReader reads what sendBytes sends.
type remoteReader struct {
	ctx    context.Context
	pieces *replyStream
	unread []byte // the rest of the latest piece
}

func (r *remoteReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.pieces.next(r.ctx, &r.unread); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *remoteReader) Close() error {
	r.pieces.Close()
	return nil
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
