package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

// makeFile has Pi write a file in one turn, and gives the turn's checkpoint.
func (c *piChat) makeFile(name string) api.Checkpoint {
	c.t.Helper()
	c.turn("make "+name, piWrite(name, name+" \u2028\r\n"), model.Say("made "+name))
	return awaitSaved(c.t, c.a, c.Session, name)
}

// remembers takes a turn, and gives the operator's earlier messages that the model was shown in it.
func (c *piChat) remembers(text string) []string {
	c.t.Helper()
	c.turn(text, model.Say("noted"))
	said := c.a.Model.LastRequest().Texts(model.User)
	return said[:len(said)-1]
}

func (c *piChat) rewind(to string) api.Rewound {
	c.t.Helper()
	rewound := got(c.a.Client.Rewind(c.a.Context(), c.ID, to))(c.t)
	require.True(c.t, rewound.Conversation, rewound.Notice)
	return rewound
}

func TestARewindTakesPisConversationBackWithItsFilesAndCanBeUndone(t *testing.T) {
	c := startPi(t)
	start, startFiles := awaitSaved(t, c.a, c.Session, "README.md"), filesOf(t, c.Session)
	one, oneFiles := c.makeFile("one"), filesOf(t, c.Session)
	two, twoFiles := c.makeFile("two"), filesOf(t, c.Session)
	assert.Equal(t, []int{2}, two.Turns)
	assert.Equal(t, []string{"two"}, addedBy(t, c.a, c.Session, two))
	assert.Equal(t, []string{"make one", "make two"}, c.remembers("only talk"))

	rewound := c.rewind(one.ID)
	assert.Equal(t, oneFiles, filesOf(t, c.Session))
	assert.Equal(t, []string{"make one"}, c.remembers("another way"))
	assert.False(t, c.a.Model.LastRequest().Has("made two"))
	turns := c.Events("turn.started")
	require.Len(t, rewound.TakenBack, 1)
	for i, gone := range []bool{false, true, true, false} {
		assert.Equal(t, gone, rewound.TakenBack[0].Has(turns[i].Seq), "turn %d", i+1)
	}

	undone := c.rewind(rewound.Undo)
	assert.Equal(t, twoFiles, filesOf(t, c.Session))
	assert.Equal(t, []string{"make one", "make two", "only talk"}, c.remembers("back again"))
	assert.False(t, undone.TakenBack[0].Has(turns[2].Seq))
	assert.True(t, undone.TakenBack[0].Has(turns[3].Seq))

	c.rewind(start.ID)
	assert.Equal(t, startFiles, filesOf(t, c.Session))
	assert.Empty(t, c.remembers("from the top"))

	c.Stop()
	c.rewind(two.ID)
	got(c.a.Client.Resume(c.a.Context(), c.ID))(t)
	c.AwaitStatus(api.Idle)
	assert.Equal(t, twoFiles, filesOf(t, c.Session))
	assert.Equal(t, []string{"make one", "make two"}, c.remembers("resumed"))
	assert.Empty(t, c.Events("agent.warned"))
}

func TestAForkOfPiHasItsHistoryAndAnotherAgentIsHandedAnAccount(t *testing.T) {
	c := startPi(t, harness.WithConfig(`agents.other.command = ["sh", "-c", "andon report idle; exec cat"]`))
	a := c.a
	one, oneFiles := c.makeFile("one"), filesOf(t, c.Session)

	// This turn ends while the core is down.
	c.send("make two", model.Reply{Hang: true, Tools: piWrite("two", "2").Tools}, model.Say("made two"))
	a.Model.AwaitHeld()
	journal := a.Path("data/sessions/" + c.ID + "/journal.jsonl")
	a.Kill()
	a.Model.Release()
	a.Await("the turn to end", func() bool { return strings.Count(string(got(os.ReadFile(journal))(t)), `"turn.finished"`) == 2 })
	a.Restart()
	c.awaitTurn(api.OutcomeCompleted)
	two := awaitSaved(t, a, c.Session, "two")
	assert.Equal(t, []int{2}, two.Turns)
	assert.Equal(t, one.ID, two.Previous)

	a.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(429, "rate limit") })
	c.send("make three")
	c.awaitTurn(api.OutcomeFailed)
	other := got(a.Client.Fork(a.Context(), c.ID, api.NewFork{NewSession: api.NewSession{Agent: "other"}}))(t)
	account := a.Session(other.ID).Snapshot().Messages[0].Text
	for _, part := range []string{"# The task\n\nmake one\n", "write on two (completed)", "made two", "The operator said: make three", "rate limit"} {
		assert.Contains(t, account, part)
	}
	a.Session(other.ID).AwaitOutput("# The task make one") // It reads lines, so it gets one.
	assert.Equal(t, filesOf(t, c.Session), filesOf(t, a.Session(other.ID)))
	assert.Contains(t, a.Run("rewind", other.ID, "99").Stderr, "only the files will go back")

	fork := &piChat{Session: a.Session(got(a.Client.Fork(a.Context(), c.ID, api.NewFork{Checkpoint: one.ID}))(t).ID), a: a, t: t}
	assert.True(t, fork.AwaitStatus(api.Idle).Fork.History)
	c.Stop()
	got(a.Client.Remove(a.Context(), c.ID, api.RemoveOptions{Force: true}))(t)
	assert.Equal(t, oneFiles, filesOf(t, fork.Session))
	assert.Equal(t, []string{"make one"}, fork.remembers("go on"))
	assert.True(t, a.Model.LastRequest().Has("made one"))
	fork.rewind("1")
	assert.Equal(t, []string{"make one"}, fork.remembers("once more"))
}
