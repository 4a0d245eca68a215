package beads

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/mcpclient"
)

func TestNewTakesABeadByItsIDAndOnlyAHumanPicksFromASearch(t *testing.T) {
	r := harness.StartBacklog(t,
		harness.Bead{ID: "t-1", Title: "Fix the cart", Priority: 2},
		harness.Bead{ID: "t-10", Title: "Fix the \x1b[31mcheckout", Priority: 1},
		harness.Bead{ID: "t-2", Title: "Ship the fix", BlockedBy: []string{"t-1"}})
	assert.Regexp(t, `\nt-10 +ready +P1 +Fix the \S*checkout\nt-1 +ready +P2 +Fix the cart\nt-2 +blocked +P0 +t-1 +Ship`, r.MustRun("beads"))
	assert.NotContains(t, r.MustRun("beads"), "\x1b")
	assert.Len(t, harness.Decode[[]api.Bead](t, r.MustRun("beads", "CART", "fix", "--json")), 1)

	for text, want := range map[string]string{"t-2": "blocked by t-1", "t-9": "no open bead matches", "cart": "t-1  ready", "--json": "t-10  ready"} {
		refused := r.Run("new", "--agent", "bot", "--bead", text)
		assert.Equal(t, 1, refused.Code)
		assert.Contains(t, refused.Stderr, want)
	}
	assert.Empty(t, r.StartedBeads())

	id := r.MustRun("new", "--bead", "t-1", "--agent", "bot")
	assert.Regexp(t, `bead +t-1  P2  Fix the cart`, r.MustRun("show", id))
	assert.Regexp(t, id+` .* t-1 .*Fix the cart`, r.MustRun("ls"))
	assert.Regexp(t, `bead.assigned +t-1  P2  Fix the cart`, r.MustRun("logs", id))
	assert.Regexp(t, `t-1 +running +P2 +`+id, r.MustRun("beads"))
	assert.Contains(t, r.Run("new", "--bead", "t-1").Stderr, id+" is working on t-1 already")

	terminal := harness.InTerminal(r.Andon, "new --agent bot --bead")
	terminal.AwaitScreen("3  t-2")
	terminal.Run("send-keys", "checkout", "Enter", "1", "Enter")
	terminal.AwaitScreen("exit=0")
	assert.Equal(t, []string{"t-1", "t-10"}, r.StartedBeads())
}

func TestChangingOneDispatchSettingKeepsTheOthers(t *testing.T) {
	r := harness.StartBacklog(t)
	change := func(args ...string) api.Dispatch {
		return harness.Decode[api.DispatchPlan](t, r.MustRun(append([]string{"dispatch", "--json"}, args...)...)).Dispatch
	}
	assert.Regexp(t, `ok +bd +\S+/bin/bd\n(ok|note) +gh `, r.MustRun("doctor"))
	assert.Contains(t, r.Run("dispatch").Stderr, "dispatch is off")
	assert.Contains(t, r.Run("dispatch", "on").Stderr, "needs an installed agent")
	for _, mistake := range [][]string{{"start"}, {"--max", "0"}, {"--strategy", "octopus"}, {"--approvals", "never"}, {"--budget", "-1"}} {
		assert.Equal(t, 2, r.Run(append([]string{"dispatch"}, mistake...)...).Code, mistake)
	}

	want := api.Dispatch{
		Repo: r.Repo, Enabled: true, Agent: "bot", Max: 5, Land: true,
		Base: "main", BaseFromCheckout: true, Strategy: api.Rebase, Labels: []string{"a", "b"},
	}
	assert.Equal(t, want, change("on", "--agent", "bot", "--max", "5", "--land", "--strategy", "rebase", "--label", "a", "--label", "b"))
	want.Paused = true
	assert.Equal(t, want, change("pause"))
	want.Land = false
	want.Labels = nil
	assert.Equal(t, want, change("--land=false", "--label", "", "--budget", "0"))
	assert.Regexp(t, `dispatch.configured +by .* is paused`, r.MustRun("logs"))

	r.Beads.Lock()
	want.Enabled = false
	want.Paused = false
	assert.Equal(t, want, change("off"), "with bd out of order")
}

func TestMCPStartsASessionFromABead(t *testing.T) {
	r := harness.StartBacklog(t, harness.Bead{ID: "t-1"})
	c := mcpclient.Connect(t, r.Andon)

	assert.Contains(t, c.Refusal("start_session", `{"agent": "bot"}`), "a prompt or a bead")
	assert.Contains(t, c.Call("start_session", `{"agent": "bot", "bead": "t-1"}`), `"bead":"t-1"`)
	r.Beads.Await("t-1", "in_progress")
}
