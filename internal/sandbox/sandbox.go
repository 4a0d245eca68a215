// Package sandbox is the runtime for sessions that run in a sandbox: a container, a pod or a virtual machine. A run
// is an ordinary tmux session whose holder (the process in the tmux pane) also starts a bridge to the sandbox. Its
// screen, keys, recording and controller therefore work as they do for any other session.
//
// This package runs in the worker. Start with Runtime.Start in start.go. The packages below it are:
//   - engine: the interface for what creates sandboxes, such as Docker, with a folder for each engine.
//   - bridge: the process beside the holder that keeps the connection to one sandbox.
//   - guest: the andon process inside the sandbox.
//   - filesync: copies files and commits between the worktree and the sandbox.
//   - resumable: the stream between bridge and guest, which survives dropped connections.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/keylock"
	"github.com/andon/andon/internal/sandbox/bridge"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

const (
	bridgeArgument = "bridge"
	bridgeSuffix   = tmux.BridgeSuffix
)

// RunIfAsked turns this process into a bridge, a guest or an engine's own helper, if it was started as one.
// In that case it does not return.
func RunIfAsked(engines ...*engine.Definition) {
	for _, definition := range engines {
		if definition.RunIfAsked != nil {
			definition.RunIfAsked()
		}
	}
	guest.RunIfAsked()
	if len(os.Args) != 3 || os.Args[1] != bridgeArgument {
		return
	}
	err := bridge.Run(bridge.Folder(os.Args[2]), engines)
	fmt.Fprintln(os.Stderr, "andon:", err)
	os.Exit(1)
}

// Runtime runs sessions in the sandboxes of one engine.
type Runtime struct {
	*tmux.Runtime
	engine *engine.Definition
	host   runtime.Host
	locks  keylock.Locks[string] // by session or job id; held while its sandbox is planned or removed
}

var (
	_ runtime.Isolator   = (*Runtime)(nil)
	_ runtime.FileSyncer = (*Runtime)(nil)
)

// New returns the runtime for an engine.
func New(definition *engine.Definition, host runtime.Host) *Runtime {
	return &Runtime{Runtime: tmux.New(host), engine: definition, host: host}
}

func (r *Runtime) Capabilities() []api.Capability {
	return append(r.Runtime.Capabilities(), api.CanConfine)
}

func (r *Runtime) Check() error {
	settings, err := r.host.Config()
	if err != nil {
		return err
	}
	if err := r.engine.New(settings.Runtimes).Check(); err != nil {
		return err
	}
	return r.Runtime.Check()
}

// sandboxesDir returns the folder that has a subfolder for each of this runtime's sandboxes.
func (r *Runtime) sandboxesDir() string {
	return filepath.Join(r.host.DataDir, "boxes", r.engine.Name)
}

func (r *Runtime) folder(id string) bridge.Folder {
	return bridge.Folder(filepath.Join(r.sandboxesDir(), id))
}

func (r *Runtime) bridge(id string) (*bridge.Client, error) {
	r.RestoreSockets(id)
	socket, err := r.SocketPrefix(id)
	return &bridge.Client{Socket: socket + bridgeSuffix}, err
}

// List returns the ids of the sessions and jobs that have a sandbox of their own.
func (r *Runtime) List(context.Context) (ids []string, err error) {
	folders, err := os.ReadDir(r.sandboxesDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, folder := range folders {
		ids = append(ids, folder.Name())
	}
	return ids, err
}

// Sync copies changes between a sandbox and its worktree. also names ignored files to include
// from now on. Sync also finishes a Destroy that could not reach the sandbox.
func (r *Runtime) Sync(ctx context.Context, id string, also ...string) error {
	folder := r.folder(id)
	if _, err := os.Stat(string(folder)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	client, err := r.bridge(id)
	if err == nil && !folder.Has(bridge.RunEnded) {
		err = client.Sync(ctx, filesync.DepthWork, also...)
		if !folder.Has(bridge.FilesCopiedIn) {
			return nil // Nothing has run in the sandbox yet, or it has just been removed.
		}
	}
	if folder.Has(bridge.RunEnded) {
		return r.retryDestroy(ctx, id)
	}
	if err != nil && !api.HasCode(err, filesync.CodeLeftInside) {
		return api.Unavailable(api.CodeSandboxUnreachable, "can't get at the work in the sandbox: %v", err)
	}
	return err
}

func (r *Runtime) Abandon(ctx context.Context, id string) error {
	ids, err := r.List(ctx)
	for _, sandboxID := range ids {
		plan, _ := r.folder(sandboxID).Load() // A sandbox with no plan has not been created.
		if sandboxID == id || plan.Files.Checkout != nil && plan.Files.Checkout.ID == id {
			err = errors.Join(err, r.abandon(ctx, sandboxID))
		}
	}
	return err
}

// abandon tries once more to copy the work out, and then removes the sandbox even if that failed, because its
// worktree is about to be deleted.
func (r *Runtime) abandon(ctx context.Context, id string) error {
	folder := r.folder(id)
	err := r.Sync(ctx, id)
	if ctx.Err() != nil || !folder.Has(bridge.RunEnded) || folder.Has(bridge.SafeToRemove) {
		return err
	}
	if err := folder.Set(bridge.SafeToRemove); err != nil {
		return err
	}
	return r.retryDestroy(ctx, id)
}

// Destroy deletes a sandbox only after its work has been copied out.
// A sandbox that can't be reached is kept, and a later Sync tries again.
func (r *Runtime) Destroy(ctx context.Context, id string) error {
	unlock, err := r.locks.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	return r.destroy(ctx, id)
}

// retryDestroy finishes an earlier Destroy, unless a new run has replaced the sandbox in the meantime.
func (r *Runtime) retryDestroy(ctx context.Context, id string) error {
	unlock, err := r.locks.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	if !r.folder(id).Has(bridge.RunEnded) {
		return nil
	}
	return r.destroy(ctx, id)
}

// destroy ends the run, copies the work out and removes the sandbox. The caller holds the id's lock.
func (r *Runtime) destroy(ctx context.Context, id string) error {
	folder := r.folder(id)
	plan, err := folder.Load()
	if errors.Is(err, fs.ErrNotExist) {
		return errors.Join(r.Runtime.Destroy(ctx, id), os.RemoveAll(string(folder)))
	}
	client, socketErr := r.bridge(id)
	err = errors.Join(err, socketErr, folder.Set(bridge.RunEnded))
	if err != nil {
		return err
	}
	saved := folder.Has(bridge.SafeToRemove)
	if !saved {
		copyErr := client.StopAndCopyOut(ctx)
		saved = copyErr == nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := errors.Join(r.Runtime.Destroy(ctx, id), os.RemoveAll(client.Socket)); err != nil {
		return err
	}
	sandboxes, err := r.engine.Restore(plan.Config)
	if err != nil {
		return err
	}
	if !saved && folder.Has(bridge.FilesCopiedIn) && !plan.Files.Trial {
		switch err := bridge.Rescue(ctx, folder, plan, sandboxes); {
		case api.HasCode(err, filesync.CodeLeftInside):
			return api.Conflict(filesync.CodeLeftInside, "the sandbox %s has been kept, because %s", plan.Sandbox.Name, api.AsProblem(err).Detail).
				WithHint("fix or delete it there, in %s, and try again; or remove the session with --force, which loses it", guest.WorkDir)
		case err != nil:
			return api.Unavailable(api.CodeSandboxUnreachable, "the sandbox %s has been kept, because its work can't be brought out: %v", plan.Sandbox.Name, err)
		}
	}
	if err := folder.Set(bridge.SafeToRemove); err != nil {
		return err
	}
	if err := sandboxes.Remove(ctx, plan.Sandbox); err != nil {
		return api.Unavailable(runtime.CodeSandboxNotRemoved, "can't remove the sandbox %s: %v", plan.Sandbox.Name, err)
	}
	return os.RemoveAll(string(folder))
}

// SendInput refuses input while the connection is down, because it would otherwise be typed much later.
func (r *Runtime) SendInput(ctx context.Context, id string, input api.Input) error {
	if folder := r.folder(id); folder.Has(bridge.Disconnected) && !folder.Has(bridge.RunEnded) {
		return api.Unavailable(api.CodeSandboxUnreachable, "the connection to the sandbox has dropped").WithHint("try again once it is back")
	}
	return r.Runtime.SendInput(ctx, id, input)
}

// StreamSession returns a stream that closes when the connection to the sandbox drops, so that viewers find out.
func (r *Runtime) StreamSession(ctx context.Context, id string, emit func(api.Frame)) (runtime.Stream, error) {
	client, err := r.bridge(id)
	if err != nil {
		return nil, err
	}
	stream, err := r.Runtime.StreamSession(ctx, id, emit)
	if err != nil {
		return nil, err
	}
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		<-stream.Done()
		stop()
	}()
	go func() {
		if client.AwaitDrop(watching) == nil {
			stream.Close()
		}
	}()
	return stream, nil
}
