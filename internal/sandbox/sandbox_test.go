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
	settings config.Sandbox
	down     error
	removed  bool
}

// standInConfig is the config of a standIn.
type standInConfig struct {
	config.Sandbox
	engine *standIn
}

func (c *standInConfig) NewEngine() engine.Engine {
	c.engine.settings = c.Sandbox
	return c.engine
}

func (e *standIn) definition() *engine.Definition {
	return &engine.Definition{Name: "standin", StoredName: "StandIn", NewConfig: func() engine.Config { return &standInConfig{engine: e} }}
}

func (e *standIn) Settings() config.Sandbox { return e.settings }

func (e *standIn) Fate(context.Context, engine.Box) (string, error) { return "", e.down }

func (e *standIn) Remove(context.Context, engine.Box) error {
	e.removed = e.down == nil
	return e.down
}

func (e *standIn) Dial(context.Context, engine.Box) (io.ReadWriteCloser, error) {
	ours, theirs := net.Pipe()
	go (&resumable.Host{Serve: func(l *resumable.Link) { go e.serve(l) }}).Answer(theirs)
	return ours, nil
}

func (e *standIn) serve(l *resumable.Link) {
	streams := resumable.ServerSession(l)
	for conn, err := streams.Accept(); err == nil; conn, err = streams.Accept() {
		var call guest.Call
		if stream := guest.NewStream(conn); stream.Receive(&call) == nil && stream.Send(guest.Reply{}) == nil && call.Mirror {
			_ = filesync.Serve(stream, e.work, "", func() {})
		}
		conn.Close()
	}
}

// newSandbox returns a runtime with one sandbox of the session s1. The sandbox holds a small file, and a file that
// is too large to be copied out.
func newBox(t *testing.T, id string) (r *Runtime, fake *standIn, worktree string) {
	t.Helper()
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	fake, worktree = &standIn{work: t.TempDir()}, t.TempDir()
	r = New(fake.definition(), runtime.Host{DataDir: t.TempDir()})
	files := filesync.Plan{Dir: worktree, Room: 1 << 16, Checkout: &git.Worktree{ID: "s1"}}
	require.NoError(t, errors.Join(
		r.folder(id).Save(bridge.Plan{Config: []byte(`{"StandIn":{}}`), Box: engine.Box{Name: "the-box"}, Files: files}),
		r.folder(id).Note(bridge.Filled),
		os.WriteFile(filepath.Join(fake.work, "large"), make([]byte, 1<<17), 0o600),
		os.WriteFile(filepath.Join(fake.work, "small"), nil, 0o600),
	))
	return r, fake, worktree
}

func TestOnlyTheVariablesThatTheConfigNamesGoIntoASandbox(t *testing.T) {
	fake := new(standIn)
	named := config.Sandbox{PassEnv: []string{"LICENCE", "UNSET"}, Env: map[string]string{"DSN": "made-up-named", "LANG": "C"}}
	settings := config.Runtimes{"StandIn": &standInConfig{named, fake}}

	got := New(fake.definition(), runtime.Host{}).Variables(settings, map[string]string{"LICENCE": "made-up-passed", "OTHER": "private"})

	assert.Equal(t, map[string]string{"LICENCE": "made-up-passed", "DSN": "made-up-named", "LANG": "C"}, got)
}

func TestWorkThatCannotComeOutKeepsItsBoxUntilThatIsAbandoned(t *testing.T) {
	for name, id := range map[string]string{"session": "s1", "job": "j1"} {
		t.Run(name, func(t *testing.T) {
			r, fake, worktree := newBox(t, id)
			problem := api.AsProblem(r.Destroy(t.Context(), id))
			assert.Equal(t, filesync.CodeLeftInside, problem.Code)
			assert.Regexp(t, "the-box.*large", problem.Detail)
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

func TestABoxThatWasAbandonedOutOfReachGoesOnceItsEngineAnswers(t *testing.T) {
	r, fake, worktree := newBox(t, "s1")
	fake.down = errors.New("the engine is down")
	require.ErrorContains(t, r.Destroy(t.Context(), "s1"), "the-box has been kept")
	require.ErrorContains(t, r.Abandon(t.Context(), "s1"), "the engine is down")
	require.NoError(t, os.RemoveAll(worktree))
	assert.True(t, api.HasCode(r.Sync(t.Context(), "s1"), runtime.CodeSandboxNotRemoved))

	fake.down = nil
	require.NoError(t, r.Sync(t.Context(), "s1"))
	assert.True(t, fake.removed)
	assert.NoDirExists(t, string(r.folder("s1")))
}
