package e2e_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/e2e/harness"
)

func TestWhatAShellExportedForOneProjectReachesNoOther(t *testing.T) {
	const exports = `set -a; . ./.env; PYTHONPATH=$PWD/src; PATH=$PWD/node_modules/.bin:$PATH; `
	a := harness.Install(t)
	alpha, beta := a.Path("alpha"), a.Path("beta")
	asUser(t, a, a.Path(""), `git clone -q repo alpha; git clone -q repo beta`)
	a.WriteFile(alpha+"/.env", "DATABASE_URL=database-of-alpha\n")
	asUser(t, a, alpha, exports+`MODEL_KEY=for-all "$ANDON" --no-open`)
	a.Connect()
	fromBrowser := func(repo string) map[string]string {
		request := scripted(printsEnvironment)
		request.Repo = repo
		return environmentOf(a, finished(t, a, request))
	}
	// The core still has the value that the file had when it started.
	a.WriteFile(alpha+"/.env", "DATABASE_URL=new-database-of-alpha\n")

	fromBeta := newAsUser(t, a, beta, `"$ANDON" new -- sh -c '`+printsEnvironment+`'`)
	fromAlpha := newAsUser(t, a, alpha, exports+`"$ANDON" new --repo ../beta -- sh -c '`+printsEnvironment+`'`)

	for _, env := range []map[string]string{fromBrowser(beta), environmentOf(a, fromBeta), environmentOf(a, fromAlpha)} {
		assert.NotContains(t, fmt.Sprint(env), "alpha")
		assert.Equal(t, "for-all", env["MODEL_KEY"])
	}
	assert.Equal(t, "database-of-alpha", fromBrowser(alpha)["DATABASE_URL"])
}
