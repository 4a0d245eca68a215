//go:build heavy

package storage

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
)

func startOnFillableDisk(t *testing.T, options ...harness.Option) (*harness.Andon, harness.FillableDisk) {
	t.Helper()
	a := harness.Install(t, options...)
	disk := harness.MountFillable(a, a.Data, 32)
	a.Restart()
	return a, disk
}

// fillDiskAndLog fills the disk, and then uses up the free space inside the store's files too.
func fillDiskAndLog(t *testing.T, a *harness.Andon, disk harness.FillableDisk) {
	t.Helper()
	queued := a.Create(api.NewSession{Labels: map[string]string{"worker": "none"}})
	a.Await("the log to be full", func() bool {
		require.NoError(t, disk.Fill())
		return api.HasCode(harness.ErrorOf(a.Client.SendMessage(a.Context(), queued.ID, strings.Repeat(".", 2000))), "storage_full")
	})
}

func hasDiskAlert(s *harness.Session) bool {
	return slices.ContainsFunc(s.Get().Waiting, func(w api.Waiting) bool { return w.Kind == api.Alert && w.Title == "The disk is full" })
}

func TestOnAFullDiskASignalACancelAndAStopWorkAndAreLogged(t *testing.T) {
	a, disk := startOnFillableDisk(t, harness.WithACPStandIn())
	chat := startHangingTurn(t, a)
	puppet := a.Puppet()
	pids := harness.ProcessesOf(t, chat)
	fillDiskAndLog(t, a, disk)

	require.NoError(t, a.Client.Input(a.Context(), puppet.ID, api.Input{Mode: api.InputSignal, Keys: "SIGKILL"}))
	assert.Equal(t, new(137), puppet.AwaitStatus(api.Ended).ExitCode)

	require.NoError(t, disk.Fill())
	a.MustRun("cancel", chat.ID)
	assert.Equal(t, api.OutcomeCancelled, harness.AwaitPayload[api.TurnFinished](chat, 1).Outcome)

	require.NoError(t, disk.Fill())
	a.MustRun("stop", chat.ID)
	assert.Equal(t, api.Stopped, chat.Get().EndReason)
	harness.AssertAllEnded(t, pids)
}

func TestACoreStartsOnAFullDiskAndStopsItsSessions(t *testing.T) {
	a, disk := startOnFillableDisk(t)
	s := a.Puppet()
	a.Interrupt()
	require.NoError(t, disk.Fill())

	a.Restart()

	assert.Equal(t, api.Stopped, s.Stop().EndReason)
}

func TestAnAlertSaysThatTheDiskIsFullUntilSpaceIsFreed(t *testing.T) {
	a, disk := startOnFillableDisk(t)
	s := a.Puppet()
	fillDiskAndLog(t, a, disk)

	a.Await("the alert", func() bool { return hasDiskAlert(s) })
	assert.Contains(t, a.MustRun("inbox"), "The disk is full")

	require.NoError(t, disk.Free())
	a.Await("the alert to go", func() bool { return !hasDiskAlert(s) })
	harness.Must(a.Client.SendMessage(a.Context(), s.ID, "again"))(t)
	s.AwaitTyped("again\r")
}

func TestAnAlertSaysThatARemoteWorkersDiskIsFull(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	disk := harness.MountFillable(a, a.Path("w-far"), 16)
	a.StartWorker("far")
	s := a.Puppet()
	require.NoError(t, disk.Fill())

	a.Await("the alert", func() bool { return hasDiskAlert(s) })
	assert.Contains(t, s.Snapshot().Escalations[0].Detail, "worker far")
	assert.Equal(t, api.Stopped, s.Stop().EndReason)
}

func TestExecFailsWhenTheDiskCutsItsOutput(t *testing.T) {
	a, disk := startOnFillableDisk(t)
	s := a.Puppet()
	job := a.Spawn(a.Command("exec", s.ID, `echo begun; until [ -e "$HOME/go" ]; do sleep 0.05; done; seq 2000000; exit 0`))
	job.AwaitOutput("begun")
	require.NoError(t, disk.Fill())

	a.WriteFile(filepath.Join(a.Home, "go"), "")

	result := job.Wait()
	assert.NotZero(t, result.Code)
	assert.Regexp(t, `it exited with 0, but \d+ bytes of its output could not be saved .*no space left`, result.Stderr)
}

func TestAnExitCodeOutlivesAFullDiskAndAKillOfTheCore(t *testing.T) {
	a, disk := startOnFillableDisk(t)
	s := a.Puppet("-wait", "-exit", "6")
	a.Kill()
	require.NoError(t, disk.Fill())

	s.Tmux().Run("send-keys", "Enter")
	// The holder records the exit, and then waits for its terminal to be closed.
	a.Await("the holder to note the end", func() bool {
		return strings.Contains(a.ReadFile(filepath.Join(a.Data, "sessions", s.ID, "state.json")), `"end"`)
	})
	s.Tmux().Run("kill-server")
	require.NoError(t, disk.Free())
	a.Restart()

	assert.Equal(t, new(6), s.AwaitStatus(api.Ended).ExitCode)
}

func TestARecordingLosesNothingWhenTheDiskIsBrieflyFull(t *testing.T) {
	a, disk := startOnFillableDisk(t)
	s := harness.StartSession(a, harness.Script(`read go; seq 20000; read stay`))
	require.NoError(t, disk.Fill())
	s.Tmux().Run("send-keys", "Enter")
	s.Tmux().AwaitScreen("20000")

	require.NoError(t, disk.Free())

	assert.Len(t, strings.Fields(s.AwaitOutput("\n20000\r\n")), 20000)
}

func TestASessionThatEndsOnAFullDiskNamesTheGapInItsRecording(t *testing.T) {
	a, disk := startOnFillableDisk(t)
	s := harness.StartSession(a, harness.Script(`read go; seq 200000`))
	require.NoError(t, disk.Fill())

	s.Tmux().Run("send-keys", "Enter")

	s.AwaitStatus(api.Ended)
	assert.Regexp(t, `\d+ bytes of the terminal's output are missing from the recording: .*no space left`, harness.WarningsOf(s))
}

func TestEventsThatAWorkersFullDiskCannotHoldStillReachTheLog(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"), harness.WithACPStandIn())
	disk := harness.MountFillable(a, a.Path("w-far"), 16)
	worker := a.StartWorker("far")
	s := a.Create(harness.InPlace(api.NewSession{Agent: "standin", Repo: a.Home}))
	s.AwaitStatus(api.Idle)
	require.NoError(t, disk.Fill())
	reply := strings.Repeat("long ", 4000) + "reply"

	harness.Must(a.Client.SendMessage(a.Context(), s.ID, "say "+reply))(t)
	s.AwaitEvents("turn.finished", 1)
	worker.Restart()
	s.Stop()

	messages := s.Snapshot().Messages
	assert.Equal(t, reply, messages[len(messages)-1].Text)
	assert.Len(t, s.Events("turn.finished"), 1)
}

func TestASessionCanBeRemovedToFreeAFullDisk(t *testing.T) {
	a, disk := startOnFillableDisk(t)
	s := harness.RunSession(t, a, harness.Script(`echo unsaved >draft`))
	fillDiskAndLog(t, a, disk)

	a.MustRun("rm", "--force", s.ID)

	assert.Equal(t, "unsaved", a.Git(a.Repo, "show", "refs/andon/trash/"+s.ID+":draft"))
}

func TestACommandThatCannotStartOnAFullDiskSaysWhyAndLeavesNothing(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	disk := harness.MountFillable(a, a.Path("w-far"), 16)
	worker := a.StartWorker("far")
	s := harness.StartSession(a, harness.InPlace(api.NewSession{Repo: a.Home, Command: []string{harness.PuppetPath(t)}}))
	require.NoError(t, disk.Fill())

	result := a.Run("exec", s.ID, "true")

	assert.NotZero(t, result.Code)
	assert.Regexp(t, "no space left|disk is full", result.Stderr)
	assert.Empty(t, harness.Must(filepath.Glob(filepath.Join(worker.Data, "*", s.ID+"-*")))(t))
	require.NoError(t, disk.Free())
	a.MustRun("exec", s.ID, "true")
}

func TestASessionStartsThoughTheDiskFillsAsItsTerminalOpens(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	disk := harness.MountFillable(a, a.Path("w-far"), 16)
	// This wrapper of tmux fills the disk at the right moment. It makes a hard link to launch.json,
	// so that the holder frees no space when it deletes that file.
	wrapper := a.Path("wrappers/tmux")
	a.WriteFile(wrapper, fmt.Sprintf(`#!/bin/sh
case "$*" in *new-session*) ln "$ANDON_HOLD/launch.json" %[1]q/kept; cat /dev/zero >%[1]q/filler 2>&-;; esac
exec %[2]q "$@"
`, disk.Dir, harness.Must(exec.LookPath("tmux"))(t)))
	require.NoError(t, os.Chmod(wrapper, 0o700))
	worker := a.InstallWorker("far")
	worker.Wrap = []string{"sh", "-c", `PATH="$0:$PATH" exec "$@"`, filepath.Dir(wrapper)}
	worker.Restart()

	s := harness.StartSession(a, harness.InPlace(api.NewSession{Repo: a.Home, Command: []string{harness.PuppetPath(t)}}))

	require.FileExists(t, filepath.Join(disk.Dir, "filler"))
	require.NoError(t, disk.Free())
	s.AwaitOutput("ready")
}

func TestACancelIsLoggedWhenOtherRecordsHaveUsedUpTheirShareOfTheReserve(t *testing.T) {
	a, disk := startOnFillableDisk(t, harness.WithACPStandIn())
	chat := startHangingTurn(t, a)
	puppet := a.Puppet()
	// Records of input may use half of the reserve. That would take thousands of keys, so the test shrinks the reserve instead.
	reserve := filepath.Join(filepath.Dir(storefile.Path(a)), "reserve")
	require.NoError(t, disk.Fill())
	require.NoError(t, os.Truncate(reserve, harness.Must(os.Stat(reserve))(t).Size()/2))
	ctx := a.Context()
	var err error
	for err == nil {
		require.NoError(t, disk.Fill())
		err = a.Client.Input(ctx, puppet.ID, api.Input{Keys: "x"})
	}
	require.True(t, api.HasCode(err, "storage_full"), err)

	assert.Contains(t, a.MustRun("cancel", chat.ID), "cancelled")

	assert.Equal(t, api.OutcomeCancelled, chat.Get().LastTurn.Outcome)
}
