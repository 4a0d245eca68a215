package conformance

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/worker/runtime"
)

// These pieces of script leave an orphan that ignores SIGHUP, and so is hard to end.
const (
	leaveOrphan = `(trap '' HUP; sleep 600 &); `
	// This orphan also ignores SIGTERM, and has an empty environment.
	leaveStubbornOrphan = `(trap '' HUP TERM; env -i sleep 600 &); `
)

func exitEndsChildren(f *fixture) {
	s := f.session("s", openWitnessFile+leaveOrphan+"echo ready; "+awaitGoAhead)
	s.start().awaitOutput("ready")
	require.True(f.t, s.hasProcesses())

	s.touch(goAheadFile)
	s.requireExit(0)
	assert.False(f.t, s.hasProcesses(), "a process is left")
}

func stopEndsEveryProcess(f *fixture) {
	s := f.session("s", openWitnessFile+leaveStubbornOrphan+"echo last words; "+sleepForever)
	s.start().awaitOutput("last words")
	require.True(f.t, s.hasProcesses())

	require.NoError(f.t, f.Stop(f.ctx, s.id))
	assert.Equal(f.t, api.Stopped, s.wait().End.Reason)
	assert.False(f.t, s.hasProcesses(), "a process is left")

	assert.NoError(f.t, f.Stop(f.ctx, s.id), "a repeated task stops it again")
	assert.Contains(f.t, s.screenText(), "last words")
	assert.Equal(f.t, []string{"s"}, f.list())
}

func destroyLeavesOnlyTheFolder(f *fixture) {
	s := f.session("s", openWitnessFile+leaveOrphan+"echo ready; "+sleepForever)
	s.start().awaitOutput("ready")
	folder := f.host.SessionDir(s.id)

	require.NoError(f.t, f.Destroy(f.ctx, s.id))
	assert.True(f.t, runtime.IsIsolated(f.Runtime) || !s.hasProcesses(), "a process is left")
	assert.Empty(f.t, process.Marked(folder))
	assert.Empty(f.t, f.list())
	assert.Equal(f.t, "ready\r\n", s.output())
	require.NoError(f.t, filepath.WalkDir(f.host.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Dir(path) != s.spec.Dir && !strings.Contains(path, "/cache/") {
			assert.True(f.t, strings.HasPrefix(path, folder+"/") && entry.Type().IsRegular(), "%s is left", path)
		}
		return err
	}))
	assert.NoError(f.t, f.Destroy(f.ctx, s.id), "a repeated task destroys it again")
}

func destroyKeepsTheWork(f *fixture) {
	s := f.session("s", "echo work >made; echo ready; "+sleepForever)
	s.start().awaitOutput("ready")
	// Kill the holder and tmux too, as a reboot would.
	process.End(func() []int { return process.Marked(f.host.SessionDir(s.id)) }, 0)

	assert.Equal(f.t, api.Lost, s.wait().End.Reason)
	require.NoError(f.t, f.newRuntime(f.host).Destroy(f.ctx, s.id))
	assert.Empty(f.t, f.list())
	assert.Equal(f.t, "work\n", s.file("made"))
}

func jobsReturnTheirOutputAndCode(f *fixture) {
	const script = `cat given; cat; printf 'no end' >&2; echo work >>made; exit 5`
	s := f.session("s", "echo ready; "+sleepForever)
	require.NoError(f.t, os.WriteFile(filepath.Join(s.spec.Dir, "given"), []byte("given \xff\n"), 0o600))
	run := func() {
		output, end := s.job(script)
		assert.Equal(f.t, "given \xff\nno end", output)
		assert.Equal(f.t, &api.SessionEnded{Reason: api.Exited, ExitCode: new(5)}, end)
	}
	run() // with no session running
	s.start().awaitOutput("ready")
	run()
	assert.Equal(f.t, "work\nwork\n", s.file("made"))
}

func neighboursAreLeftAlone(f *fixture) {
	// One neighbour's id starts with the victim's id. The other neighbour has the same id, in another data folder.
	neighbours := []*session{
		f.session("s12", awaitGoAhead+"echo alive"),
		newFixture(f.t, f.newRuntime).session("s1", awaitGoAhead+"echo alive"),
	}
	for _, neighbour := range neighbours {
		neighbour.start()
	}
	victim := f.session("s1", sleepForever).start()
	require.NoError(f.t, f.Stop(f.ctx, victim.id))
	victim.wait()
	for range 2 {
		require.NoError(f.t, f.Destroy(f.ctx, victim.id))
		require.NoError(f.t, f.Stop(f.ctx, victim.id))
	}

	for _, neighbour := range neighbours {
		assert.Equal(f.t, []string{neighbour.id}, neighbour.list())
		neighbour.touch(goAheadFile)
		neighbour.requireExit(0)
		assert.Equal(f.t, "alive\r\n", neighbour.output())
	}
}

func destroyedTerminalIsGone(f *fixture) {
	s := f.session("s", sleepForever).start() // A sandbox is still starting at this point.
	require.NoError(f.t, f.Destroy(f.ctx, s.id))

	_, err := f.Capture(f.ctx, s.id)
	assert.ErrorIs(f.t, err, runtime.ErrGone, "Capture")
	for _, call := range s.optionalCalls() {
		if f.can(call.needs) {
			assert.ErrorIs(f.t, call.try(), runtime.ErrGone, call.name)
		}
	}
	// A sandbox's programs are stopped first, so its holder may have time to report another reason.
	assert.True(f.t, s.wait().End.Reason == api.Lost || runtime.IsIsolated(f.Runtime))
	assert.Empty(f.t, f.list())
}
