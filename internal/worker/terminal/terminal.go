// Package terminal is the worker's feature for a session's terminal: watching it, typing into it, resizing it,
// its last screen, and its recording. Start reading at Feature.Handlers. hub.go shares one stream among all viewers.
package terminal

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/inputlog"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// Feature serves sessions' terminals.
type Feature struct {
	feature.Deps
	// inputLog opens the log on first use, so that a worker where nobody types never reads it.
	inputLog func() *inputlog.Log
}

// New returns the feature.
func New(deps feature.Deps) *Feature {
	openLog := func() *inputlog.Log { return inputlog.Open(filepath.Join(deps.Machine.DataDir, "inputs")) }
	return &Feature{Deps: deps, inputLog: sync.OnceValue(openLog)}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Live: workerrpc.Live{
			Watch:     f.watch,
			Input:     f.input,
			Resize:    f.resize,
			Playback:  f.playback,
			Recording: f.openRecording,
		},
		WatchRun: f.watchRun,
	}
}

// runState is what the feature keeps in memory about a run.
type runState struct {
	once sync.Once
	hub  *Hub
}

func hubOf(run *session.Run) *Hub {
	state := session.StateOf[runState](&run.State)
	state.once.Do(func() { state.hub = NewHub(run.Runtime, run.SessionID) })
	return state.hub
}

// watch opens a session's terminal. If the session has ended, the viewer gets only its last screen.
func (f *Feature) watch(ctx context.Context, sessionID string) (api.Viewer, error) {
	s, err := f.LiveSession(sessionID)
	if err != nil {
		return nil, err
	}
	if run := s.Run(); run != nil {
		if viewer, err := hubOf(run).Join(ctx); !errors.Is(err, runtime.ErrGone) {
			return viewer, err
		}
	}
	screen, err := f.LastScreen(s)
	if err != nil {
		return nil, err
	}
	return NewStaticViewer(screen), nil
}

func (f *Feature) resize(ctx context.Context, sessionID string, size api.Size) error {
	s, err := f.LiveSession(sessionID)
	if err != nil {
		return err
	}
	run := s.Run()
	if run == nil {
		return session.ErrEnded
	}
	return session.EndedIfGone(run.Runtime.ResizeSession(ctx, sessionID, size))
}

// input types into a session's terminal, at most once for each idempotency key.
func (f *Feature) input(ctx context.Context, sessionID, key string, input api.Input) (repeat bool, err error) {
	s, err := f.LiveSession(sessionID)
	if err != nil {
		return false, err
	}
	return f.inputLog().Once(key, sessionID, input, func() error { return sendInput(ctx, s, input) })
}

func sendInput(ctx context.Context, s *session.Session, input api.Input) error {
	s.InputLock.Lock()
	defer s.InputLock.Unlock()
	rec, run := s.Current()
	if run == nil {
		return session.ErrEnded
	}
	run.HadInput = true
	if rec.NotifyOnInput {
		if err := run.Runtime.NotifyInput(ctx, s.ID, input); err != nil {
			return inputlog.NotTypedError{Cause: session.EndedIfGone(err)}
		}
	}
	return session.EndedIfGone(run.Runtime.SendInput(ctx, s.ID, input))
}
