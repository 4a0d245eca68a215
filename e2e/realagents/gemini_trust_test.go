//go:build heavy

package realagents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestRealGeminiTrustsAWorktreeAsItDoesItsRepo(t *testing.T) {
	a := installACPAgent(t, "gemini")
	a.Env = append(a.Env, "GOOGLE_GEMINI_BASE_URL="+a.Model.URL)
	a.WriteFile(a.Home+"/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
	a.WriteFile(a.Home+"/.gemini/.env", "GEMINI_API_KEY=saved\n")
	a.WriteFile(a.Repo+"/GEMINI.md", "Mind the quince.")
	a.Commit(a.Repo, "Add a rule")
	a.Restart()
	a.Model.Otherwise(func(model.Request) model.Reply { return model.Say("ok") })
	hasRuleWith := func(rules string, env map[string]string) bool {
		file := a.Home + "/.gemini/trustedFolders.json"
		a.WriteFile(file, rules)
		c := chat.OpenACP(t, a, api.NewSession{Agent: "gemini", Env: env, Settings: api.Settings{Model: "gemini-2.5-pro"}})
		c.Send("hello")
		c.AwaitTurn(api.OutcomeCompleted)
		c.Stop()
		assert.Equal(t, rules, a.ReadFile(file))
		return strings.Contains(a.Model.LastRequest().Body, "Mind the quince.")
	}
	key := map[string]string{"GEMINI_API_KEY": "dummy"}

	assert.True(t, hasRuleWith(fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, a.Repo), nil), "a trusted repo, with the saved key")
	assert.False(t, hasRuleWith(fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, a.Data), key), "a repo that no rule covers")
	assert.False(t, hasRuleWith(fmt.Sprintf(`{%q: "TRUST_FOLDER", %q: "DO_NOT_TRUST"}`, a.Path(""), a.Repo), key), "a distrusted repo")
}
