package agent_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/agentconfig"
)

func TestOnlyReadsAndWritesToOrdinaryWorktreeFilesNeedNoApproval(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", root)
	tree := root + "/tree"
	require.NoError(t, os.MkdirAll(tree+"/sub", 0o700))
	for link, target := range map[string]string{"out": root, "dangling": "../new", "in": "sub", "loop": "loop", ".claude": "agents"} {
		require.NoError(t, os.Symlink(target, filepath.Join(tree, link)))
	}
	write := func(paths ...string) agent.ToolUse {
		return agent.ToolUse{ToolStarted: api.ToolStarted{Name: "write", Kind: api.ToolEdit, Input: "{}"}, Paths: paths}
	}
	to := func(target string) *api.Subject { return &api.Subject{Tool: api.SubjectWrite, Target: target} }

	for name, c := range map[string]struct {
		use  agent.ToolUse
		asks *api.Subject
	}{
		"a read":                 {agent.ToolUse{ToolStarted: api.ToolStarted{Kind: api.ToolRead}}, nil},
		"new folders":            {write("a/b/c", tree+"/d"), nil},
		"a link that stays in":   {write("in/file"), nil},
		"a loop, which fails":    {write("loop"), nil},
		"git's name in another":  {write(".github/file"), nil},
		"up and out":             {write("sub/../../file"), to(root + "/file")},
		"a longer name":          {write(tree + "-2/file"), to(tree + "-2/file")},
		"home":                   {write("~/file"), to(root + "/file")},
		"a link out":             {write("out/file"), to(root + "/file")},
		"up from a link":         {write("out/../file"), to(filepath.Dir(root) + "/file")},
		"a dangling link":        {write("dangling"), to(root + "/new")},
		"one of two":             {write("file", "../file"), to(tree + "/file\n" + root + "/file")},
		"settings by a link":     {write(".claude/settings.json"), to(tree + "/agents/settings.json")},
		"and by its target":      {write("agents/settings.json"), to(tree + "/agents/settings.json")},
		"git's own":              {write(".GIT/hooks/pre-commit"), to(tree + "/.GIT/hooks/pre-commit")},
		"an agent's extension":   {write(".pi/extensions/a.ts"), to(tree + "/.pi/extensions/a.ts")},
		"an agent's permissions": {write("sub/opencode.json"), to(tree + "/sub/opencode.json")},
		"no path":                {write(), &api.Subject{Tool: "tool:write", Target: "{}"}},
		"a command": {
			agent.ToolUse{ToolStarted: api.ToolStarted{Kind: api.ToolCommand}, Command: "ls; rm x"},
			&api.Subject{Tool: api.SubjectCommand, Target: "ls; rm x"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withController(t, agentconfig.Config{Dir: tree}, func(f *fixture) {
				unanswered, withdraw := context.WithCancel(f.t.Context())
				withdraw()
				answer, _ := f.Policy.Authorize(unanswered, c.use)

				var asked *api.Subject
				for _, opened := range journaled[api.EscalationOpened](f) {
					asked = opened.Subject
				}
				assert.Equal(f.t, c.asks, asked)
				assert.Equal(f.t, c.asks == nil, answer.Decision == api.Approve)
			})
		})
	}
}
