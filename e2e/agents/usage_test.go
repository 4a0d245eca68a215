package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
	"github.com/andon/andon/e2e/harness/storefile"
)

func TestAUsageTotalIsMarkedPartialAndSurvivesTheSessionsRemoval(t *testing.T) {
	c := chat.StartPi(t)
	a := c.Andon
	c.RunTurn("priced", model.Say("one"))
	assert.Regexp(t, `total: .* cost \$0.0045$`, a.MustRun("ls"))

	c.Configure(api.Settings{Model: model.PiUnpriced})
	c.Await("switch models", func(s api.Session) bool { return s.Model == model.PiUnpriced })
	c.RunTurn("unpriced", model.Say("two"))
	assert.Regexp(t, `total: .* cost at least \$0.0045`, a.MustRun("ls"))
	assert.Contains(t, a.MustRun("show", c.ID), "at least $0.0045")

	t.Log("it stays counted through a removal, a prune and a replay of the log")
	const withRemoved = `total with 1 removed session: .* cost at least \$0.0045`
	c.Stop()
	a.MustRun("rm", c.ID)
	assert.Regexp(t, withRemoved, a.MustRun("ls"))
	harness.Must(a.Client.Prune(a.Context(), api.Prune{}))(t)
	assert.Empty(t, c.Events("usage.added"))
	a.Interrupt()
	storefile.Exec(t, a, "UPDATE meta SET value = '0' WHERE key = 'projection_version'")
	a.Restart()
	assert.Regexp(t, withRemoved, a.MustRun("ls"))
}
