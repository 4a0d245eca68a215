//go:build heavy

package sandboxes

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestASandboxRunsInTheCallersFolderAndGetsOnlyTheVariablesThatAreNamed(t *testing.T) {
	a := installSandboxed(t, "docker")
	service := harness.AddMonorepo(t, a.Andon)
	a.WriteFile(a.Config, a.config(`pass_env = ["PASSED"]`)+fmt.Sprintf(`[[repos]]
		path = %q
		copy = ["**/.env*"]
		setup = "echo setup > built"`, a.Repo))
	a.Env = append(a.Env, "PASSED=core")
	a.Restart()
	const report = `echo $(cat name .env ../../.env ../../built) $PASSED $PRIVATE`

	s := a.Session(harness.RunInShell(t, a.Andon, service, `PASSED=caller PRIVATE=private "$ANDON" new --runtime docker -- sh -c '`+report+` > seen'`))

	a.awaitBoot(s, func(now api.Session) bool { return now.Status == api.Ended })
	assert.Equal(t, "mail deep top setup caller\n", a.ReadFile(s.Path("services/mail/seen")))
	assert.Equal(t, "mail deep top setup caller", a.runInside(s, report))
	a.awaitNoSandbox(s)
}
