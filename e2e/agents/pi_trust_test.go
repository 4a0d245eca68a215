package agents

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPiTrustsAWorktreeAsItDoesItsRepo(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Repo+"/.pi/APPEND_SYSTEM.md", "the project's rule")
	a.Commit(a.Repo, "Add a rule")
	trust := func(folder string) { a.WriteFile(a.Home+"/.pi/agent/trust.json", fmt.Sprintf(`{%q: true}`, folder)) }

	trust(a.Data)
	c := chat.OpenPi(t, a, api.Settings{})
	c.AwaitWarning("run pi in " + a.Repo + " and use /trust")
	c.RunTurn("untrusted", model.Say("ok"))
	assert.False(t, a.Model.LastRequest().Has("the project's rule"))

	trust(a.Repo)
	c.Stop()
	c.Resume()
	c.RunTurn("trusted", model.Say("ok"))
	assert.True(t, a.Model.LastRequest().Has("the project's rule"))
}
