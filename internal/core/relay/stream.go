package relay

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// endTimeout is how long Stream waits, after a terminal has closed, for the event that says how
// the session ended. If that event does not come, the viewer is told to reconnect.
const endTimeout = 2 * time.Second

// runState is the part of a session that a stream needs. Each viewer keeps a runState in memory, because
// a whole session can take megabytes.
type runState struct {
	number       int
	workerID     string
	status       api.Status
	everLaunched bool
	size         api.Size
	exitCode     *int
}

// awaitRun waits until a session meets a condition, and returns its state at that time.
func (r *Relay) awaitRun(ctx context.Context, sessionID string, condition func(session.Session) bool) (runState, error) {
	return store.Await(ctx, r.store, store.SessionTopic(sessionID), func(v store.View) (runState, bool, error) {
		s, err := v.Sessions().Get(sessionID)
		run := runState{number: s.Run, workerID: s.Worker, status: s.Status, everLaunched: s.EverLaunched, size: s.Spec.Size, exitCode: s.ExitCode}
		return run, condition(s), err
	})
}

// Stream sends a session's terminal frames. The last frame is an Exit or a Disconnect.
// send is called from two goroutines, so it must be safe for concurrent use.
func (r *Relay) Stream(ctx context.Context, sessionID string, send func(api.Frame) error) error {
	run, err := r.awaitRun(ctx, sessionID, isPastLaunch)
	if err != nil {
		return err
	}
	if run.status == api.Ended && !run.everLaunched {
		err = send(api.Screen{Data: []byte{}, Size: run.size}) // The session never had a terminal.
	} else {
		err = r.forwardFrames(ctx, sessionID, run.workerID, send)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return send(api.Disconnect{Reason: api.AsProblem(err).Detail})
	}

	ctx, cancel := context.WithTimeout(ctx, endTimeout)
	defer cancel()
	isRunOver := func(s session.Session) bool { return s.Status == api.Ended || s.Run != run.number }
	last, _ := r.awaitRun(ctx, sessionID, isRunOver) // A timeout fails the check below.
	if last.status != api.Ended || last.number != run.number {
		return send(api.Disconnect{Reason: "the terminal closed"})
	}
	return errors.Join(send(api.StatusFrame{Status: api.Ended}), send(api.Exit{Code: last.exitCode}))
}

// forwardFrames sends the worker's frames, and also the session's status changes once the first screen has been sent.
func (r *Relay) forwardFrames(ctx context.Context, sessionID, workerID string, send func(api.Frame) error) error {
	worker, err := r.workers.Live(workerID)
	if err != nil {
		return err
	}
	viewer, err := worker.Watch(ctx, sessionID)
	if err != nil {
		return err
	}
	defer viewer.Close()

	var statuses sync.WaitGroup
	defer statuses.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for first := true; ; first = false {
		frame, err := viewer.Next(ctx)
		if err != nil {
			return err
		}
		if err := send(frame); err != nil {
			return err
		}
		if first {
			statuses.Go(func() { r.sendStatuses(ctx, sessionID, send) })
		}
	}
}

// sendStatuses sends each new status except Ended. Stream sends that one, because it must come after the last output.
func (r *Relay) sendStatuses(ctx context.Context, sessionID string, send func(api.Frame) error) {
	var sent api.Status
	for {
		run, err := r.awaitRun(ctx, sessionID, func(s session.Session) bool { return s.Status != sent })
		if err != nil || run.status == api.Ended {
			return
		}
		if err := send(api.StatusFrame{Status: run.status}); err != nil {
			return
		}
		sent = run.status
	}
}
