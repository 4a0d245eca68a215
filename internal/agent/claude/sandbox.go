package unattended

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

// maxClaudeState is far above the size of any real state file.
const maxClaudeState = 64 << 20

// object is part of Claude's state file. What we don't change stays as it is.
type object map[string]json.RawMessage

// update changes the value under a key, and returns the object, which may have been nil.
func update[T any](o object, key string, change func(T) T) object {
	var value T
	_ = json.Unmarshal(o[key], &value) // One that is missing, or of another type, starts empty.
	changed := object{}
	maps.Copy(changed, o)
	changed[key], _ = json.Marshal(change(value)) // It is made of valid JSON.
	return changed
}

func setTrue(bool) bool { return true }

// prepareClaude records what Claude would, had a human finished its onboarding,
// trusted the folder, and accepted the API key that the config passes in.
func prepareClaude(d *agent.Controller, env []string) error {
	file := path.Join(cmp.Or(environ.Get(env, "CLAUDE_CONFIG_DIR"), d.UserHome), ".claude.json")
	var state object
	text, err := d.ReadWhole(file, maxClaudeState)
	if err == nil {
		err = json.Unmarshal([]byte(text), &state)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	state = update(state, "hasCompletedOnboarding", setTrue)
	state = update(state, "projects", func(projects object) object {
		return update(projects, cmp.Or(d.Top, d.Dir), func(project object) object { return update(project, "hasTrustDialogAccepted", setTrue) })
	})
	if key := strings.TrimSpace(environ.Get(env, "ANTHROPIC_API_KEY")); key != "" {
		const remembered = 20 // Claude knows a key by its last characters.
		tail := key[max(len(key)-remembered, 0):]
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
	return d.Disk.WriteFile(file, data)
}
