// Package conformance tests that a runtime keeps the contract in package runtime. Only tests import it.
// Start reading at cases, which lists what it checks.
//
// The test binary is also each session's holder, so its TestMain must first call holder.RunIfAsked, and for
// a sandbox also sandbox.RunIfAsked. The sessions' programs are POSIX shell scripts, which communicate
// with the test through files in their working folder.
package conformance

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// cases lists the tests, each with the capability that it needs, if any. A test is skipped if the runtime
// does not declare that capability. The first test checks that the runtime then refuses the call.
var cases = []struct {
	name  string
	needs api.Capability
	test  func(*fixture)
}{
	{"what is not declared is unsupported", "", undeclaredIsUnsupported},
	{"a program gets its argv, folder, environment and size", "", programGetsItsSpec},
	{"starting a run twice starts it once", "", startTwiceStartsOnce},
	{"a later run continues the recording", "", laterRunContinuesTheRecording},
	{"a session outlives its starter", "", sessionOutlivesItsStarter},
	{"a program that exits at once leaves its code and all output", "", quickExitLosesNothing},
	{"a signal shows in the exit code", "", signalShowsInExitCode},
	{"states follow setup, start and silence", "", statesFollowTheProgram},
	{"a failed setup is quoted without secrets", "", failedSetupIsQuoted},
	{"the recording keeps to its limit", "", recordingKeepsToItsLimit},
	{"an exit ends what the program left running", "", exitEndsChildren},
	{"stop ends every process and keeps the screen", "", stopEndsEveryProcess},
	{"destroy leaves only the folder", "", destroyLeavesOnlyTheFolder},
	{"destroy keeps the work of a session that was lost", "", destroyKeepsTheWork},
	{"a job returns its output and its code", "", jobsReturnTheirOutputAndCode},
	{"stop and destroy touch no other session", "", neighboursAreLeftAlone},
	{"every call reports that a destroyed terminal is gone", "", destroyedTerminalIsGone},
	{"literal input arrives exactly", api.CanInput, literalInputIsExact},
	{"key names arrive as keys", api.CanInput, keyNamesArriveAsKeys},
	{"a paste is bracketed only on request", api.CanInput, pasteIsBracketedOnRequest},
	{"a signal reaches the foreground job", api.CanInput, signalReachesTheJob},
	{"a resize reaches the program and the screen", api.CanResize, resizeIsReal},
	{"a stream delivers every byte until it is closed", api.CanStream, streamCarriesEveryByte},
	{"a refresh leaves no gap and no repeat", api.CanStream, refreshLeavesNoGap},
	{"a stream is done when its terminal is destroyed", api.CanStream, streamEndsWithItsTerminal},
}

// Run tests the runtime that newRuntime returns. Each test gets a data folder of its own.
func Run(t *testing.T, newRuntime func(runtime.Host) runtime.Runtime) {
	t.Helper()
	// programGetsItsSpec checks that this variable does not reach a session.
	require.NoError(t, os.Setenv("ANDON_CONFORMANCE_WORKER_ONLY", "leaked")) //nolint:usetesting // t.Setenv forbids parallel tests
	declared := newFixture(t, newRuntime)
	for _, testCase := range cases {
		if testCase.needs != "" && !declared.can(testCase.needs) {
			continue
		}
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			testCase.test(newFixture(t, newRuntime))
		})
	}
}
