package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/sandbox/bridge"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
	"github.com/andon/andon/internal/sandbox/resumable"
	"github.com/andon/andon/internal/worker/runtime"
)

// standIn is an engine whose only sandbox is a folder, with a guest that only syncs files.
type standIn struct {
	engine.Engine
	work     string
	settings config.SandboxSettings
	down     error
	removed  bool
}

// standInConfig is the config of a standIn.
type standInConfig struct {
	config.SandboxSettings
	engine *standIn
}

func (c *standInConfig) NewEngine() engine.Engine {
	c.engine.settings = c.SandboxSettings
	return c.engine
}

func (e *standIn) definition() *engine.Definition {
	return &engine.Definition{Name: "standin", StoredName: "StandIn", NewConfig: func() engine.Config { return &standInConfig{engine: e} }}
}

func (e *standIn) Settings() config.SandboxSettings { return e.settings }

func (e *standIn) StopReason(context.Context, engine.Sandbox) (string, error) { return "", e.down }

func (e *standIn) Remove(context.Context, engine.Sandbox) error {
	e.removed = e.down == nil
	return e.down
}

func (e *standIn) Dial(context.Context, engine.Sandbox) (io.ReadWriteCloser, error) {
	ours, theirs := net.Pipe()
	go (&resumable.Server{Serve: func(l *resumable.Stream) { go e.serve(l) }}).Accept(theirs)
	return ours, nil
}

func (e *standIn) serve(l *resumable.Stream) {
	streams := resumable.ServerSession(l)
	for conn, err := streams.Accept(); err == nil; conn, err = streams.Accept() {
		var call guest.Call
		if stream := guest.NewStream(conn); stream.Receive(&call) == nil && stream.Send(guest.Reply{}) == nil && call.FileSync {
			_ = filesync.Serve(stream, e.work, "", func() {})
		}
		conn.Close()
	}
}

// newSandbox returns a runtime with one sandbox of the session s1. The sandbox holds a small file, and a file that
// is too large to be copied out.
func newSandbox(t *testing.T, id string) (r *Runtime, fake *standIn, worktree string) {
	t.Helper()
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	fake, worktree = &standIn{work: t.TempDir()}, t.TempDir()
	r = New(fake.definition(), runtime.Host{DataDir: t.TempDir()})
	files := filesync.Plan{Dir: worktree, QuotaBytes: 1 << 16, Checkout: &git.Worktree{ID: "s1"}}
	require.NoError(t, errors.Join(
		r.folder(id).Save(bridge.Plan{Config: []byte(`{"StandIn":{}}`), Sandbox: engine.Sandbox{Name: "the-sandbox"}, Files: files}),
		r.folder(id).Set(bridge.FilesCopiedIn),
		os.WriteFile(filepath.Join(fake.work, "large"), make([]byte, 1<<17), 0o600),
		os.WriteFile(filepath.Join(fake.work, "small"), nil, 0o600),
	))
	return r, fake, worktree
}

func TestOnlyTheVariablesThatTheConfigNamesGoIntoASandbox(t *testing.T) {
	fake := new(standIn)
	named := config.SandboxSettings{PassEnv: []string{"LICENCE", "UNSET"}, Env: map[string]string{"DSN": "made-up-named", "LANG": "C"}}
	settings := config.Runtimes{"StandIn": &standInConfig{named, fake}}

	got := New(fake.definition(), runtime.Host{}).Variables(settings, map[string]string{"LICENCE": "made-up-passed", "OTHER": "private"})

	assert.Equal(t, map[string]string{"LICENCE": "made-up-passed", "DSN": "made-up-named", "LANG": "C"}, got)
}

func TestASandboxWhoseWorkCannotBeCopiedOutIsKeptUntilItIsAbandoned(t *testing.T) {
	for name, id := range map[string]string{"session": "s1", "job": "j1"} {
		t.Run(name, func(t *testing.T) {
			r, fake, worktree := newSandbox(t, id)
			problem := api.AsProblem(r.Destroy(t.Context(), id))
			assert.Equal(t, filesync.CodeLeftInside, problem.Code)
			assert.Regexp(t, "the-sandbox.*large", problem.Detail)
			assert.Contains(t, problem.Hint, "--force")
			assert.FileExists(t, filepath.Join(worktree, "small"))

			require.NoError(t, r.Abandon(t.Context(), "s2"))
			require.Error(t, r.Sync(t.Context(), id))
			assert.False(t, fake.removed)

			require.NoError(t, r.Abandon(t.Context(), "s1"))
			assert.True(t, fake.removed)
			assert.NoDirExists(t, string(r.folder(id)))
		})
	}
}

func TestAnUnreachableSandboxThatWasAbandonedIsRemovedOnceItsEngineAnswers(t *testing.T) {
	r, fake, worktree := newSandbox(t, "s1")
	fake.down = errors.New("the engine is down")
	require.ErrorContains(t, r.Destroy(t.Context(), "s1"), "the-sandbox has been kept")
	require.ErrorContains(t, r.Abandon(t.Context(), "s1"), "the engine is down")
	require.NoError(t, os.RemoveAll(worktree))
	assert.True(t, api.HasCode(r.Sync(t.Context(), "s1"), runtime.CodeSandboxNotRemoved))

	fake.down = nil
	require.NoError(t, r.Sync(t.Context(), "s1"))
	assert.True(t, fake.removed)
	assert.NoDirExists(t, string(r.folder("s1")))
}
