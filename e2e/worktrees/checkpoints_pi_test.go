package worktrees

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// makeFile makes Pi write a file in one turn, and returns the turn's checkpoint.
func makeFile(c *chat.Pi, name string) api.Checkpoint {
	c.T.Helper()
	c.RunTurn("make "+name, chat.PiWrite(name, name+" \u2028\r\n"), model.Say("made "+name))
	return harness.AwaitCheckpointWith(c.T, c.Andon, c.Session, name)
}

// earlierMessages runs a turn, and returns the user's earlier messages that were in the model's request.
func earlierMessages(c *chat.Pi, text string) []string {
	c.T.Helper()
	c.RunTurn(text, model.Say("noted"))
	output := c.Andon.Model.LastRequest().Texts(model.User)
	return output[:len(output)-1]
}

func rewind(c *chat.Pi, to string) api.Rewound {
	c.T.Helper()
	rewound := harness.Must(c.Andon.Client.Rewind(c.Andon.Context(), c.ID, to))(c.T)
	require.True(c.T, rewound.Conversation, rewound.Notice)
	return rewound
}

func TestARewindRestoresPisConversationAndFilesAndCanBeUndone(t *testing.T) {
	c := chat.StartPi(t)
	start := harness.AwaitCheckpointWith(t, c.Andon, c.Session, "README.md")
	startFiles := harness.FilesOf(t, c.Session)
	one := makeFile(c, "one")
	oneFiles := harness.FilesOf(t, c.Session)
	two := makeFile(c, "two")
	twoFiles := harness.FilesOf(t, c.Session)
	assert.Equal(t, []int{2}, two.Turns)
	assert.Equal(t, []string{"two"}, addedBy(t, c.Andon, c.Session, two))
	assert.Equal(t, []string{"make one", "make two"}, earlierMessages(c, "only talk"))

	rewound := rewind(c, one.ID)
	assert.Equal(t, oneFiles, harness.FilesOf(t, c.Session))
	assert.Equal(t, []string{"make one"}, earlierMessages(c, "another way"))
	assert.False(t, c.Andon.Model.LastRequest().Has("made two"))
	turns := c.Events("turn.started")
	require.Len(t, rewound.TakenBack, 1)
	for i, gone := range []bool{false, true, true, false} {
		assert.Equal(t, gone, rewound.TakenBack[0].Has(turns[i].Seq), "turn %d", i+1)
	}

	undone := rewind(c, rewound.Undo)
	assert.Equal(t, twoFiles, harness.FilesOf(t, c.Session))
	assert.Equal(t, []string{"make one", "make two", "only talk"}, earlierMessages(c, "back again"))
	assert.False(t, undone.TakenBack[0].Has(turns[2].Seq))
	assert.True(t, undone.TakenBack[0].Has(turns[3].Seq))

	rewind(c, start.ID)
	assert.Equal(t, startFiles, harness.FilesOf(t, c.Session))
	assert.Empty(t, earlierMessages(c, "from the top"))

	c.Stop()
	rewind(c, two.ID)
	harness.Must(c.Andon.Client.Resume(c.Andon.Context(), c.ID))(t)
	c.AwaitStatus(api.Idle)
	assert.Equal(t, twoFiles, harness.FilesOf(t, c.Session))
	assert.Equal(t, []string{"make one", "make two"}, earlierMessages(c, "resumed"))
	assert.Empty(t, c.Events("agent.warned"))
}

func TestAForkOfPiKeepsItsHistoryAndAForkToAnotherAgentGetsASummary(t *testing.T) {
	c := chat.StartPi(t, harness.WithConfig(`agents.other.command = ["sh", "-c", "andon report idle; exec cat"]`))
	a := c.Andon
	one := makeFile(c, "one")
	oneFiles := harness.FilesOf(t, c.Session)

	// This turn ends while the core is down.
	c.Send("make two", model.Reply{Hang: true, Tools: chat.PiWrite("two", "2").Tools}, model.Say("made two"))
	a.Model.AwaitHeld()
	journal := a.Path("data/sessions/" + c.ID + "/journal.jsonl")
	a.Kill()
	a.Model.Release()
	a.Await("the turn to end", func() bool {
		return strings.Count(string(harness.Must(os.ReadFile(journal))(t)), `"turn.finished"`) == 2
	})
	a.Restart()
	c.AwaitTurn(api.OutcomeCompleted)
	two := harness.AwaitCheckpointWith(t, a, c.Session, "two")
	assert.Equal(t, []int{2}, two.Turns)
	assert.Equal(t, one.ID, two.Previous)

	a.Model.Otherwise(func(model.Request) model.Reply { return model.Fail(429, "rate limit") })
	c.Send("make three")
	c.AwaitTurn(api.OutcomeFailed)
	other := harness.Must(a.Client.Fork(a.Context(), c.ID, api.NewFork{NewSession: api.NewSession{Agent: "other"}}))(t)
	summary := a.Session(other.ID).Snapshot().Messages[0].Text
	for _, part := range []string{"# The task\n\nmake one\n", "write on two (completed)", "made two", "The operator said: make three", "rate limit"} {
		assert.Contains(t, summary, part)
	}
	a.Session(other.ID).AwaitOutput("# The task make one") // This agent reads single lines, so the summary arrives as one line.
	assert.Equal(t, harness.FilesOf(t, c.Session), harness.FilesOf(t, a.Session(other.ID)))
	assert.Contains(t, a.Run("rewind", other.ID, "99").Stderr, "only the files will go back")

	fork := chat.NewPi(t, a, a.Session(harness.Must(a.Client.Fork(a.Context(), c.ID, api.NewFork{Checkpoint: one.ID}))(t).ID))
	assert.True(t, fork.AwaitStatus(api.Idle).Fork.History)
	c.Stop()
	harness.Must(a.Client.Remove(a.Context(), c.ID, api.RemoveOptions{Force: true}))(t)
	assert.Equal(t, oneFiles, harness.FilesOf(t, fork.Session))
	assert.Equal(t, []string{"make one"}, earlierMessages(fork, "go on"))
	assert.True(t, a.Model.LastRequest().Has("made one"))
	rewind(fork, "1")
	assert.Equal(t, []string{"make one"}, earlierMessages(fork, "once more"))
}
