package worktrees

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/e2e/harness"
)

func TestWhatAShellExportedForOneProjectReachesNoOther(t *testing.T) {
	const exports = `set -a; . ./.env; PYTHONPATH=$PWD/src; PATH=$PWD/node_modules/.bin:$PATH; `
	a := harness.Install(t)
	alpha := a.Path("alpha")
	beta := a.Path("beta")
	harness.RunInShell(t, a, a.Path(""), `git clone -q repo alpha; git clone -q repo beta`)
	a.WriteFile(alpha+"/.env", "DATABASE_URL=database-of-alpha\n")
	harness.RunInShell(t, a, alpha, exports+`MODEL_KEY=for-all "$ANDON" --no-open`)
	a.Connect()
	fromBrowser := func(repo string) map[string]string {
		request := harness.Script(harness.SaveEnvironment)
		request.Repo = repo
		return harness.EnvironmentOf(a, harness.RunSession(t, a, request))
	}
	// The core still has the value that the file had when it started.
	a.WriteFile(alpha+"/.env", "DATABASE_URL=new-database-of-alpha\n")

	fromBeta := newAsUser(t, a, beta, `"$ANDON" new -- sh -c '`+harness.SaveEnvironment+`'`)
	fromAlpha := newAsUser(t, a, alpha, exports+`"$ANDON" new --repo ../beta -- sh -c '`+harness.SaveEnvironment+`'`)

	for _, env := range []map[string]string{fromBrowser(beta), harness.EnvironmentOf(a, fromBeta), harness.EnvironmentOf(a, fromAlpha)} {
		assert.NotContains(t, fmt.Sprint(env), "alpha")
		assert.Equal(t, "for-all", env["MODEL_KEY"])
	}
	assert.Equal(t, "database-of-alpha", fromBrowser(alpha)["DATABASE_URL"])
}
