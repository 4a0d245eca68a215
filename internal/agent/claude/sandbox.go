package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/environ"
)

// maxStateSize is far above the size of any real state file.
const maxStateSize = 64 << 20

// object is a JSON object in Claude's state file. Values that are not updated are kept exactly as they are.
type object map[string]json.RawMessage

// update returns a copy of o, which may be nil, with the value under key changed.
func update[T any](o object, key string, change func(T) T) object {
	var value T
	_ = json.Unmarshal(o[key], &value) // A value that is missing, or has another type, starts empty.
	changed := object{}
	maps.Copy(changed, o)
	changed[key], _ = json.Marshal(change(value)) // This can't fail, since the value was decoded from JSON.
	return changed
}

func setTrue(bool) bool { return true }

func (d *dialect) PrepareSandbox(argv, env []string) []string {
	if err := skipFirstRunDialogs(d.controller, env); err != nil {
		d.controller.Warn("can't skip Claude Code's first-run dialogs, so answer them in its terminal: %v", err)
	}
	return argv
}

// skipFirstRunDialogs writes the state that Claude would save after a human had finished
// its onboarding, trusted the folder, and accepted the API key in its environment.
func skipFirstRunDialogs(c *agent.Controller, env []string) error {
	file := path.Join(cmp.Or(environ.Get(env, "CLAUDE_CONFIG_DIR"), c.UserHome), ".claude.json")
	var state object
	text, err := c.Files.ReadWhole(file, maxStateSize)
	if err == nil {
		err = json.Unmarshal([]byte(text), &state)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	state = update(state, "hasCompletedOnboarding", setTrue)
	state = update(state, "projects", func(projects object) object {
		return update(projects, c.WorktreeRoot(), func(project object) object { return update(project, "hasTrustDialogAccepted", setTrue) })
	})
	if key := strings.TrimSpace(environ.Get(env, "ANTHROPIC_API_KEY")); key != "" {
		const tailLength = 20 // Claude identifies a key by its last characters.
		tail := key[max(len(key)-tailLength, 0):]
		state = update(state, "customApiKeyResponses", func(responses object) object {
			return update(responses, "approved", func(approved []string) []string {
				if slices.Contains(approved, tail) {
					return approved
				}
				return append(approved, tail)
			})
		})
	}
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return c.Files.WriteFile(file, data)
}
