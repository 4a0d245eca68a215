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

const (
	// silenceTimeout is how long a connection may be silent before it counts as dead. It equals four missed heartbeats.
	silenceTimeout   = 20 * time.Second
	streamBufferSize = 64 << 10
)

// message is one server-sent event. A heartbeat has no name and no data.
type message struct {
	name string
	data []byte
}

// messages streams the server-sent events of one connection.
// Unless the caller stops the loop first, the last item is an error.
func (c *Client) messages(ctx context.Context, r request) iter.Seq2[message, error] {
	r.accept = "text/event-stream"
	return func(yield func(message, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		watchdog := time.AfterFunc(silenceTimeout, cancel)
		defer watchdog.Stop()

		response, err := c.open(ctx, r)
		if err != nil {
			yield(message{}, err)
			return
		}
		defer response.Body.Close()
		if mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType != r.accept {
			yield(message{}, unexpectedResponse(response))
			return
		}
		events := eventReader{in: bufio.NewReaderSize(watchedReader{response.Body, watchdog}, streamBufferSize)}
		for {
			next, err := events.next()
			if !yield(next, err) || err != nil {
				return
			}
		}
	}
}

// eventReader parses server-sent events as the HTML standard specifies. It ignores the id and
// retry fields, because each event contains its cursor, and a subscription waits for RetryPause.
type eventReader struct {
	in      *bufio.Reader
	started bool // the first line, which may have a byte order mark, has been read
	afterCR bool // the last line ended in CR, so an LF that comes next belongs to it
}

// next returns the next message. If the connection ends in the middle of one, that message is dropped.
func (r *eventReader) next() (message, error) {
	var m message
	for {
		line, err := r.readLine()
		if err != nil {
			return message{}, connectionError{err}
		}
		if !r.started {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			r.started = true
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0 && m.data == nil:
			return message{}, nil
		case len(line) == 0:
			return message{name: cmp.Or(m.name, "message"), data: m.data}, nil
		case string(field) == "event":
			m.name = string(value)
		case string(field) == "data" && m.data == nil:
			m.data = line[len(line)-len(value):] // Unlike value, this is not nil when it is empty.
		case string(field) == "data":
			m.data = append(append(m.data, '\n'), value...)
		}
	}
}

// readLine reads up to a CR, an LF or a CRLF. It returns at a CR without waiting for the next byte.
func (r *eventReader) readLine() ([]byte, error) {
	var line []byte
	for {
		if _, err := r.in.Peek(1); err != nil {
			return nil, err
		}
		buffered, _ := r.in.Peek(r.in.Buffered())
		text, _, _ := bytes.Cut(buffered, []byte("\n"))
		text, _, endsInCR := bytes.Cut(text, []byte("\r"))
		isRestOfCRLF := r.afterCR && buffered[0] == '\n'
		lineEnded := len(text) < len(buffered) && !isRestOfCRLF
		line = append(line, text...)
		r.afterCR = endsInCR
		_, _ = r.in.Discard(min(len(text)+1, len(buffered))) // It can't fail, because these bytes are buffered.
		if lineEnded {
			return line, nil
		}
	}
}

// watchedReader runs the watchdog only during a read, so a slow caller is not mistaken for a silent core.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(silenceTimeout)
	defer r.watchdog.Stop()
	return r.Reader.Read(p)
}
