package bridge

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
)

// stepPause paces the steps of a start, each of which is an event.
const stepPause = time.Second

var errNoBridge = errors.New("the session's way into its sandbox is gone")

// ErrStopped is the error of a call that was waiting out an outage when its run was stopped.
var ErrStopped = errors.New("the session was stopped while its sandbox could not be reached")

// Client calls a bridge. To a holder, it is the site where programs run.
type Client struct {
	Socket string
	// Visitor is the mark of a job that runs in another run's sandbox, and so may end only its own programs.
	Visitor string
	// Stopped is closed once the run is to end. From then on, no call waits out an outage.
	Stopped <-chan struct{}
}

var _ host.Host = (*Client)(nil)

func (c *Client) dial(ctx context.Context) (_ guest.Stream, hangUp func(), _ error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	if err != nil {
		return guest.Stream{}, nil, errNoBridge
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	return guest.NewStream(conn), func() { stop(); conn.Close() }, nil
}

func (c *Client) ask(ctx context.Context, asked request) (guest.Reply, error) {
	stream, hangUp, err := c.dial(ctx)
	if err != nil {
		return guest.Reply{}, err
	}
	defer hangUp()
	return stream.Ask(asked)
}

// open makes a call that waits out an outage, and gives its stream for what follows.
func (c *Client) open(call guest.Call) (guest.Stream, guest.Reply, error) {
	stream, _, err := c.dial(context.Background())
	if err != nil {
		return stream, guest.Reply{}, err
	}
	waiting, giveUp := context.WithCancel(context.Background())
	go func() {
		select {
		case <-c.Stopped:
			if c.follow(waiting, func(now standing) bool { return now.Cut }) == nil {
				giveUp()
			}
		case <-waiting.Done():
		}
	}()
	defer giveUp()
	keep := context.AfterFunc(waiting, func() { stream.Close() })
	reply, err := stream.Ask(request{Guest: &call})
	if !keep() {
		err = ErrStopped
	}
	if err != nil {
		stream.Close()
	}
	return stream, reply, err
}

func (c *Client) call(call guest.Call) (guest.Reply, error) {
	stream, reply, err := c.open(call)
	if err == nil {
		stream.Close()
	}
	return reply, err
}

func (c *Client) callNow(call guest.Call) (guest.Reply, error) {
	return c.ask(context.Background(), request{Now: &call})
}

// follow gives each standing to fn until that is satisfied, or else says why the sandbox has ended.
func (c *Client) follow(ctx context.Context, fn func(standing) (satisfied bool)) error {
	stream, hangUp, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer hangUp()
	for err = stream.Send(request{Follow: true}); err == nil; {
		var now standing
		err = stream.Receive(&now)
		switch {
		case err != nil:
		case now.Ended != "":
			return errors.New(now.Ended)
		case fn(now):
			return nil
		}
	}
	return cmp.Or(ctx.Err(), errNoBridge)
}

// Attend records what the operator should know of the sandbox, for as long as that lasts.
// The channel gets nil once it is ready, or why it did not start.
func (c *Client) Attend(record func(api.Payload)) <-chan error {
	ready := make(chan error, 2)
	var told standing
	var toldAt time.Time
	go func() {
		ready <- c.follow(context.Background(), func(now standing) bool {
			if now.Ready {
				now.Step = ""
			}
			if now.Step != told.Step && (now.Ready || time.Since(toldAt) > stepPause) {
				record(api.SessionPreparing{Step: now.Step})
				told.Step, toldAt = now.Step, time.Now()
			}
			if now.Trouble != told.Trouble && now.Trouble != "" {
				record(api.AgentWarned{Text: now.Trouble})
			}
			if now.Ready && !told.Ready {
				ready <- nil
			}
			told.Ready, told.Trouble = now.Ready, now.Trouble
			return false
		})
	}()
	return ready
}

// AwaitDrop returns nil once the connection to the sandbox has dropped, from now on.
func (c *Client) AwaitDrop(ctx context.Context) error {
	drops := -1
	return c.follow(ctx, func(now standing) bool {
		if drops < 0 {
			drops = now.Drops
		}
		return now.Drops != drops
	})
}

// Sync makes the files on both sides the same.
func (c *Client) Sync(ctx context.Context, depth filesync.Depth, also ...string) error {
	reply, err := c.ask(ctx, request{Sync: &depth, Also: also})
	if reply.Left {
		detail, hint, _ := strings.Cut(reply.Error, "\n")
		return api.Conflict(filesync.CodeLeftInside, "%s", detail).WithHint("%s", hint)
	}
	return err
}

// Empty ends the sandbox's programs, or its start, and brings out all that is worth keeping.
func (c *Client) Empty(ctx context.Context) error {
	_, err := c.ask(ctx, request{Empty: true})
	return err
}

// Finish follows End, and returns once the last output has come out.
func (c *Client) Finish() {
	if c.Visitor == "" {
		_, _ = c.ask(context.Background(), request{Finish: true}) // What can't be reached has no more to show.
	}
}

// End leaves what it can't reach to whoever removes the sandbox.
func (c *Client) End() { _, _ = c.callNow(guest.Call{End: &c.Visitor}) }

// Signal sends a signal, by name, to the foreground job.
func (c *Client) Signal(name string) error {
	_, err := c.callNow(guest.Call{Signal: name})
	return err
}

// Raw is false for a terminal that can't be reached.
func (c *Client) Raw() bool {
	reply, _ := c.callNow(guest.Call{Inspect: true})
	return reply.Raw
}

// Unread is zero for one.
func (c *Client) Unread() int {
	reply, _ := c.callNow(guest.Call{Inspect: true})
	return reply.Unread
}

// DropUnread takes back the input that no program has read yet.
func (c *Client) DropUnread() error {
	_, err := c.callNow(guest.Call{Drop: true})
	return err
}

// ReadFile reads a file in the sandbox.
func (c *Client) ReadFile(path string, offset, limit int64) ([]byte, int64, error) {
	reply, err := c.call(guest.Call{Read: &guest.Read{Path: path, Offset: offset, Limit: limit}})
	return reply.Data[:min(int64(len(reply.Data)), limit)], reply.Size, err
}

// WriteFile writes one.
func (c *Client) WriteFile(path string, data []byte) error {
	_, err := c.call(guest.Call{Write: &guest.Write{Path: path, Data: data}})
	return err
}

// Listeners returns the TCP ports on which the processes of a command line in the sandbox listen.
func (c *Client) Listeners(command string) []process.Listener {
	reply, _ := c.call(guest.Call{Listeners: command}) // Without an answer, none is known.
	return reply.Listeners
}

// Resolve follows the links of a path in the sandbox.
func (c *Client) Resolve(path string) (string, error) {
	reply, err := c.call(guest.Call{Resolve: path})
	return reply.Path, err
}
