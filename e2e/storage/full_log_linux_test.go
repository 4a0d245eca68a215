package storage

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
	"github.com/andon/andon/e2e/harness/storefile"
)

// startHangingTurn starts the stand-in ACP agent on a turn that only a cancel ends.
func startHangingTurn(t *testing.T, a *harness.Andon) *harness.Session {
	t.Helper()
	s := a.NewSession("standin", chat.ACPAskToRun("make"))
	s.AwaitStatus(api.Prompting)
	return s
}

func TestASignalACancelAndAStopNeedNoSpaceInTheLog(t *testing.T) {
	a := harness.Start(t, harness.WithACPStandIn())
	chat := startHangingTurn(t, a)
	puppet := a.Puppet()
	agent := harness.ProcessesOf(t, chat)
	free := storefile.LimitSize(t, a, 0)

	require.NoError(t, a.Client.Input(a.Context(), puppet.ID, api.Input{Mode: api.InputSignal, Keys: "SIGKILL"}))
	assert.Contains(t, a.MustRun("cancel", chat.ID), "cancelled")
	assert.Contains(t, a.ReadFile(filepath.Join(a.Data, "sessions", chat.ID, "journal.jsonl")), "turn.finished")
	assert.Contains(t, a.MustRun("stop", chat.ID), "stopped")
	assert.Empty(t, processesMentioning(a.Home, "acpstandin"))

	free()
	assert.Equal(t, new(137), puppet.AwaitStatus(api.Ended).ExitCode)
	assert.Equal(t, api.Stopped, chat.AwaitStatus(api.Ended).EndReason)
	harness.AssertAllEnded(t, agent)
}
