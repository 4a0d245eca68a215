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
	// maxCallouts keeps a sandbox from using up the bridge's file descriptors.
	maxCallouts = 128
	// requestTimeout bounds the short requests, which a guest could leave unanswered.
	endPatience = time.Minute
)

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
	_ = caller.Send(reply.Failing(err)) // If this fails, the caller has gone.
}

func (b *bridge) sendStandings(ctx context.Context, caller *jsonline.Conn) {
	for {
		standing, outdated := b.status.latest()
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
		// Finish the sync even if the caller gives up.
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
		return reply, b.whileConnected(ctx, b.terminal.finish)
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

// syncOnceFilled syncs the files. Before the first sync has begun it does nothing, because that sync will copy the
// files as they are by then.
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
		b.status.tell(func(s *standing) {
			s.Trouble = ""
			if err != nil {
				s.Trouble = "can't copy the work out of the sandbox: " + err.Error()
			}
		})
	}
	return err
}

// answerCallouts connects programs in the sandbox to their controller and, if the plan allows it, to the core.
// They can't reach anything else this way.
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
			stream := guest.NewStream(conn)
			network, address := "unix", b.plan.Desk
			var callout guest.Callout
			line, _ := stream.ReadSlice('\n') // Unlike Receive, this reads at most one buffer.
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

// forwardPort forwards the session's port on this machine's loopback to the same port in the sandbox, for a dev
// server.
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
	b.status.tell(func(s *standing) { s.Trouble = "the session's port does not lead into its sandbox: " + err.Error() })
}
