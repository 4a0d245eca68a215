//go:build heavy

package engines

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness/rig"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
)

// timeout is how long a test waits for anything. Only a failing test waits that long.
const timeout = 3 * time.Minute

// standInGuest is a script that replaces the guest, so that these tests see only what the engine does.
// The conformance suite runs the real guest. Both the script's console and a stream from Dial are shells.
const standInGuest = `#!/bin/sh
[ "$1" = guest-dial ] && exec sh
trap 'echo got USR1' USR1
trap 'exit 0' TERM
[ -t 0 ] || while :; do echo the guest is up; sleep 1 & wait; done
stty raw -echo
exec 3<&0
sh -s <&3 &
while [ -d /proc/$! ]; do wait $!; done
exit 7
`

// fixture is a sandbox that has not been started yet, and its engine.
type fixture struct {
	engine.Sandbox
	t        *testing.T
	ctx      context.Context
	rig      rig.Rig
	engine   engine.Engine
	progress []string
}

// onEach runs a test on the Docker rig and on the Kubernetes rig.
func onEach(t *testing.T, test func(*testing.T, rig.Rig)) {
	t.Helper()
	t.Parallel()
	for name, get := range map[string]func(*testing.T) rig.Rig{"docker": rig.Docker, "kubernetes": rig.Kubernetes} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, get(t))
		})
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func uniqueName() string { return strings.ToLower(rand.Text()[:10]) }

func engineOf(t *testing.T, r rig.Rig, toml string) engine.Engine {
	t.Helper()
	settings, err := config.Load(writeFile(t, "config.toml", toml), true, definitions[r.Runtime].Schema())
	require.NoError(t, err)
	return definitions[r.Runtime].New(settings.Runtimes)
}

func newFixture(t *testing.T, r rig.Rig, image string, settings ...string) *fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	t.Cleanup(cancel)
	f := &fixture{t: t, ctx: ctx, rig: r, engine: engineOf(t, r, r.Config(image, settings...))}
	id := uniqueName()
	f.Sandbox = engine.Sandbox{Name: "andon-" + id, Owner: "tests", ID: id, Tenant: api.DefaultTenant, SandboxSettings: f.engine.Settings(), TTY: true, Folder: t.TempDir(), Cache: t.TempDir()}
	f.Guest = writeFile(t, "guest", standInGuest)
	t.Cleanup(func() { assert.NoError(t, f.engine.Remove(context.Background(), f.Sandbox)) })
	return f
}

func (f *fixture) start() error {
	return f.engine.Start(f.ctx, f.Sandbox, func(line string) { f.progress = append(f.progress, line) })
}

func (f *fixture) mustStart() *fixture {
	f.t.Helper()
	require.NoError(f.t, f.start())
	return f
}

// mustRefuse checks that a start fails with these words and a hint, and that it leaves no sandbox.
func (f *fixture) mustRefuse(words ...string) {
	f.t.Helper()
	err := f.start()
	for _, word := range append(words, "\n") {
		assert.ErrorContains(f.t, err, word)
	}
	assert.Empty(f.t, f.rig.Sandboxes(f.t, f.ID))
}

// shell runs a script in the sandbox, and returns its standard output and standard error together.
func (f *fixture) shell(script string) string {
	f.t.Helper()
	stream, err := f.engine.Dial(f.ctx, f.Sandbox)
	require.NoError(f.t, err)
	defer stream.Close()
	stopWatching := context.AfterFunc(f.ctx, func() { stream.Close() })
	defer stopWatching()
	_, err = io.WriteString(stream, "exec 2>&1; ("+script+"\n) </dev/null; exit 0\n")
	require.NoError(f.t, err)
	output, err := io.ReadAll(stream)
	require.NoError(f.t, err, "after %q", output)
	return strings.TrimSpace(string(output))
}

// console attaches to the console, once the stand-in guest has set up its terminal.
func (f *fixture) console() engine.Console {
	f.t.Helper()
	if f.TTY {
		f.shell(`until stty -F /proc/1/fd/0 | grep -q -- '-echo'; do sleep 0.1; done`)
	}
	console, err := f.engine.Console(f.ctx, f.Sandbox)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { console.Close() })
	context.AfterFunc(f.ctx, func() { console.Close() })
	return console
}

func (f *fixture) send(w io.Writer, text string) {
	f.t.Helper()
	_, err := io.WriteString(w, text)
	require.NoError(f.t, err)
}

func (f *fixture) readUntil(r io.Reader, text string) {
	f.t.Helper()
	var seen []byte
	next := make([]byte, 1)
	for !bytes.HasSuffix(seen, []byte(text)) {
		_, err := io.ReadFull(r, next)
		require.NoError(f.t, err, "waited for %q, and saw %q", text, seen)
		seen = append(seen, next...)
	}
}

func (f *fixture) await(what string, condition func() bool) {
	f.t.Helper()
	for !condition() {
		require.NoError(f.t, f.ctx.Err(), "waited for %s", what)
		time.Sleep(200 * time.Millisecond)
	}
}

// awaitStopReason waits for the sandbox to stop, and returns the reason that the engine reports.
func (f *fixture) awaitStopReason() (fate string) {
	f.t.Helper()
	f.await("the sandbox to stop", func() bool {
		var err error
		fate, err = f.engine.StopReason(f.ctx, f.Sandbox)
		require.NoError(f.t, err)
		return fate != ""
	})
	return fate
}
