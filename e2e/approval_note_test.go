package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// checkNoteArrives has a real agent run a command that is approved with a note.
func checkNoteArrives(t *testing.T, a *harness.Andon, agent string, shell func(command string) model.Reply) {
	t.Helper()
	a.Model.Script(shell("until rm go; do sleep 0.1; done; touch ran"))
	a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("noted") })
	s := &ttyAgent{Session: a.NewSession(agent, "run it"), a: a, t: t}
	s.respond(s.awaitAsked("touch ran"), api.Approve, "and use tabs")
	s.AwaitStatus(api.Working)
	a.WriteFile(s.Path("go"), "")
	a.MustRun("wait", s.ID)

	assert.True(t, a.Model.LastRequest().Has("and use tabs"))
	assert.FileExists(t, s.Path("ran"), "the note does not interrupt the tool")
}

func TestPiGetsAnApprovalsNote(t *testing.T) {
	checkNoteArrives(t, harness.Start(t, harness.WithPi()), "pi", piBash)
}
