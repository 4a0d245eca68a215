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

// stepInterval is the shortest time between two recorded steps of a start, because each one is an event.
const stepInterval = time.Second

var errNoBridge = errors.New("the session's bridge to its sandbox is gone")

// ErrStopped is returned by a call that was waiting for the connection to come back when its run was stopped.
var ErrStopped = errors.New("the session was stopped while its sandbox could not be reached")

// Client calls a bridge. For a holder, it is the host on which programs run.
type Client struct {
	Socket string
	// JobMark is set for a job that runs in a session's sandbox. It is the value of process.MarkVariable
	// that identifies the job's processes, which are the only ones that the job may end.
	JobMark string
	// Stopped is closed when the run is asked to end. After that, no call waits for a dropped connection to come back.
	Stopped <-chan struct{}
}

var _ host.Host = (*Client)(nil)

func (c *Client) dial(ctx context.Context) (_ guest.Stream, closeConn func(), _ error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	if err != nil {
		return guest.Stream{}, nil, errNoBridge
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	closeConn = func() {
		stop()
		conn.Close()
	}
	return guest.NewStream(conn), closeConn, nil
}

func (c *Client) ask(ctx context.Context, req request) (guest.Reply, error) {
	stream, closeConn, err := c.dial(ctx)
	if err != nil {
		return guest.Reply{}, err
	}
	defer closeConn()
	return stream.Ask(req)
}

// open calls the guest, and returns the call's stream for further messages. If the connection is down, it waits
// until the connection is back or the run is stopped.
func (c *Client) open(call guest.Call) (guest.Stream, guest.Reply, error) {
	stream, _, err := c.dial(context.Background())
	if err != nil {
		return stream, guest.Reply{}, err
	}
	waiting, giveUp := context.WithCancel(context.Background())
	go func() {
		select {
		case <-c.Stopped:
			if c.watchStatus(waiting, func(now status) bool { return now.Disconnected }) == nil {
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

// call is like open, for a call that has only a reply.
func (c *Client) call(call guest.Call) (guest.Reply, error) {
	stream, reply, err := c.open(call)
	if err == nil {
		stream.Close()
	}
	return reply, err
}

// callNoWait calls the guest, and fails at once if the connection is down.
func (c *Client) callNoWait(call guest.Call) (guest.Reply, error) {
	return c.ask(context.Background(), request{GuestNoWait: &call})
}

// watchStatus passes each status to fn until fn returns true. If the sandbox ends first, it returns the reason.
func (c *Client) watchStatus(ctx context.Context, fn func(status) (satisfied bool)) error {
	stream, closeConn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer closeConn()
	err = stream.Send(request{WatchStatus: true})
	for err == nil {
		var now status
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

// RecordStatus records the sandbox's start steps and warnings as events, in the background, until the sandbox ends. The
// channel receives nil when the sandbox is ready, or the reason why it did not start.
func (c *Client) RecordStatus(record func(api.Payload)) <-chan error {
	ready := make(chan error, 2)
	var reported status
	var reportedAt time.Time
	go func() {
		ready <- c.watchStatus(context.Background(), func(now status) bool {
			if now.Ready {
				now.Step = ""
			}
			if now.Step != reported.Step && (now.Ready || time.Since(reportedAt) > stepInterval) {
				record(api.SessionPreparing{Step: now.Step})
				reported.Step = now.Step
				reportedAt = time.Now()
			}
			if now.Warning != reported.Warning && now.Warning != "" {
				record(api.AgentWarned{Text: now.Warning})
			}
			if now.Ready && !reported.Ready {
				ready <- nil
			}
			reported.Ready = now.Ready
			reported.Warning = now.Warning
			return false
		})
	}()
	return ready
}

// AwaitDrop waits for the next time that the connection to the sandbox drops, and then returns nil.
func (c *Client) AwaitDrop(ctx context.Context) error {
	drops := -1
	return c.watchStatus(ctx, func(now status) bool {
		if drops < 0 {
			drops = now.Drops
		}
		return now.Drops != drops
	})
}

// Sync makes the files on both sides the same.
func (c *Client) Sync(ctx context.Context, depth filesync.Depth, also ...string) error {
	reply, err := c.ask(ctx, request{Sync: &depth, ExtraFiles: also})
	if reply.LeftInside {
		detail, hint, _ := strings.Cut(reply.Error, "\n")
		return api.Conflict(filesync.CodeLeftInside, "%s", detail).WithHint("%s", hint)
	}
	return err
}

// StopAndCopyOut cancels the sandbox's start or ends its programs, and copies out everything that is worth keeping.
func (c *Client) StopAndCopyOut(ctx context.Context) error {
	_, err := c.ask(ctx, request{StopAndCopyOut: true})
	return err
}

// Finish waits until the sandbox's last output has been printed. Call it after End.
func (c *Client) Finish() {
	if c.JobMark == "" {
		_, _ = c.ask(context.Background(), request{Finish: true}) // An unreachable sandbox has no more output.
	}
}

// End ends the run's programs. If the sandbox is unreachable, they end when it is removed.
func (c *Client) End() { _, _ = c.callNoWait(guest.Call{End: &c.JobMark}) }

// Signal sends a signal, by name, to the foreground job.
func (c *Client) Signal(name string) error {
	_, err := c.callNoWait(guest.Call{Signal: name})
	return err
}

// Raw reports whether the sandbox's terminal is in raw mode. It returns false if the sandbox is unreachable.
func (c *Client) Raw() bool {
	reply, _ := c.callNoWait(guest.Call{Inspect: true})
	return reply.Raw
}

// Unread returns how many bytes of input no program has read yet. It returns 0 if the sandbox is unreachable.
func (c *Client) Unread() int {
	reply, _ := c.callNoWait(guest.Call{Inspect: true})
	return reply.Unread
}

// DropUnread discards the input that no program has read yet.
func (c *Client) DropUnread() error {
	_, err := c.callNoWait(guest.Call{Drop: true})
	return err
}

// ReadFile reads a file in the sandbox.
func (c *Client) ReadFile(path string, offset, limit int64) ([]byte, int64, error) {
	reply, err := c.call(guest.Call{Read: &guest.Read{Path: path, Offset: offset, Limit: limit}})
	return reply.Data[:min(int64(len(reply.Data)), limit)], reply.Size, err
}

// WriteFile writes a file in the sandbox.
func (c *Client) WriteFile(path string, data []byte) error {
	_, err := c.call(guest.Call{Write: &guest.Write{Path: path, Data: data}})
	return err
}

// Listeners returns the TCP ports on which the processes of a command line in the sandbox listen.
func (c *Client) Listeners(command string) []process.Listener {
	reply, _ := c.call(guest.Call{Listeners: command}) // If the call fails, the list is empty.
	return reply.Listeners
}

// Resolve follows the links of a path in the sandbox.
func (c *Client) Resolve(path string) (string, error) {
	reply, err := c.call(guest.Call{Resolve: path})
	return reply.Path, err
}
