package sessions

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestStopLetsAnEditorSaveItsRescueFile(t *testing.T) {
	const text = "words that were never saved"
	editors := []struct{ name, ready, insert, rescue string }{
		{"nano", "GNU nano", "", "notes.txt.save"},
		{"vim", "[New", "i", ".notes.txt.swp"},
	}
	a := harness.Start(t)
	for _, editor := range editors {
		for _, how := range []string{"as the command", "from a shell", "suspended"} {
			t.Run(editor.name+" "+how, func(t *testing.T) {
				require.NoError(t, harness.ErrorOf(exec.LookPath(editor.name)))
				var s *harness.Session
				if how == "as the command" {
					s = harness.StartSession(a, api.NewSession{Command: []string{editor.name, "notes.txt"}})
				} else {
					s = a.Shell()
					s.Type(editor.name + " notes.txt\r")
				}
				s.Tmux().AwaitScreen(editor.ready)
				s.Type(editor.insert + text)
				s.Tmux().AwaitScreen(text)
				if how == "suspended" {
					require.NoError(t, a.Client.Input(a.Context(), s.ID, api.Input{Mode: api.InputSignal, Keys: "SIGTSTP"}))
					s.Tmux().AwaitScreen("Stopped")
				}

				s.Stop()

				rescue := filepath.Join(s.Path(""), editor.rescue)
				if assert.FileExists(t, rescue) {
					assert.Contains(t, a.ReadFile(rescue), text)
				}
			})
		}
	}
}

func TestStopSendsNoSecondSignalToAProgramThatIsActingOnTheHangup(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`trap 'trap "" HUP; sleep 0.2; echo saved >"$HOME/saved"; exit' HUP; echo ready; while :; do sleep 600 & wait; done`))
	s.AwaitOutput("ready")

	s.Stop()

	assert.FileExists(t, filepath.Join(a.Home, "saved"))
}
