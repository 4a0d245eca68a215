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
	// maxCallouts limits the open connections from programs in the sandbox (see
	// guest.Callout), so that a sandbox can't use up the bridge's file descriptors.
	maxCallouts = 128
	// requestTimeout bounds the short requests, which a guest could leave unanswered.
	requestTimeout = time.Minute
)

// serve handles the requests of holders and workers until the listener is closed.
func (b *bridge) serve(listener net.Listener) { jsonline.Serve(listener, guest.MaxLine, b.handle) }

func (b *bridge) handle(req request, caller *jsonline.Conn) {
	if req.Guest != nil {
		conn, err := b.streams.Open()
		if err != nil {
			return
		}
		if err := guest.NewStream(conn).Send(req.Guest); err == nil {
			guest.Splice(conn, caller.Raw())
		}
		return
	}
	ctx := caller.UntilClosed()
	if req.WatchStatus {
		b.sendStatuses(ctx, caller)
		return
	}
	reply, err := b.answer(ctx, req)
	_ = caller.Send(reply.WithError(err)) // If this fails, the caller has gone.
}

func (b *bridge) sendStatuses(ctx context.Context, caller *jsonline.Conn) {
	for {
		current, outdated := b.status.latest()
		if caller.Send(current) != nil {
			return
		}
		select {
		case <-outdated:
		case <-ctx.Done():
			return
		}
	}
}

func (b *bridge) answer(ctx context.Context, req request) (reply guest.Reply, err error) {
	switch {
	case req.Sync != nil:
		// Finish the sync even if the caller gives up.
		return reply, b.syncOnceFilled(context.WithoutCancel(ctx), *req.Sync, req.ExtraFiles)
	case req.StopAndCopyOut:
		b.cancelStart()
		<-b.started
		if !b.folder.Has(FilesCopiedIn) {
			return reply, nil
		}
		return reply, b.whileConnected(ctx, b.stopAndCopyOut)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	switch {
	case req.StopReason:
		return reply, b.stopReason(ctx)
	case req.Finish:
		return reply, b.whileConnected(ctx, b.terminal.finish)
	case req.GuestNoWait == nil:
		return reply, errors.New("this session was started by an older andon, which can't do that; stop it and resume it")
	}
	err = b.whileConnected(ctx, func(ctx context.Context) (err error) {
		if name := req.GuestNoWait.Signal; slices.Contains(guest.RelayedSignals, os.Signal(unix.SignalNum(name))) {
			if err := b.engine.Signal(ctx, b.plan.Sandbox, name); !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
		reply, err = b.call(ctx, *req.GuestNoWait)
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
	if !b.folder.Has(FilesCopiedIn) {
		return nil
	}
	err := b.whileConnected(ctx, func(ctx context.Context) error { return b.sync(ctx, depth, also...) })
	if !errors.Is(err, errDisconnected) {
		b.status.update(func(s *status) {
			s.Warning = ""
			if err != nil {
				s.Warning = "can't copy the work out of the sandbox: " + err.Error()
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
			network, address := "unix", b.plan.Controller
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
	b.status.update(func(s *status) { s.Warning = "the session's port does not lead into its sandbox: " + err.Error() })
}
