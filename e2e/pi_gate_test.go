package e2e_test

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
)

func piEdit(path, from, to string) model.Reply {
	return model.Call("edit", model.Input{"path": path, "edits": []model.Input{{"oldText": from, "newText": to}}})
}

func TestPiReadsAndEditsItsWorktreeWithoutAsking(t *testing.T) {
	c := startPi(t)

	c.turn("work",
		model.Call("read", model.Input{"path": "README.md"}),
		piEdit("README.md", "hello", "goodbye"),
		piWrite("docs/new.txt", "one\n"),
		piWrite(c.Path("docs/new.txt"), "two\n"),
		piWrite("@"+c.a.Path("outside"), "at\n"),
		model.Say("done"))

	assert.Empty(t, c.Events("escalation"))
	assert.Equal(t, "goodbye\n", c.a.ReadFile(c.Path("README.md")))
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
	assert.NoFileExists(t, c.a.Path("outside"), "a leading @ is part of a name")
}

func TestPiAsksBeforeACommandOrAWriteOutside(t *testing.T) {
	c := startPi(t)
	outside := filepath.Join(c.a.Home, "outside")
	require.NoError(t, os.Symlink(c.a.Home, c.Path("folder")))
	require.NoError(t, os.Symlink(outside, c.Path("dangling")))
	relative, err := filepath.Rel(c.Path("."), outside)
	require.NoError(t, err)

	for _, path := range []string{outside, relative, "~/outside", "file://" + outside, "folder/outside", "dangling"} {
		approval := c.attempt(piWrite(path, "new\n"), api.Deny, "")
		assert.Equal(t, &api.Subject{Tool: api.SubjectWrite, Target: outside}, approval.Subject, path)
		assert.Contains(t, approval.Detail, "+new")
		require.NoFileExists(t, outside, path)
	}
	c.attempt(piWrite(outside, "old\n"), api.Approve, "")
	assert.Contains(t, c.attempt(piEdit("dangling", "old", "new"), api.Deny, "").Detail, "-old\n+new")

	t.Log("Pi would take a straight quote for the curly one in a link's name")
	require.NoError(t, os.Symlink(outside, c.Path("it’s")))
	c.turn("respell", piEdit("it's", "old", "new"), model.Say("tried"))
	assert.Equal(t, "old\n", c.a.ReadFile(outside))

	t.Log("what is shown is what would run, and a denial's reason reaches the model")
	c.send("run", model.Call("bash", model.Input{"command": "touch ran", "commanD": "ls"}), model.Say("as you wish"))
	approval := c.awaitOpen(api.Approval)
	assert.Equal(t, "touch ran", approval.Detail)
	assert.Equal(t, api.Prompting, c.Now().Status)
	c.respond(approval, api.Deny, "not on a Friday", "")
	c.awaitTurn(api.OutcomeCompleted)
	assert.NoFileExists(t, c.Path("ran"))
	assert.Equal(t, approval.ToolID, c.lastTool().ID)
	assert.Equal(t, api.OutcomeDenied, c.lastTool().Outcome)
	assert.Contains(t, c.a.Model.LastRequest().Last(model.ToolResult), "not on a Friday")
}

func TestPiRulesAndAutoApprovalSpareTheHuman(t *testing.T) {
	first := startPi(t)
	first.attempt(piBash("echo session"), api.Approve, api.SessionScope)
	first.attempt(piBash("echo repo"), api.Approve, api.RepoScope)

	first.turn("again", piBash("echo session"), piBash("echo repo"), model.Say("done"))
	assert.Len(t, first.Events("tool.allowed"), 2)
	for _, chained := range []string{"echo repo; touch ran", "echo repo && touch ran", "echo repo\ntouch ran", "echo repo $(touch ran)"} {
		first.attempt(piBash(chained), api.Deny, "")
	}
	assert.NoFileExists(t, first.Path("ran"))

	second := openPi(t, first.a, api.Settings{})
	second.turn("here too", piBash("echo repo"), model.Say("done"))
	assert.Equal(t, "repo\n", second.lastTool().Output)
	second.attempt(piBash("echo session"), api.Deny, "")

	second.configure(api.Settings{Approvals: api.AutoApprove})
	second.turn("anything", piBash("touch ran"), model.Say("done"))
	assert.FileExists(t, second.Path("ran"))
	allowed := harness.AwaitPayload[api.ToolAllowed](second.Session, 2)
	assert.Equal(t, "touch ran", allowed.Detail)
	assert.Empty(t, allowed.RuleID)
}

// piExtension is a user's: it puts a tool of its own in place of read, and that tool opens dialogs.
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
	c := openPi(t, a, api.Settings{})
	c.awaitWarning("skipped the project's .pi files")
	question := func(title string) (open api.Escalation) {
		c.a.Await(title, func() bool {
			open = c.awaitOpen(api.Question)
			return open.Title == title
		})
		return open
	}

	c.send("ask me", model.Call("read", model.Input{}), model.Say("thanks"))
	approval := c.awaitOpen(api.Approval)
	assert.Equal(t, "Wants to use read", approval.Title)
	c.respond(approval, api.Approve, "", "")
	assert.Equal(t, []string{"red", "green"}, question("Which?").Options)
	c.respond(question("Which?"), api.Reply, "green", "")
	c.respond(question("Sure?"), api.Reply, "Yes", "")
	c.respond(question("Name?"), api.Reply, "Ada", "")
	c.respond(question("Essay?"), api.Deny, "", "")
	c.awaitTurn(api.OutcomeCompleted)
	assert.Equal(t, `[false,"green",true,"Ada",null]`, c.lastTool().Output)
	c.awaitWarning("mind the gap")

	t.Log("a cancel gets past dialogs that don't listen for it")
	c.send("again", model.Call("read", model.Input{}))
	c.respond(c.awaitOpen(api.Approval), api.Approve, "", "")
	question("Which?")
	c.cancel()
	c.awaitTurn(api.OutcomeCancelled)
	c.Await("wait for nobody", func(now api.Session) bool { return len(now.Waiting) == 0 })
}
