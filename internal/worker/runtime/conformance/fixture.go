package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/agentconfig"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/worker/runtime"
)

// testTimeout is how long one test may take. Only a failing one takes that long.
const testTimeout = 2 * time.Minute

// goAheadFile is the file that a test creates to let its script continue.
const goAheadFile = "go-ahead"

// Pieces of scripts.
const (
	sleepForever = "exec sleep 600"
	awaitGoAhead = "until [ -e " + goAheadFile + " ]; do sleep 0.02; done; "
)

// fixture is a runtime with a data folder of its own.
type fixture struct {
	runtime.Runtime
	t          *testing.T
	ctx        context.Context
	host       runtime.Host
	newRuntime func(runtime.Host) runtime.Runtime
}

func noConfig() (config.Config, error) { return config.Load("", false) }

func newFixture(t *testing.T, newRuntime func(runtime.Host) runtime.Runtime) *fixture {
	t.Helper()
	executable, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(cancel)
	f := &fixture{t: t, ctx: ctx, newRuntime: newRuntime}
	f.host = runtime.Host{DataDir: os.Getenv(starterVariable), Executable: executable, Config: noConfig}
	if f.host.DataDir == "" {
		f.host.DataDir, err = os.MkdirTemp("", "andon") //nolint:usetesting // t.TempDir is too long to hold a socket
		require.NoError(t, err)
		t.Cleanup(f.cleanUp)
	}
	f.Runtime = newRuntime(f.host)
	require.NoError(t, f.Check())
	return f
}

func (f *fixture) cleanUp() {
	ids, err := f.List(context.Background())
	for _, id := range ids {
		err = errors.Join(err, f.Destroy(context.Background(), id))
	}
	assert.NoError(f.t, errors.Join(err, os.RemoveAll(f.host.DataDir)))
}

func (f *fixture) can(c api.Capability) bool { return slices.Contains(f.Capabilities(), c) }

func (f *fixture) list() []string {
	ids, err := f.List(f.ctx)
	require.NoError(f.t, err)
	return ids
}

func (f *fixture) await(what string, condition func() bool) {
	f.t.Helper()
	for !condition() {
		require.NoError(f.t, f.ctx.Err(), "gave up waiting for %s", what)
		time.Sleep(10 * time.Millisecond)
	}
}

// session is a shell script, and the spec that runs it.
type session struct {
	*fixture
	id   string
	spec runtime.Spec
	jobs int
}

func (f *fixture) session(id, script string) *session {
	dir := filepath.Join(f.host.DataDir, "work", id)
	require.NoError(f.t, os.MkdirAll(dir, 0o700))
	return &session{fixture: f, id: id, spec: runtime.Spec{
		Run:            1,
		Dir:            dir,
		Argv:           []string{"/bin/sh", "-c", script},
		Env:            []string{"PATH=/usr/bin:/bin"},
		Size:           api.Size{Cols: 80, Rows: 24},
		RecordingLimit: 64 << 20,
		Agent:          agentconfig.Config{Protocol: api.ProtocolTerminal, Plain: true, StallAfter: time.Hour},
	}}
}

func (s *session) start() *session {
	s.t.Helper()
	require.NoError(s.t, s.Start(s.ctx, s.id, s.spec))
	return s
}

func (s *session) wait() runtime.State {
	s.t.Helper()
	last, err := s.Wait(s.ctx, s.id, func(runtime.State) {})
	require.NoError(s.t, err)
	require.NotNil(s.t, last.End)
	return last
}

func (s *session) requireExit(code int) {
	s.t.Helper()
	end := s.wait().End
	require.Equal(s.t, api.Exited, end.Reason, end.Error)
	require.Equal(s.t, &code, end.ExitCode)
}

func (s *session) send(mode api.InputMode, keys string) {
	s.t.Helper()
	require.NoError(s.t, s.SendInput(s.ctx, s.id, api.Input{Mode: mode, Keys: keys}))
}

// syncFiles syncs the test's folder with the script's folder, if the script runs on a copy.
func (s *session) syncFiles() {
	if syncer, ok := s.Runtime.(runtime.FileSyncer); ok {
		require.NoError(s.t, syncer.Sync(s.ctx, s.id))
	}
}

func (s *session) touch(name string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.spec.Dir, name), nil, 0o600))
	s.syncFiles()
}

// file returns the content of a file in the working folder, or "" if the script has not written it yet.
func (s *session) file(name string) string {
	s.syncFiles()
	text, _ := os.ReadFile(filepath.Join(s.spec.Dir, name))
	return string(text)
}

func (s *session) recorded() (output string, truncated bool) {
	reader, err := recording.Open(recording.Dir(s.host.SessionDir(s.id)))
	require.NoError(s.t, err)
	defer reader.Close()
	var raw strings.Builder
	require.NoError(s.t, reader.WriteRaw(&raw))
	return raw.String(), reader.Truncated
}

func (s *session) output() string {
	output, _ := s.recorded()
	return output
}

func (s *session) awaitOutput(text string) {
	s.t.Helper()
	s.await(text+" in the recording", func() bool { return strings.Contains(s.output(), text) })
}

func (s *session) capture() api.Screen {
	s.t.Helper()
	screen, err := s.Capture(s.ctx, s.id)
	require.NoError(s.t, err)
	return screen
}

func (s *session) screenText() string { return ansi.Strip(string(s.capture().Data)) }

// openWitnessFile makes a script, and every process that it starts, keep the file "witness" open.
const openWitnessFile = "exec 9>>witness; "

// hasProcesses reports whether any process has the witness file open, by running a job beside the session.
// Unlike a check of pids, this also works in a sandbox, and does not count zombies.
func (s *session) hasProcesses() bool {
	output, _ := s.job(`if [ -d /proc/self ]; then ls -l /proc/[0-9]*/fd 2>&1; else lsof witness; fi | grep -F "$(pwd -P)/witness"`)
	return output != ""
}

// job runs a script as a job of the session, and returns its output and how it ended.
func (s *session) job(script string) (string, *api.SessionEnded) {
	s.t.Helper()
	s.jobs++
	j := s.session(fmt.Sprint(s.id, "-", s.jobs), script)
	j.spec.Dir = s.spec.Dir
	j.spec.Sandbox.Within = s.id
	j.spec.JobOutput = filepath.Join(s.t.TempDir(), "output")
	j.spec.JobTimeout = testTimeout
	end := j.start().wait().End
	require.NoError(s.t, errors.Join(s.Destroy(s.ctx, j.id), os.RemoveAll(s.host.SessionDir(j.id))))
	output, err := os.ReadFile(j.spec.JobOutput)
	require.NoError(s.t, err)
	return string(output), end
}

// frameLog is a stream that keeps every frame that it has emitted.
type frameLog struct {
	runtime.Stream
	mu     sync.Mutex
	frames []api.Frame
}

func (s *session) stream() *frameLog {
	s.t.Helper()
	stream := &frameLog{}
	var err error
	stream.Stream, err = s.StreamSession(s.ctx, s.id, func(frame api.Frame) {
		stream.mu.Lock()
		defer stream.mu.Unlock()
		stream.frames = append(stream.frames, frame)
	})
	require.NoError(s.t, err)
	s.t.Cleanup(stream.Close)
	return stream
}

func (t *frameLog) all() []api.Frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.frames)
}

func emitted[F api.Frame](t *frameLog) (frames []F) {
	for _, frame := range t.all() {
		if frame, ok := frame.(F); ok {
			frames = append(frames, frame)
		}
	}
	return frames
}

func (t *frameLog) output() string {
	var joined strings.Builder
	for _, output := range emitted[api.Output](t) {
		joined.Write(output.Data)
	}
	return joined.String()
}

func (t *frameLog) isDone() bool {
	select {
	case <-t.Done():
		return true
	default:
		return false
	}
}

// requireSame compares two long texts. If they differ, it shows only the first difference.
func (f *fixture) requireSame(want, got string) {
	f.t.Helper()
	at := 0
	for at < len(want) && at < len(got) && want[at] == got[at] {
		at++
	}
	excerpt := func(text string) string { return text[max(at-20, 0):min(at+40, len(text))] }
	require.Equal(f.t, excerpt(want), excerpt(got), "at byte %d of %d", at, len(want))
}
