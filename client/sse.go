package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"iter"
	"mime"
	"time"
)

// silenceLimit is four missed heartbeats. After it, a connection counts as dead.
const silenceLimit = 20 * time.Second

// message is one server-sent event. A heartbeat has no name and no data.
type message struct {
	name string
	data []byte
}

// messages reads one SSE connection. Unless the reader stops first, the last item is an error.
func (c *Client) messages(ctx context.Context, r request) iter.Seq2[message, error] {
	r.accept = "text/event-stream"
	return func(yield func(message, error) bool) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		watchdog := time.AfterFunc(silenceLimit, hangUp)
		defer watchdog.Stop()

		response, err := c.open(ctx, r)
		if err != nil {
			yield(message{}, err)
			return
		}
		defer response.Body.Close()
		if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind != r.accept {
			yield(message{}, unexpectedAnswer(response))
			return
		}
		events := eventReader{in: bufio.NewReaderSize(watchedReader{response.Body, watchdog}, 64<<10)}
		for {
			next, err := events.next()
			if !yield(next, err) || err != nil {
				return
			}
		}
	}
}

// eventReader takes a stream apart as the HTML standard says. It has no use for id and
// retry: an event holds its own cursor, and a subscription keeps its own pace.
type eventReader struct {
	in             *bufio.Reader
	begun, afterCR bool
}

// next drops a message that the connection cut short.
func (r *eventReader) next() (message, error) {
	var m message
	for {
		line, err := r.line()
		if err != nil {
			return message{}, connectionError{err}
		}
		if !r.begun {
			line, r.begun = bytes.TrimPrefix(line, []byte("\uFEFF")), true
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0 && m.data == nil:
			return message{}, nil
		case len(line) == 0:
			return message{cmp.Or(m.name, "message"), m.data}, nil
		case string(field) == "event":
			m.name = string(value)
		case string(field) == "data" && m.data == nil:
			m.data = line[len(line)-len(value):] // never nil
		case string(field) == "data":
			m.data = append(append(m.data, '\n'), value...)
		}
	}
}

// line ends at CR, LF or both. It does not wait to see which follows a CR.
func (r *eventReader) line() (line []byte, _ error) {
	for {
		if _, err := r.in.Peek(1); err != nil {
			return nil, err
		}
		ready, _ := r.in.Peek(r.in.Buffered())
		text, _, _ := bytes.Cut(ready, []byte("\n"))
		text, _, endsInCR := bytes.Cut(text, []byte("\r"))
		ended := len(text) < len(ready) && (!r.afterCR || ready[0] != '\n')
		line, r.afterCR = append(line, text...), endsInCR
		_, _ = r.in.Discard(min(len(text)+1, len(ready))) // They are in its buffer.
		if ended {
			return line, nil
		}
	}
}

// watchedReader runs the watchdog only during a read, so a slow consumer is not taken for a silent core.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(silenceLimit)
	defer r.watchdog.Stop()
	return r.Reader.Read(p)
}
