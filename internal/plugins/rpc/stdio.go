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

// Serve answers requests in LSP's framing, one after another, until in ends.
func Serve(ctx context.Context, core *client.Client, in io.Reader, out io.Writer) error {
	conn := newConnection(in, out)
	following := &subscriptions{core: core, conn: conn, byID: map[string]*subscription{}}
	defer following.stopAll()
	m := methodsOf(core)
	m["subscribe"], m["unsubscribe"] = method(following.subscribe), method(following.unsubscribe)
	for {
		var reply any
		switch message, err := conn.receive(); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTooLarge):
			reply = tooLarge(errTooLarge)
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
		following.startNew(ctx) // only now, so that no event comes before the id that it carries
	}
}

const maxHeader = 64 << 10

var errTooLarge = api.TooLarge("the request is larger than the limit of %d bytes", api.MaxBody)

// connection frames messages. jrpc2's channel would allocate whatever length a header claims.
type connection struct {
	in   *textproto.Reader
	room *io.LimitedReader // beneath in

	mu  sync.Mutex
	out io.Writer
}

func newConnection(in io.Reader, out io.Writer) *connection {
	room := &io.LimitedReader{R: in}
	return &connection{in: textproto.NewReader(bufio.NewReader(room)), room: room, out: out}
}

// receive gives io.EOF only between messages.
func (c *connection) receive() ([]byte, error) {
	c.room.N = maxHeader
	if _, err := c.in.R.Peek(1); err != nil {
		return nil, err
	}
	header, broken := c.in.ReadMIMEHeader()
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if broken != nil || err != nil || length < 0 {
		return nil, errors.New("a request has no Content-Length\nframe each as LSP does: Content-Length: BYTES, an empty line, then the JSON")
	}
	c.room.N = length
	if length > api.MaxBody {
		_, _ = io.CopyN(io.Discard, c.in.R, length) // The next read meets the same end.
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
