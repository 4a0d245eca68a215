package client

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"iter"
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
		lines := bufio.NewReader(watchedReader{response.Body, watchdog})
		for {
			next, err := readMessage(lines)
			if !yield(next, err) || err != nil {
				return
			}
		}
	}
}

// readMessage drops a message that the connection cut short.
func readMessage(lines *bufio.Reader) (message, error) {
	var m message
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return message{}, connectionError{err}
		}
		line = bytes.TrimRight(line, "\r\n")
		if len(line) == 0 {
			return m, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case string(field) == "event":
			m.name = string(value)
		case string(field) == "data" && m.data == nil:
			m.data = value
		case string(field) == "data":
			m.data = append(append(m.data, '\n'), value...)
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
