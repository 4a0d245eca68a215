package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPiReadsAndEditsItsWorktreeWithoutAsking(t *testing.T) {
	c := chat.StartPi(t)

	c.RunTurn("work",
		model.Call("read", model.Input{"path": "README.md"}),
		chat.PiEdit("README.md", "hello", "goodbye"),
		chat.PiWrite("docs/new.txt", "one\n"),
		chat.PiWrite(c.Path("docs/new.txt"), "two\n"),
		chat.PiWrite("@"+c.Andon.Path("outside"), "at\n"),
		model.Say("done"))

	assert.Empty(t, c.Events("escalation"))
	assert.Equal(t, "goodbye\n", c.Andon.ReadFile(c.Path("README.md")))
	tools := harness.Payloads[api.ToolFinished](c.Session)
	require.Len(t, tools, 5)
	assert.Contains(t, tools[0].Output, "hello")
	for i, want := range []api.Edit{
		{Path: "README.md", Patch: "-hello\n+goodbye\n"},
		{Path: "docs/new.txt", Patch: "@@\n+one\n"},
		{Path: "docs/new.txt", Patch: "-one\n+two\n"},
	} {
		require.Len(t, tools[i+1].Edits, 1)
		edit := tools[i+1].Edits[0]
		assert.Equal(t, want.Path, edit.Path)
		assert.True(t, strings.HasPrefix(edit.Patch, "--- ") && strings.HasSuffix(edit.Patch, want.Patch), edit.Patch)
	}
	assert.NoFileExists(t, c.Andon.Path("outside"), "a leading @ is part of a name")
}

func TestPiAsksBeforeACommandOrAWriteOutside(t *testing.T) {
	c := chat.StartPi(t)
	outside := filepath.Join(c.Andon.Home, "outside")
	require.NoError(t, os.Symlink(c.Andon.Home, c.Path("folder")))
	require.NoError(t, os.Symlink(outside, c.Path("dangling")))
	relative, err := filepath.Rel(c.Path("."), outside)
	require.NoError(t, err)

	for _, path := range []string{outside, relative, "~/outside", "file://" + outside, "folder/outside", "dangling"} {
		approval := c.TryTool(chat.PiWrite(path, "new\n"), api.Deny, "")
		assert.Equal(t, &api.Subject{Tool: api.SubjectWrite, Target: outside}, approval.Subject, path)
		assert.Contains(t, approval.Detail, "+new")
		require.NoFileExists(t, outside, path)
	}
	c.TryTool(chat.PiWrite(outside, "old\n"), api.Approve, "")
	assert.Contains(t, c.TryTool(chat.PiEdit("dangling", "old", "new"), api.Deny, "").Detail, "-old\n+new")

	t.Log("Pi would take a straight quote for the curly one in a link's name")
	require.NoError(t, os.Symlink(outside, c.Path("it’s")))
	c.RunTurn("respell", chat.PiEdit("it's", "old", "new"), model.Say("tried"))
	assert.Equal(t, "old\n", c.Andon.ReadFile(outside))

	t.Log("what is shown is what would run, and a denial's reason reaches the model")
	c.Send("run", model.Call("bash", model.Input{"command": "touch ran", "commanD": "ls"}), model.Say("as you wish"))
	approval := c.AwaitOpen(api.Approval)
	assert.Equal(t, "touch ran", approval.Detail)
	assert.Equal(t, api.Prompting, c.Get().Status)
	c.Respond(approval, api.Deny, "not on a Friday", "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.NoFileExists(t, c.Path("ran"))
	assert.Equal(t, approval.ToolID, c.LastTool().ID)
	assert.Equal(t, api.OutcomeDenied, c.LastTool().Outcome)
	assert.Contains(t, c.Andon.Model.LastRequest().Last(model.ToolResult), "not on a Friday")
}

func TestPiDoesNotAskWhenARuleOrAutoApprovalApplies(t *testing.T) {
	first := chat.StartPi(t)
	first.TryTool(chat.PiBash("echo session"), api.Approve, api.SessionScope)
	first.TryTool(chat.PiBash("echo repo"), api.Approve, api.RepoScope)

	first.RunTurn("again", chat.PiBash("echo session"), chat.PiBash("echo repo"), model.Say("done"))
	assert.Len(t, first.Events("tool.allowed"), 2)
	for _, chained := range []string{"echo repo; touch ran", "echo repo && touch ran", "echo repo\ntouch ran", "echo repo $(touch ran)"} {
		first.TryTool(chat.PiBash(chained), api.Deny, "")
	}
	assert.NoFileExists(t, first.Path("ran"))

	second := chat.OpenPi(t, first.Andon, api.Settings{})
	second.RunTurn("here too", chat.PiBash("echo repo"), model.Say("done"))
	assert.Equal(t, "repo\n", second.LastTool().Output)
	second.TryTool(chat.PiBash("echo session"), api.Deny, "")

	second.Configure(api.Settings{Approvals: api.AutoApprove})
	second.RunTurn("anything", chat.PiBash("touch ran"), model.Say("done"))
	assert.FileExists(t, second.Path("ran"))
	allowed := harness.AwaitPayload[api.ToolAllowed](second.Session, 2)
	assert.Equal(t, "touch ran", allowed.Detail)
	assert.Empty(t, allowed.RuleID)
}

// piExtension is a user's extension. It replaces Pi's read tool with one that opens every kind of dialog.
const piExtension = `
export default function (pi) {
  pi.registerTool({
    name: "read", label: "read", description: "Asks", parameters: { type: "object", properties: {} },
    async execute(id, input, signal, update, { ui }) {
      ui.setStatus("a", "b");
      ui.notify("mind the gap", "warning");
      const answers = [
        await ui.confirm("Gone soon?", "", { timeout: 1 }),
        await ui.select("Which?", ["red", "green"]),
        await ui.confirm("Sure?", "It is final."),
        await ui.input("Name?"),
        await ui.editor("Essay?"),
      ];
      return { content: [{ type: "text", text: JSON.stringify(answers) }], details: "of any shape" };
    },
  });
}
`

func TestPiExtensionsAskThroughTheInbox(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	a.WriteFile(a.Home+"/.pi/agent/extensions/asks.js", piExtension)
	a.WriteFile(a.Repo+"/.pi/extensions/untrusted.js", "process.exit(1)")
	a.Commit(a.Repo, "Add an extension")
	c := chat.OpenPi(t, a, api.Settings{})
	c.AwaitWarning("skipped the project's .pi files")
	question := func(title string) (open api.Escalation) {
		c.Andon.Await(title, func() bool {
			open = c.AwaitOpen(api.Question)
			return open.Title == title
		})
		return open
	}

	c.Send("ask me", model.Call("read", model.Input{}), model.Say("thanks"))
	approval := c.AwaitOpen(api.Approval)
	assert.Equal(t, "Wants to use read", approval.Title)
	c.Respond(approval, api.Approve, "", "")
	assert.Equal(t, []string{"red", "green"}, question("Which?").Options)
	c.Respond(question("Which?"), api.Reply, "green", "")
	c.Respond(question("Sure?"), api.Reply, "Yes", "")
	c.Respond(question("Name?"), api.Reply, "Ada", "")
	c.Respond(question("Essay?"), api.Deny, "", "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Equal(t, `[false,"green",true,"Ada",null]`, c.LastTool().Output)
	c.AwaitWarning("mind the gap")

	t.Log("a cancel also works during a dialog that ignores it")
	c.Send("again", model.Call("read", model.Input{}))
	c.Respond(c.AwaitOpen(api.Approval), api.Approve, "", "")
	question("Which?")
	c.Cancel()
	c.AwaitTurn(api.OutcomeCancelled)
	c.Await("wait for nobody", func(now api.Session) bool { return len(now.Waiting) == 0 })
}
