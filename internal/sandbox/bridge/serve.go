package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/lib/jsonline"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
)

const (
	// maxCallouts keeps a sandbox from using up our descriptors.
	maxCallouts = 128
	// endPatience bounds the last calls of a run, which a guest could leave unanswered.
	endPatience = time.Minute
)

// request is the first message on a connection to the bridge. One field is set. A bridge can
// be older than its worker, so requests are only ever added.
type request struct {
	Follow bool            `json:"follow,omitempty"` // answered with each standing
	Guest  *guest.Call     `json:"guest,omitempty"`  // passed on, with all that follows; it waits out an outage
	Now    *guest.Call     `json:"now,omitempty"`    // passed on, unless there is one
	Sync   *filesync.Depth `json:"sync,omitempty"`
	Also   []string        `json:"also,omitempty"` // with Sync
	Fate   bool            `json:"fate,omitempty"` // answered with an error if the box is on its way out
	Finish bool            `json:"finish,omitempty"`
	Empty  bool            `json:"empty,omitempty"` // also ends a start
}

// serve handles the requests of holders and workers until the listener is closed.
func (b *bridge) serve(listener net.Listener) { jsonline.Serve(listener, guest.MaxLine, b.converse) }

func (b *bridge) converse(asked request, caller *jsonline.Conn) {
	if asked.Guest != nil {
		if conn, err := b.streams.Open(); err == nil && guest.NewStream(conn).Send(asked.Guest) == nil {
			guest.Splice(conn, caller.Raw())
		}
		return
	}
	ctx := caller.UntilClosed()
	if asked.Follow {
		b.sendStandings(ctx, caller)
		return
	}
	reply, err := b.answer(ctx, asked)
	_ = caller.Send(reply.Failing(err)) // They have gone.
}

func (b *bridge) sendStandings(ctx context.Context, caller *jsonline.Conn) {
	for {
		standing, outdated := b.latest()
		if caller.Send(standing) != nil {
			return
		}
		select {
		case <-outdated:
		case <-ctx.Done():
			return
		}
	}
}

func (b *bridge) answer(ctx context.Context, asked request) (reply guest.Reply, err error) {
	switch {
	case asked.Sync != nil:
		// A copy that a caller has given up on is still worth finishing.
		return reply, b.syncOnceFilled(context.WithoutCancel(ctx), *asked.Sync, asked.Also)
	case asked.Empty:
		b.giveUp()
		<-b.started
		if !b.folder.Is(Filled) {
			return reply, nil
		}
		return reply, b.whileConnected(ctx, b.empty)
	}
	ctx, cancel := context.WithTimeout(ctx, endPatience)
	defer cancel()
	switch {
	case asked.Fate:
		return reply, b.fate(ctx)
	case asked.Finish:
		return reply, b.whileConnected(ctx, b.finish)
	case asked.Now == nil:
		return reply, errors.New("this session was started by an older andon, which can't do that; stop it and resume it")
	}
	err = b.whileConnected(ctx, func(ctx context.Context) (err error) {
		if name := asked.Now.Signal; slices.Contains(guest.Relayed, os.Signal(unix.SignalNum(name))) {
			if err := b.sandboxes.Signal(ctx, b.plan.Box, name); !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
		reply, err = b.call(ctx, *asked.Now)
		return err
	})
	return reply, err
}

// syncOnceFilled has nothing to do before the first copy, which will take the files as they are by then.
func (b *bridge) syncOnceFilled(ctx context.Context, depth filesync.Depth, also []string) error {
	select {
	case <-b.filling:
	default:
		return nil
	}
	<-b.started
	if !b.folder.Is(Filled) {
		return nil
	}
	err := b.whileConnected(ctx, func(ctx context.Context) error { return b.sync(ctx, depth, also...) })
	if !errors.Is(err, errCut) {
		b.tell(func(s *standing) {
			s.Trouble = ""
			if err != nil {
				s.Trouble = "can't copy the work out of the sandbox: " + err.Error()
			}
		})
	}
	return err
}

// answerCallouts lets programs inside reach their desk and, if the plan says so, the core. They can ask for nothing else.
func (b *bridge) answerCallouts() {
	slots := make(chan struct{}, maxCallouts)
	for {
		slots <- struct{}{}
		conn, err := b.streams.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { <-slots }()
			defer conn.Close()
			stream, network, address := guest.NewStream(conn), "unix", b.plan.Desk
			var callout guest.Callout
			line, _ := stream.ReadSlice('\n') // Unlike Receive, it holds no more than its buffer.
			if json.Unmarshal(line, &callout) != nil || callout.Core && b.plan.Core == "" {
				return
			}
			if callout.Core {
				network, address = "tcp", b.plan.Core
			}
			if called, err := net.Dial(network, address); err == nil {
				guest.Splice(called, stream)
			}
		}()
	}
}

// forwardPort makes a dev server inside answer on the session's port here.
func (b *bridge) forwardPort() {
	if b.plan.Port == 0 {
		return
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(b.plan.Port)))
	for err == nil {
		var conn net.Conn
		conn, err = listener.Accept()
		if err != nil {
			break
		}
		go func() {
			defer conn.Close()
			if stream, _, err := b.open(context.Background(), guest.Call{Port: b.plan.Port}); err == nil {
				guest.Splice(conn, stream)
			}
		}()
	}
	b.tell(func(s *standing) { s.Trouble = "the session's port does not lead into its sandbox: " + err.Error() })
}
