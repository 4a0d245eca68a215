package worker

import (
	"context"
	"errors"
	"io"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/land"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/worker/terminal"
	"github.com/andon/andon/internal/workerrpc"
)

// liveCalls returns the handlers of the calls that the core makes.
func (w *Worker) liveCalls() *workerrpc.Live {
	return &workerrpc.Live{
		Watch:          w.Watch,
		Input:          w.Input,
		Resize:         w.Resize,
		Deltas:         w.Deltas,
		Halt:           w.Halt,
		Playback:       w.Playback,
		Recording:      w.Recording,
		Status:         w.Status,
		Diff:           w.Diff,
		PreviewLanding: w.PreviewLanding,
		JobOutput:      w.JobOutput,
		ReadFile:       w.ReadFile,
		WriteFile:      w.WriteFile,
		Repo:           w.Repo,
		Backlog:        w.Backlog,
		IsUnmerged:     w.IsUnmerged,
	}
}

// Watch opens a session's terminal, or its last screen.
func (w *Worker) Watch(ctx context.Context, sessionID string) (api.Viewer, error) {
	s, err := w.attachedSession(sessionID)
	if err != nil {
		return nil, err
	}
	if _, r := s.Current(); r != nil {
		if viewer, err := runStateOf(r).hub.Join(ctx); !errors.Is(err, runtime.ErrGone) {
			return viewer, err
		}
	}
	screen, err := lastScreen(s)
	if err != nil {
		return nil, err
	}
	return terminal.Still(screen), nil
}

// Resize sets the size of a session's terminal.
func (w *Worker) Resize(ctx context.Context, sessionID string, size api.Size) error {
	s, err := w.attachedSession(sessionID)
	if err != nil {
		return err
	}
	_, r := s.Current()
	if r == nil {
		return session.ErrEnded
	}
	return session.EndedIfGone(r.Runtime.ResizeSession(ctx, sessionID, size))
}

// Deltas sends the text that a session's agent is writing.
func (w *Worker) Deltas(ctx context.Context, sessionID string, send func(api.Delta) error) error {
	s, err := w.attachedSession(sessionID)
	if err != nil {
		return err
	}
	_, r := s.Current()
	if r == nil {
		return session.ErrEnded
	}
	return session.EndedIfGone(r.Runtime.StreamDeltas(ctx, sessionID, send))
}

// Status reads the state of a session's work.
func (w *Worker) Status(ctx context.Context, sessionID string) (api.WorkStatus, error) {
	s, err := w.sessions.Open(sessionID)
	if err != nil {
		return api.WorkStatus{}, err
	}
	w.machine.TrySync(ctx, s)
	status, err := inCheckout(s, func(c git.Worktree) (api.WorkStatus, error) { return diff.Status(ctx, c) })
	w.cueForecast(s, viewed)
	if errors.Is(err, session.ErrNoGit) {
		rec, _ := s.Current()
		return api.WorkStatus{
			Worktree:  api.WorktreeStatus{Path: rec.Dir},
			Git:       []api.FileStatus{},
			Beads:     []api.BeadTouch{},
			Conflicts: []api.Clash{},
		}, nil
	}
	return status, err
}

// Diff reads a session's work. It also corrects the totals, which miss edits
// made from outside or in silence.
func (w *Worker) Diff(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error) {
	s, err := w.sessions.Open(sessionID)
	if err != nil {
		return api.Diff{}, err
	}
	if query.To == "" {
		w.machine.TrySync(ctx, s)
	}
	diff, err := inCheckout(s, func(c git.Worktree) (api.Diff, error) {
		if query.From != "" || query.To != "" {
			return checkpoint.Diff(ctx, c, query)
		}
		return diff.Current(ctx, c, query.Path)
	})
	w.cueForecast(s, viewed)
	if err == nil && query == (api.DiffQuery{}) {
		w.tellChanges(ctx, api.RunRef{SessionID: sessionID}, diff.Changes)
	}
	return diff, err
}

// PreviewLanding works out what a landing would change.
func (w *Worker) PreviewLanding(ctx context.Context, sessionID string, request api.LandRequested) (api.LandingPreview, error) {
	s, err := w.sessions.Open(sessionID)
	if err != nil {
		return api.LandingPreview{}, err
	}
	w.machine.TrySync(ctx, s)
	return inCheckout(s, func(c git.Worktree) (api.LandingPreview, error) {
		return land.Landing{Worktree: c, Request: request}.Preview(ctx)
	})
}

// Recording opens a session's recorded output.
func (w *Worker) Recording(_ context.Context, sessionID string, format api.RecordingFormat) (api.Recording, error) {
	recorded, err := recording.Open(recording.Dir(w.Host.SessionDir(sessionID)))
	if err != nil {
		return api.Recording{}, err
	}
	write := recorded.WriteAsciicast
	if format == api.RawBytes {
		write = recorded.WriteRaw
	}
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(errors.Join(write(writer), recorded.Close())) }()
	return api.Recording{ReadCloser: reader, Truncated: recorded.Truncated}, nil
}
