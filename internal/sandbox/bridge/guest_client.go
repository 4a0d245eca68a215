package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
	"github.com/andon/andon/internal/sandbox/resumable"
)

const (
	// filledFile is a file that exists in a sandbox once the files have been copied in. A sandbox that the engine had
	// to create again does not have this file.
	filledFile = engine.Root + "/filled"

	// A handshake can be lost while a guest starts, so the timeout starts short and doubles with each attempt.
	firstHandshakeTimeout = 4 * time.Second
	// callTimeout is the longest handshake timeout. It also bounds single calls to the engine.
	callTimeout = 32 * time.Second
	// syncTimeout ends a file sync that the guest leaves hanging.
	syncTimeout = 20 * time.Minute
	// defaultStartTimeout is how long a new guest has to answer, if the plan has no limit.
	defaultStartTimeout = 2 * time.Minute
)

var reconnectPolicy = retry.Policy{First: 20 * time.Millisecond, Max: 2 * time.Second}

// guestClient calls the guest of one sandbox. Each call has its own stream, and all of them share one resumable stream.
type guestClient struct {
	folder    Folder
	plan      Plan
	engine    engine.Engine
	transport *resumable.Client
	streams   *yamux.Session
}

func newGuestClient(folder Folder, plan Plan, sandboxes engine.Engine) *guestClient {
	caller := resumable.NewClient()
	return &guestClient{folder, plan, sandboxes, caller, resumable.ClientSession(caller.Stream)}
}

// startTimeout returns how long a new sandbox has to answer.
func (r *guestClient) startTimeout() time.Duration {
	return cmp.Or(time.Duration(r.plan.Sandbox.StartLimitSeconds)*time.Second, defaultStartTimeout)
}

func (r *guestClient) dial(ctx context.Context, timeout time.Duration) (*resumable.Connection, error) {
	opening, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := r.engine.Dial(opening, r.plan.Sandbox)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	return r.transport.Handshake(conn, timeout)
}

// retryConnect repeats an attempt to connect until it succeeds, the sandbox has stopped for good, or ctx ends.
func (r *guestClient) retryConnect(ctx context.Context, attempt func(timeout time.Duration) error) error {
	var failure error
	waits := reconnectPolicy.Backoff()
	for timeout := firstHandshakeTimeout; ; timeout = min(2*timeout, callTimeout) {
		err := attempt(timeout)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return cmp.Or(failure, err)
		}
		failure = err
		if errors.Is(err, resumable.ErrVersion) {
			return err
		}
		if stopReason := r.stopReason(ctx); stopReason != nil {
			return stopReason
		}
		if errors.Is(err, resumable.ErrForgotten) {
			return err
		}
		if !waits.Wait(ctx) {
			return err
		}
	}
}

// stopReason returns why the sandbox has stopped. It returns nil if the sandbox is running or the engine does not
// answer.
func (r *guestClient) stopReason(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	switch stopReason, err := r.engine.StopReason(ctx, r.plan.Sandbox); {
	case errors.Is(err, engine.ErrGone):
		return err
	case err == nil && stopReason != "":
		return errors.New(stopReason)
	}
	return nil
}

// open calls the guest, and returns the call's stream for further messages.
func (r *guestClient) open(ctx context.Context, call guest.Call) (guest.Stream, guest.Reply, error) {
	conn, err := r.streams.OpenStream()
	if err != nil {
		return guest.Stream{}, guest.Reply{}, err
	}
	context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	stream := guest.NewStream(conn)
	reply, err := stream.Ask(call)
	if err != nil {
		stream.Close()
	}
	return stream, reply, err
}

func (r *guestClient) call(ctx context.Context, call guest.Call) (guest.Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, reply, err := r.open(ctx, call)
	if err == nil {
		stream.Close()
	}
	return reply, err
}

func (r *guestClient) sync(ctx context.Context, depth filesync.Depth, also ...string) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	files := r.plan.Files
	files.ExtraFiles = also
	return files.Sync(ctx, r.folder.path(syncStateDir), func(ctx context.Context) (io.ReadWriteCloser, error) {
		stream, _, err := r.open(ctx, guest.Call{FileSync: true})
		return stream, err
	}, depth)
}

// stopAndCopyOut ends the sandbox's programs, and copies out everything that is worth keeping.
func (r *guestClient) stopAndCopyOut(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if _, err := r.call(ctx, guest.Call{End: new("")}); err != nil {
		return err
	}
	_, err := r.call(ctx, guest.Call{Read: &guest.Read{Path: filledFile}})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	return r.sync(ctx, filesync.DepthLast)
}

// Rescue copies the work out of a sandbox that has no working bridge. If the sandbox has stopped, Rescue restarts
// it first.
func Rescue(ctx context.Context, folder Folder, plan Plan, sandboxes engine.Engine) error {
	switch stopReason, err := sandboxes.StopReason(ctx, plan.Sandbox); {
	case errors.Is(err, engine.ErrGone):
		return nil
	case err != nil:
		return err
	case stopReason != "":
		err := sandboxes.Start(ctx, plan.Sandbox, func(string) {})
		if errors.Is(err, engine.ErrGone) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("run it again: %w", err)
		}
	}
	r := newGuestClient(folder, plan, sandboxes)
	defer r.streams.Close()
	starting, cancel := context.WithTimeout(ctx, r.startTimeout())
	defer cancel()
	var conn *resumable.Connection
	if err := r.retryConnect(starting, func(timeout time.Duration) (err error) {
		conn, err = r.dial(starting, timeout)
		return err
	}); err != nil {
		return err
	}
	defer conn.Close()
	go func() {
		_ = r.transport.Run(conn) // If the connection drops, the calls fail and report it.
		r.streams.Close()
	}()
	return r.stopAndCopyOut(ctx)
}
