//go:build heavy

package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestRealAsciinemaPlaysAnExport(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "5000", "-wide", "-exit", "0")
	require.NoError(t, a.Client.Resize(a.Context(), s.ID, api.Size{Cols: 70, Rows: 20}))
	s.Type("go")
	s.AwaitStatus(api.Ended)
	a.MustRun("export", s.ID, "-o", a.Path("session.cast"))

	// Run the player in a session, so that it has a terminal and its output is recorded.
	player := harness.RunSession(t, a, harness.Script(`stty -opost; LC_ALL=C.UTF-8 asciinema play --speed 100 "$1"`, a.Path("session.cast")))

	require.Contains(t, player.Output(), s.Output())
}
