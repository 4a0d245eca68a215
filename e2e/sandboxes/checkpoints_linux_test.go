//go:build heavy

package sandboxes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestCheckpointsRewindsForksAndChecksWorkInASandbox(t *testing.T) {
	a := installSandboxed(t, "docker")
	a.WriteFile(a.Config, a.config()+"[[repos]]\npath = '"+a.Repo+"'\ncheck = 'pwd; test -e fix'\n")
	a.Restart()
	s := a.start(api.NewSession{})
	s.Type("echo one >one\r")
	one := harness.AwaitCheckpointWith(t, a.Andon, s, "one")
	a.runInside(s, "git add one; git commit -qm one; echo changed >one; echo two >two")

	undo := harness.Must(a.Client.Rewind(a.Context(), s.ID, one.ID))(t).Undo
	assert.Equal(t, "README.md one one", a.runInside(s, "echo * $(cat one)"))
	fork := a.Session(strings.TrimSpace(a.MustRun("fork", s.ID, "--at", undo)))
	assert.Equal(t, "changed two one", a.runInside(fork, "echo $(cat one two) $(git log -1 --format=%s)"))
	s.Stop()
	fork.Stop()

	entrant := func(script string) api.NewSession {
		request := harness.Script(script)
		request.Runtime = a.runtime
		return request
	}
	race, _ := harness.StartRace(t, a.Andon, api.NewRace{Entrants: []api.NewSession{entrant("echo >wrong"), entrant("seq 3 >fix")}})
	race = harness.AwaitEntries(t, a.Andon, race.ID, api.EntryFinished, api.EntryFinished)
	assert.Equal(t, []int{2, 1}, harness.RanksOf(race))
	assert.Equal(t, "/andon/work", race.Entries[1].CheckOutput)
}

func TestATurnsWorkIsSyncedWhileTheWorkerIsDownEvenIfTheNextTurnHasBegun(t *testing.T) {
	a := installSandboxed(t, "docker")
	a.WriteFile(a.Config, a.config())
	a.Restart()
	s := a.start(harness.Script(`andon report working; echo waiting; read go
		(while echo busy; do sleep 0.2; done) & sleep 1
		echo work >first; andon report idle; andon report working; wait`))
	s.AwaitOutput("waiting")
	terminal := s.Tmux()
	file := s.Path("first")
	a.Kill()

	terminal.Run("send-keys", "Enter")
	assert.Equal(t, "work\n", harness.AwaitLine(a.Andon, file))
	a.Restart()
	s.Stop()
}
