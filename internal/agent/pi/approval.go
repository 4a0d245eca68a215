package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// extension.ts asks about a tool call by opening an input dialog with approvalTitle.
// Any reply other than allowReply denies the call, and is passed to the model as the reason.
const (
	approvalTitle = "andon:gate"
	allowReply    = "allow"
)

// maxDiffedSize is the size of the largest file for which a write is shown as a diff.
const maxDiffedSize = 1 << 20

// call is a tool call that extension.ts has asked about. The exported fields come from the extension.
type call struct {
	ID, Name string
	Builtin  bool
	File     string // the absolute path that an edit or a write would change
	Input    json.RawMessage

	shortPath string // File, as it is shown to the user
	patch     string // the diff of a write, which Pi does not report
	withdraw  context.CancelFunc
	denied    atomic.Bool
}

// edits returns the changes that the call made, given the patch that Pi reported, if any.
func (c *call) edits(reportedPatch string) []api.Edit {
	if patch := cmp.Or(c.patch, reportedPatch); c.shortPath != "" && patch != "" {
		return []api.Edit{agent.PatchEdit(c.shortPath, patch)}
	}
	return nil
}

// authorize asks the policy about the call in one of extension.ts's dialogs, and answers the dialog. It does not block.
func (t *tools) authorize(ctx context.Context, dialog record) {
	c := new(call)
	if err := json.Unmarshal([]byte(dialog.Placeholder), c); err != nil {
		t.rpc.post(dismissal(dialog))
		return
	}
	use := t.examine(c)
	ctx, c.withdraw = context.WithCancel(ctx)
	t.calls[c.ID] = c
	go func() {
		answer, err := t.controller.Policy.Authorize(ctx, use)
		switch {
		case err != nil:
			t.rpc.post(dismissal(dialog))
		case answer.Decision == api.Approve:
			t.rpc.post(reply(dialog, allowReply))
		default:
			c.denied.Store(true)
			t.rpc.post(reply(dialog, strings.TrimSpace("The operator denied this call. "+answer.Text)))
		}
	}()
}

// examine describes a call for the policy, and fills in the call's shortPath and patch.
func (t *tools) examine(c *call) agent.ToolUse {
	tool, args := describe(c.ID, c.Name, c.Input)
	use := agent.ToolUse{ToolStarted: tool}
	switch {
	case !c.Builtin:
		use.Kind = api.ToolOther
	case tool.Kind == api.ToolCommand:
		use.Command = args.Command
	case c.File != "":
		use.Paths = []string{c.File}
		c.shortPath = t.controller.Files.RelativePath(c.File)
		if c.Name == "write" {
			c.patch = t.diffOfWrite(c, args.Content)
			use.Preview = cmp.Or(c.patch, args.Content)
			break
		}
		for _, edit := range args.Edits {
			use.Preview += agent.NewEdit(c.shortPath, edit.OldText+"\n", edit.NewText+"\n").Patch
		}
	}
	return use
}

// diffOfWrite returns the patch that would give the call's file this content, or "" if the file can't be read.
func (t *tools) diffOfWrite(c *call, content string) string {
	before, err := t.controller.Files.ReadWhole(c.File, maxDiffedSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return agent.NewEdit(c.shortPath, before, content).Patch
}
