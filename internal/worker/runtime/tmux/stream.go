package tmux

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/worker/runtime"
)

// stream turns a control client's notifications into frames. Only the client's
// reading goroutine may use the fields after emit.
type stream struct {
	control *controlClient
	done    chan struct{}
	close   func()
	emit    func(api.Frame)

	endMark *holder.EndMark
	size    api.Size
	tail    []byte // the last few bytes of output
}

// StreamSession implements runtime.Terminal.
func (r *Runtime) StreamSession(ctx context.Context, id string, emit func(api.Frame)) (runtime.Stream, error) {
	c, release, err := r.controls.acquire(id, r.reachableServer)
	if err != nil {
		return nil, err
	}
	endMark := holder.NewEndMark(holder.Folder(r.host.SessionDir(id)))
	s := &stream{control: c, done: make(chan struct{}), emit: emit, endMark: endMark}
	listen := s.handleNotification
	c.listener.Store(&listen)
	s.close = sync.OnceFunc(func() {
		c.listener.CompareAndSwap(&listen, nil)
		release()
		close(s.done)
	})
	if _, err := c.run(ctx, "has-session"); err != nil {
		s.close()
		return nil, err
	}
	go func() {
		select {
		case <-c.done:
			s.close()
		case <-s.done:
		}
	}()
	return s, nil
}

func (s *stream) Done() <-chan struct{} { return s.done }

func (s *stream) Close() { s.close() }

// Refresh captures the screen through the same client that delivers the output.
// Through any other client, some output could be missed or shown twice.
func (s *stream) Refresh() {
	s.control.send(func(replies [][]string, err error) {
		var screen api.Screen
		if err == nil {
			screen, err = drawScreen(replies)
		}
		if err != nil {
			s.control.close()
			return
		}
		// A capture omits an unfinished UTF-8 character, whose remaining bytes will come as output.
		partial := s.tail[len(s.tail)-recording.PartialRune(s.tail):]
		screen.Data = append(screen.Data, partial...)
		s.size = screen.Size
		s.emit(screen)
	}, captureCommands...)
}

func (s *stream) handleNotification(line []byte) {
	name, rest, _ := bytes.Cut(line, []byte(" "))
	switch string(name) {
	case "%extended-output":
		if _, text, ok := bytes.Cut(rest, []byte(" : ")); ok && bytes.HasPrefix(rest, []byte(pane+" ")) {
			s.handleOutput(unescape(text))
		}
	case "%layout-change":
		var size api.Size
		_, layout, _ := bytes.Cut(rest, []byte(","))
		if _, err := fmt.Sscanf(string(layout), "%dx%d", &size.Cols, &size.Rows); err == nil && size != s.size {
			s.size = size
			s.emit(size)
		}
	case "%pause":
		// The worker fell behind, and tmux has dropped output. Closing the stream makes viewers start again.
		s.control.close()
	}
}

func (s *stream) handleOutput(data []byte) {
	data, _ = s.endMark.Strip(data)
	if len(data) == 0 {
		return
	}
	if len(s.tail) == 0 && s.size.Cols > 0 && !utf8.RuneStart(data[0]) {
		// The output starts in the middle of a character. Emitting a size makes viewers ask for a new screen.
		s.emit(s.size)
	}
	s.tail = append(s.tail, data[max(len(data)-utf8.UTFMax, 0):]...)
	s.tail = slices.Delete(s.tail, 0, max(len(s.tail)-utf8.UTFMax, 0))
	s.emit(api.Output{Data: data})
}
