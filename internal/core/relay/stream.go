package relay

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// endPatience is how long a closed terminal waits for word of how it ended,
// before its viewers are told to reconnect.
const endPatience = 2 * time.Second

// Stream sends a session's terminal until the last frame, an Exit or a
// Disconnect. send is called from two goroutines, and must lock.
func (r *Relay) Stream(ctx context.Context, id string, send func(api.Frame) error) error {
	s, err := r.awaitRun(ctx, id, pastLaunch)
	if err != nil {
		return err
	}
	if s.hasLaunched || s.status != api.Ended {
		err = r.forward(ctx, id, s.worker, send)
	} else {
		err = send(api.Screen{Data: []byte{}, Size: s.size})
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return send(api.Disconnect{Reason: api.AsProblem(err).Detail})
	}

	patience, cancel := context.WithTimeout(ctx, endPatience)
	defer cancel()
	last, _ := r.awaitRun(patience, id, func(now session.Session) bool { return now.Status == api.Ended || now.Run != s.number })
	if last.status != api.Ended || last.number != s.number {
		return send(api.Disconnect{Reason: "the terminal closed"})
	}
	return errors.Join(send(api.StatusFrame{Status: api.Ended}), send(api.Exit{Code: last.exitCode}))
}

// forward passes on the worker's frames, with the session's statuses among them.
func (r *Relay) forward(ctx context.Context, id, worker string, send func(api.Frame) error) error {
	live, err := r.link(worker)
	if err != nil {
		return err
	}
	viewer, err := live.Watch(ctx, id)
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
		if err == nil {
			err = send(frame)
		}
		if err != nil {
			return err
		}
		if first {
			statuses.Go(func() { r.sendStatuses(ctx, id, send) })
		}
	}
}

// sendStatuses leaves out the end, which must follow the last output.
func (r *Relay) sendStatuses(ctx context.Context, id string, send func(api.Frame) error) {
	var sent api.Status
	for {
		s, err := r.awaitRun(ctx, id, func(s session.Session) bool { return s.Status != sent })
		if err != nil || s.status == api.Ended || send(api.StatusFrame{Status: s.status}) != nil {
			return
		}
		sent = s.status
	}
}
