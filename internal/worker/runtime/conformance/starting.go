package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// printLines returns a script whose output is printedLines(n).
func printLines(n int) string {
	return fmt.Sprintf(`awk 'BEGIN { for (i = 1; i <= %d; i++) print "line " i }'; `, n)
}

func printedLines(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "line %d\r\n", i+1)
	}
	return lines.String()
}

func programGetsItsSpec(f *fixture) {
	const awkward = "#(touch ran) $HOME 'é' \\;"
	s := f.session("s", `printf '%s\n' "$0" "$VALUE" "${ANDON_CONFORMANCE_WORKER_ONLY-not inherited}" "${TERM:+a term}" "$(stty size)" >seen`)
	s.spec.Argv = append(s.spec.Argv, awkward)
	s.spec.Env = append(s.spec.Env, "VALUE="+awkward)
	s.spec.Size = api.Size{Cols: 93, Rows: 17}
	s.start().requireExit(0)

	assert.Equal(f.t, awkward+"\n"+awkward+"\nnot inherited\na term\n17 93\n", s.file("seen"))
}

func startTwiceStartsOnce(f *fixture) {
	s := f.session("s", "echo started | tee -a starts; "+awaitGoAhead).start()
	s.awaitOutput("started")
	s.start()
	s.touch(goAheadFile)
	s.requireExit(0)
	s.start().requireExit(0)

	assert.Equal(f.t, "started\n", s.file("starts"))
	assert.Equal(f.t, []string{"s"}, f.list())
}

func laterRunContinuesTheRecording(f *fixture) {
	f.session("s", "echo first; exit 1").start().requireExit(1)
	s := f.session("s", "echo second; exit 2")
	s.spec.Run = 2
	s.start().requireExit(2)

	assert.Equal(f.t, 2, s.wait().Run)
	assert.Equal(f.t, "first\r\nsecond\r\n", s.output())
}

// starterVariable holds the data folder when the test binary is run again, to play a worker
// that starts a session and is then killed.
const starterVariable = "ANDON_CONFORMANCE_STARTER"

func sessionOutlivesItsStarter(f *fixture) {
	// This is more output than a pipe holds, so the session would block if the dead worker's stream were left open.
	const lines = 50_000
	s := f.session("s", awaitGoAhead+printLines(lines)+"exit 7")
	if os.Getenv(starterVariable) != "" {
		s.start()
		if f.can(api.CanStream) {
			s.stream()
		}
		require.NoError(f.t, syscall.Kill(-os.Getpid(), syscall.SIGKILL))
		<-f.ctx.Done()
	}

	onlyThisTest := "^" + strings.ReplaceAll(regexp.QuoteMeta(f.t.Name()), "/", "$/^") + "$"
	starter := exec.CommandContext(f.ctx, f.host.Executable, "-test.run", onlyThisTest)
	starter.Env = append(os.Environ(), starterVariable+"="+f.host.DataDir)
	starter.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := starter.CombinedOutput()
	require.EqualError(f.t, err, "signal: killed", string(output))

	require.Equal(f.t, []string{"s"}, f.list())
	s.touch(goAheadFile)
	s.requireExit(7)
	f.requireSame(printedLines(lines), s.output())
}

func quickExitLosesNothing(f *fixture) {
	// Only a race condition could lose output, so a single try would prove little.
	tries := 8
	if runtime.IsIsolated(f.Runtime) {
		tries = 2 // Each try has to start a sandbox.
	}
	for code := range tries {
		s := f.session(fmt.Sprint("s", code), fmt.Sprintf("%sprintf end; exit %d", printLines(300), code)).start()
		s.requireExit(code)
		f.requireSame(printedLines(300)+"end", s.output())
		assert.Contains(f.t, s.screenText(), "line 300\r\nend")
	}
}

func signalShowsInExitCode(f *fixture) {
	f.session("s", "kill -KILL $$").start().requireExit(128 + int(syscall.SIGKILL))
}

func statesFollowTheProgram(f *fixture) {
	s := f.session("s", "cat made; while echo busy; [ ! -e quiet ]; do sleep 0.05; done; until [ -e end ]; do sleep 0.02; done")
	s.spec.Setup = awaitGoAhead + "echo by setup >made"
	s.start()

	// When each state is reached, the test creates the file that lets the script continue.
	steps := []struct {
		reached func(runtime.State) bool
		file    string
	}{
		{func(s runtime.State) bool { return !s.SetupPassed }, goAheadFile},
		{func(s runtime.State) bool { return s.SetupPassed && s.JournalLength > 0 && s.Busy }, "quiet"},
		{func(s runtime.State) bool { return s.SetupPassed && s.JournalLength > 0 && !s.Busy }, "end"},
	}
	last, err := f.Wait(f.ctx, s.id, func(state runtime.State) {
		if len(steps) > 0 && steps[0].reached(state) {
			s.touch(steps[0].file)
			steps = slices.Delete(steps, 0, 1)
		}
	})
	require.NoError(f.t, err, "%d states were never reported", len(steps))
	assert.Equal(f.t, &api.SessionEnded{Reason: api.Exited, ExitCode: new(0)}, last.End)
	assert.Contains(f.t, s.output(), "by setup\r\nbusy")
}

func failedSetupIsQuoted(f *fixture) {
	s := f.session("s", "echo ran >ran")
	s.spec.Setup = `echo "the key $KEY was refused"; exit 3`
	s.spec.Env = append(s.spec.Env, "KEY=hunter2")
	s.spec.Agent.Secrets = []string{"hunter2"}
	last := s.start().wait()

	assert.Equal(f.t, api.Failed, last.End.Reason)
	assert.False(f.t, last.SetupPassed)
	assert.Empty(f.t, s.file("ran"))
	assert.Contains(f.t, last.LastOutput, "the key [hidden] was refused")
	assert.NotContains(f.t, last.LastOutput+last.End.Error, "hunter2")
}

func recordingKeepsToItsLimit(f *fixture) {
	const lines, limit = 50_000, 256 << 10
	s := f.session("s", printLines(lines))
	s.spec.RecordingLimit = limit
	s.start().requireExit(0)

	output, truncated := s.recorded()
	assert.True(f.t, truncated)
	assert.LessOrEqual(f.t, len(output), limit)
	assert.Greater(f.t, len(output), limit/4)
	assert.True(f.t, strings.HasSuffix(printedLines(lines), output), "what is kept is not the end of the output")
}
