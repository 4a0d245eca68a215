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

	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
	"github.com/andon/andon/internal/sandbox/resumable"
)

const (
	// filledMark is in a box that has had the files. One that an engine had to make anew lacks it.
	filledMark = engine.Root + "/filled"

	// A greeting can be lost while a guest starts, so the first ones are given up on sooner.
	firstPatience = 4 * time.Second
	lastPatience  = 32 * time.Second
	slowestRetry  = 2 * time.Second
	// syncLimit ends a copy that a guest leaves hanging.
	syncLimit = 20 * time.Minute
	// defaultStartLimit is for a guest to answer in, if the config says nothing.
	defaultStartLimit = 2 * time.Minute
)

// endedError says that a box has stopped for good, and why.
type endedError struct{ error }

// reach is a way to one box's guest.
type reach struct {
	folder    Folder
	plan      Plan
	sandboxes engine.Engine
	caller    *resumable.Caller
	streams   *yamux.Session
}

func newReach(folder Folder, plan Plan, sandboxes engine.Engine) *reach {
	caller := resumable.NewCaller()
	return &reach{folder, plan, sandboxes, caller, resumable.Streams(caller.Link, true)}
}

// startLimit gives the time that a new box has to answer in.
func (r *reach) startLimit() time.Duration {
	return cmp.Or(time.Duration(r.plan.Box.StartLimitSeconds)*time.Second, defaultStartLimit)
}

func (r *reach) dial(ctx context.Context, patience time.Duration) (*resumable.Connection, error) {
	opening, cancel := context.WithTimeout(ctx, lastPatience)
	defer cancel()
	conn, err := r.sandboxes.Dial(opening, r.plan.Box)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return r.caller.Greet(conn, patience)
}

// persist repeats an attempt until it works, the box has ended, or ctx has.
func (r *reach) persist(ctx context.Context, attempt func(patience time.Duration) error) error {
	var failure error
	for patience, pause := firstPatience, 20*time.Millisecond; ; patience, pause = min(2*patience, lastPatience), min(2*pause, slowestRetry) {
		err := attempt(patience)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return cmp.Or(failure, err)
		}
		failure = err
		if errors.Is(err, resumable.ErrVersion) {
			return endedError{err}
		}
		if fate := r.fate(ctx); fate != nil {
			return endedError{fate}
		}
		if errors.Is(err, resumable.ErrForgotten) {
			return endedError{err}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return failure
		}
	}
}

// fate is nil for a box that runs, or of which nothing can be learnt.
func (r *reach) fate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lastPatience)
	defer cancel()
	switch fate, err := r.sandboxes.Fate(ctx, r.plan.Box); {
	case errors.Is(err, engine.ErrGone):
		return err
	case err == nil && fate != "":
		return errors.New(fate)
	}
	return nil
}

// open makes a call, and gives its stream for what follows.
func (r *reach) open(ctx context.Context, call guest.Call) (guest.Stream, guest.Reply, error) {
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

func (r *reach) call(ctx context.Context, call guest.Call) (guest.Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, reply, err := r.open(ctx, call)
	if err == nil {
		stream.Close()
	}
	return reply, err
}

func (r *reach) sync(ctx context.Context, depth filesync.Depth, also ...string) error {
	ctx, cancel := context.WithTimeout(ctx, syncLimit)
	defer cancel()
	files := r.plan.Files
	files.Also = also
	return files.Sync(ctx, r.folder.path("mirror"), func(ctx context.Context) (io.ReadWriteCloser, error) {
		stream, _, err := r.open(ctx, guest.Call{Mirror: true})
		return stream, err
	}, depth)
}

// empty ends the box's programs, and brings out all that is worth keeping.
func (r *reach) empty(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncLimit)
	defer cancel()
	if _, err := r.call(ctx, guest.Call{End: new("")}); err != nil {
		return err
	}
	_, err := r.call(ctx, guest.Call{Read: &guest.Read{Path: filledMark}})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	return r.sync(ctx, filesync.Last)
}

// Rescue brings the work out of a box whose bridge can't, and runs the box again for that if need be.
func Rescue(ctx context.Context, folder Folder, plan Plan, sandboxes engine.Engine) error {
	switch fate, err := sandboxes.Fate(ctx, plan.Box); {
	case errors.Is(err, engine.ErrGone):
		return nil
	case err != nil:
		return err
	case fate != "":
		if err := sandboxes.Start(ctx, plan.Box, func(string) {}); errors.Is(err, engine.ErrGone) {
			return nil
		} else if err != nil {
			return fmt.Errorf("run it again: %w", err)
		}
	}
	r := newReach(folder, plan, sandboxes)
	defer r.streams.Close()
	starting, cancel := context.WithTimeout(ctx, r.startLimit())
	defer cancel()
	var conn *resumable.Connection
	if err := r.persist(starting, func(patience time.Duration) (err error) {
		conn, err = r.dial(starting, patience)
		return err
	}); err != nil {
		return err
	}
	defer conn.Close()
	go func() {
		_ = r.caller.Carry(conn) // The calls fail with it.
		r.streams.Close()
	}()
	return r.empty(ctx)
}
