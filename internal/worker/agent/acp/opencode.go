package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"
)

func (d *driver) prepareOpenCode(env []string) ([]string, error) {
	return append(env, `OPENCODE_PERMISSION={"bash":"ask","edit":"ask"}`), nil
}

// openCodeAsks gives the call as a request has it. OpenCode's requests describe
// one of its permissions, not the call, and a call may need several.
func openCodeAsks(c *call, request sdk.ToolCallUpdate) call {
	asked := call{id: c.id}
	asked.merge(request)
	var outside struct {
		ParentDir   string
		Directories []string
	}
	_ = json.Unmarshal(asked.input, &outside) // It is then no request to go outside.
	switch {
	case asked.kind == sdk.ToolKindExecute, outside.Directories != nil:
		return *c
	case outside.ParentDir != "":
		asked.name, asked.kind = c.name, c.kind
	case asked.diffs != nil:
		c.diffs = asked.diffs
	}
	return asked
}
