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

// What gate.ts and we have agreed on. Any verdict but allow is the reason for a denial.
const (
	gateTitle = "andon:gate"
	allow     = "allow"
)

// maxCompared is the largest file whose old text we compare with what replaces it.
const maxCompared = 1 << 20

// call is a tool call that gate.ts has put to us.
type call struct {
	ID, Name string
	Builtin  bool
	File     string // what an edit or a write would change
	Input    json.RawMessage

	path     string // the same, for a human
	patch    string // what a write would do, which Pi does not report
	withdraw context.CancelFunc
	denied   atomic.Bool
}

func (p *driver) gate(ctx context.Context, dialog record) {
	c := new(call)
	if err := json.Unmarshal([]byte(dialog.Placeholder), c); err != nil {
		p.rpc.post(dismissal(dialog))
		return
	}
	use := p.examine(c)
	ctx, c.withdraw = context.WithCancel(ctx)
	p.calls[c.ID] = c
	go func() {
		answer, err := p.desk.Gate(ctx, use)
		switch {
		case err != nil:
			p.rpc.post(dismissal(dialog))
		case answer.Decision == api.Approve:
			p.rpc.post(reply(dialog, allow))
		default:
			c.denied.Store(true)
			p.rpc.post(reply(dialog, strings.TrimSpace("The operator denied this call. "+answer.Text)))
		}
	}()
}

func (p *driver) examine(c *call) agent.ToolUse {
	tool, args := describe(c.ID, c.Name, c.Input)
	use := agent.ToolUse{ToolStarted: tool}
	switch {
	case !c.Builtin:
		use.Kind = api.ToolOther
	case tool.Kind == api.ToolCommand:
		use.Command = args.Command
	case c.File != "":
		use.Paths, c.path = []string{c.File}, p.desk.ShortPath(c.File)
		if c.Name == "write" {
			c.patch = p.replacement(c.File, c.path, args.Content)
			use.Preview = cmp.Or(c.patch, args.Content)
			break
		}
		for _, edit := range args.Edits {
			use.Preview += agent.NewEdit(c.path, edit.OldText+"\n", edit.NewText+"\n").Patch
		}
	}
	return use
}

// replacement gives the patch that would give a file this content, or nothing if that can't be told.
func (p *driver) replacement(file, path, content string) string {
	before, err := p.desk.ReadWhole(file, maxCompared)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return agent.NewEdit(path, before, content).Patch
}

// edits gives what the call did, from the patch that Pi reported, if any.
func (c *call) edits(reported string) []api.Edit {
	if patch := cmp.Or(c.patch, reported); c.path != "" && patch != "" {
		return []api.Edit{agent.PatchEdit(c.path, patch)}
	}
	return nil
}
