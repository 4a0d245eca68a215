package workerrpc

import (
	"context"
	"io"
	"net/http"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"github.com/andon/andon/api"
)

// liveMethods are what a worker answers.
func liveMethods(live api.Live) methods {
	return methods{
		"Halt":       live.Halt,
		"Resize":     live.Resize,
		"Status":     live.Status,
		"Diff":       live.Diff,
		"Playback":   live.Playback,
		"JobOutput":  live.JobOutput,
		"WriteFile":  live.WriteFile,
		"Repo":       live.Repo,
		"Backlog":    live.Backlog,
		"IsUnmerged": live.IsUnmerged,

		"PreviewLanding": live.PreviewLanding,

		// A connection that breaks must not leave the input half typed.
		"Input": func(ctx context.Context, id, nonce string, input api.Input) (bool, error) {
			return live.Input(context.WithoutCancel(ctx), id, nonce, input)
		},
		"Watch": func(ctx context.Context, id string, send sender) error {
			viewer, err := live.Watch(ctx, id)
			if err != nil {
				return err
			}
			return sendFrames(ctx, viewer, send)
		},
		"Deltas": func(ctx context.Context, id string, send sender) error {
			if err := send(nil); err != nil {
				return err
			}
			return live.Deltas(ctx, id, func(delta api.Delta) error { return send(delta) })
		},
		"Recording": func(ctx context.Context, id string, format api.RecordingFormat, send sender) error {
			recording, err := live.Recording(ctx, id, format)
			if err != nil {
				return err
			}
			return sendContent(recording.Truncated, recording, send)
		},
		"ReadFile": func(ctx context.Context, id, path string, send sender) error {
			file, err := live.ReadFile(ctx, id, path)
			if err != nil {
				return err
			}
			return sendContent(nil, file, send)
		},
	}
}

// Worker is a remote worker, as the core that it dialled sees it.
type Worker struct{ peer *peer }

var _ api.Live = (*Worker)(nil)

var errWorkerLost = api.Unavailable(api.CodeWorkerUnreachable, "the connection to the session's worker broke").WithHint("try again once it is back")

// CheckDial refuses a request that is not from a worker of this version.
func CheckDial(r *http.Request) error {
	if theirs := r.Header.Get(versionHeader); theirs != Version {
		return api.NewProblem(http.StatusUpgradeRequired, api.CodeProtocolMismatch, "the worker speaks version %.20q of the protocol, and the core version %q", theirs, Version).
			WithHint("run the same release of andon on both")
	}
	if r.Header.Get("Upgrade") == "" {
		return api.NewProblem(http.StatusUpgradeRequired, api.CodeNoWebsocket, "the worker's request reached the core without its Upgrade header").
			WithHint("let the proxy in front of the core pass WebSockets")
	}
	return nil
}

// Accept takes over a request that passed CheckDial. If it fails, it has answered the request.
func Accept(w http.ResponseWriter, r *http.Request) (*Worker, error) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil, err
	}
	p, err := newPeer(ws, yamux.Server, errWorkerLost)
	return &Worker{p}, err
}

// Serve answers the worker's calls until ctx or the connection ends.
func (w *Worker) Serve(ctx context.Context, core api.Scheduler) {
	w.peer.serve(ctx, schedulerMethods(core, w))
}

// Close hangs up.
func (w *Worker) Close() error { return w.peer.mux.Close() }

func (w *Worker) Input(ctx context.Context, id, nonce string, input api.Input) (bool, error) {
	return call[bool](ctx, w.peer, "Input", id, nonce, input)
}

func (w *Worker) Halt(ctx context.Context, halt api.Halt) (api.SessionEnded, error) {
	return call[api.SessionEnded](ctx, w.peer, "Halt", halt)
}

func (w *Worker) Resize(ctx context.Context, id string, size api.Size) error {
	return act(ctx, w.peer, "Resize", id, size)
}

func (w *Worker) Status(ctx context.Context, id string) (api.WorkStatus, error) {
	return call[api.WorkStatus](ctx, w.peer, "Status", id)
}

func (w *Worker) Diff(ctx context.Context, id string, query api.DiffQuery) (api.Diff, error) {
	return call[api.Diff](ctx, w.peer, "Diff", id, query)
}

func (w *Worker) PreviewLanding(ctx context.Context, id string, landing api.LandRequested) (api.LandingPreview, error) {
	return call[api.LandingPreview](ctx, w.peer, "PreviewLanding", id, landing)
}

func (w *Worker) Playback(ctx context.Context, id string, query api.PlaybackQuery) (api.Playback, error) {
	return call[api.Playback](ctx, w.peer, "Playback", id, query)
}

func (w *Worker) JobOutput(ctx context.Context, id, jobID string, offset int64) (api.JobOutput, error) {
	return call[api.JobOutput](ctx, w.peer, "JobOutput", id, jobID, offset)
}

func (w *Worker) WriteFile(ctx context.Context, id, path string, content []byte) error {
	return act(ctx, w.peer, "WriteFile", id, path, content)
}

func (w *Worker) Repo(ctx context.Context, folder string) (api.RepoInfo, error) {
	return call[api.RepoInfo](ctx, w.peer, "Repo", folder)
}

func (w *Worker) Backlog(ctx context.Context, root string) (api.Backlog, error) {
	return call[api.Backlog](ctx, w.peer, "Backlog", root)
}

func (w *Worker) IsUnmerged(ctx context.Context, root string, worktree api.Worktree) (bool, error) {
	return call[bool](ctx, w.peer, "IsUnmerged", root, worktree)
}

func (w *Worker) Watch(ctx context.Context, id string) (api.Viewer, error) {
	_, frames, err := open[any](ctx, w.peer, "Watch", id)
	if err != nil {
		return nil, err
	}
	return viewer{frames}, nil
}

func (w *Worker) Deltas(ctx context.Context, id string, send func(api.Delta) error) error {
	_, deltas, err := open[any](ctx, w.peer, "Deltas", id)
	if err != nil {
		return err
	}
	defer deltas.Close()
	return forEach(ctx, deltas, send)
}

func (w *Worker) Recording(ctx context.Context, id string, format api.RecordingFormat) (api.Recording, error) {
	truncated, pieces, err := open[bool](ctx, w.peer, "Recording", id, format)
	if err != nil {
		return api.Recording{}, err
	}
	return api.Recording{ReadCloser: &content{ctx: ctx, pieces: pieces}, Truncated: truncated}, nil
}

func (w *Worker) ReadFile(ctx context.Context, id, path string) (io.ReadCloser, error) {
	_, pieces, err := open[any](ctx, w.peer, "ReadFile", id, path)
	if err != nil {
		return nil, err
	}
	return &content{ctx: ctx, pieces: pieces}, nil
}
