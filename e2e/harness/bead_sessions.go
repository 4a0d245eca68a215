package harness

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// BacklogOf returns the beads that Andon lists for a.Repo, by id.
func BacklogOf(t *testing.T, a *Andon) map[string]api.Bead {
	t.Helper()
	beads, err := a.Client.Beads(a.Context(), a.Repo, "")
	require.NoError(t, err)
	byID := map[string]api.Bead{}
	for _, bead := range beads {
		byID[bead.ID] = bead
	}
	return byID
}

// ShellOnBead starts a shell on a bead, and waits for its prompt.
func ShellOnBead(a *Andon, id string) *Session {
	s := a.Create(api.NewSession{Bead: id})
	s.AwaitRunning()
	s.AwaitOutput(ShellPrompt)
	return s
}

// FinishBead runs a session on a bead. The session writes one file and exits.
func FinishBead(a *Andon, id string) *Session {
	s := a.Create(api.NewSession{Bead: id, Command: []string{"sh", "-c", `echo done > "$ANDON_BEAD.txt"`}})
	s.AwaitStatus(api.Ended)
	return s
}
