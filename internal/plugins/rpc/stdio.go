package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// Serve answers requests one after another, until in ends. Messages are framed as in the Language Server Protocol.
func Serve(ctx context.Context, core *client.Client, in io.Reader, out io.Writer) error {
	conn := newConnection(in, out)
	subs := &subscriptions{core: core, conn: conn, byID: map[string]*subscription{}}
	defer subs.stopAll()
	m := newMethods(core)
	m["subscribe"] = method(subs.subscribe)
	m["unsubscribe"] = method(subs.unsubscribe)
	for {
		var reply any
		message, err := conn.receive()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTooLarge):
			reply = tooLargeResponse(errTooLarge)
		case err != nil:
			return err
		default:
			reply = m.answer(ctx, message, nil)
		}
		if reply != nil {
			if err := conn.send(reply); err != nil {
				return err
			}
		}
		// This comes after the reply, so that the client learns a subscription's id before its first event.
		subs.startNew(ctx)
	}
}

const maxHeader = 64 << 10

var errTooLarge = api.TooLarge("the request is larger than the limit of %d bytes", api.MaxBody)

// connection reads and writes framed messages. It replaces jrpc2's channel, which allocates whatever length a header claims.
type connection struct {
	in    *textproto.Reader
	limit *io.LimitedReader // what in reads from

	mu  sync.Mutex // guards out, which subscriptions also write to
	out io.Writer
}

func newConnection(in io.Reader, out io.Writer) *connection {
	limit := &io.LimitedReader{R: in}
	return &connection{in: textproto.NewReader(bufio.NewReader(limit)), limit: limit, out: out}
}

// receive reads one message. It returns io.EOF only if the input ends between messages.
func (c *connection) receive() ([]byte, error) {
	c.limit.N = maxHeader
	if _, err := c.in.R.Peek(1); err != nil {
		return nil, err
	}
	header, headerErr := c.in.ReadMIMEHeader()
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if headerErr != nil || err != nil || length < 0 {
		return nil, api.Failure(api.CodeBadRequest, "a request has no Content-Length").
			WithHint("frame each as LSP does: Content-Length: BYTES, an empty line, then the JSON")
	}
	c.limit.N = length
	if length > api.MaxBody {
		_, _ = io.CopyN(io.Discard, c.in.R, length) // If this fails, so does the next read.
		return nil, errTooLarge
	}
	message := make([]byte, length)
	if n, err := io.ReadFull(c.in.R, message); err != nil {
		return nil, fmt.Errorf("a request ended after %d of its %d bytes", n, length)
	}
	return message, nil
}

func (c *connection) send(message any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err = fmt.Fprintf(c.out, "Content-Length: %d\r\n\r\n%s", len(data), data)
	return err
}
