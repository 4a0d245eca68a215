//go:build heavy

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPiHistorySurvivesAFullDisk(t *testing.T) {
	c := chat.StartPi(t)
	gates := harness.Must(filepath.Glob(filepath.Join(c.Andon.Data, "sessions", c.ID, "*", "gate.ts")))(t)
	require.Len(t, gates, 1)
	history := filepath.Join(filepath.Dir(gates[0]), "history")
	require.NoError(t, os.MkdirAll(history, 0o700))
	require.NoError(t, unix.Mount("tmpfs", history, "tmpfs", 0, "size=256k,mode=0700"), "this test needs root")
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(history, unix.MNT_DETACH)) })
	c.Andon.Model.Otherwise(func(model.Request) model.Reply { return model.Say("ok") })

	// The disk is full for Pi's first write, and then for a later one.
	for _, next := range []string{"first", "second"} {
		filler := filepath.Join(history, "filler")
		require.ErrorIs(t, os.WriteFile(filler, make([]byte, 512<<10), 0o600), unix.ENOSPC)
		c.Send(strings.Repeat("lost ", 2000))
		assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), "ENOSPC")
		assert.Contains(t, harness.WarningsOf(c.Session), "Pi could not save")
		require.NoError(t, os.Remove(filler))
		c.RunTurn(next)
	}
	c.Stop()
	c.Resume()
	c.RunTurn("resumed")

	assert.Equal(t, []string{"first", "second", "resumed"}, c.Andon.Model.LastRequest().Texts(model.User))
}
