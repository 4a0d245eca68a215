package landing

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestLandPrintsTheCommitOrTheCause(t *testing.T) {
	r := harness.StartBacklog(t)
	s := r.NewSession("bot", "")
	refusal := func(flags ...string) string {
		result := r.Run(append([]string{"land", s.ID}, flags...)...)
		assert.Equal(t, 1, result.Code)
		assert.Empty(t, result.Stdout)
		return result.Stderr
	}
	assert.Contains(t, refusal(), "nothing to land")

	r.WriteFile(s.Path("broken"), "")
	assert.Regexp(t, `(?s)the check failed.*broken is there.*andon approve \S+ sends it back`, refusal())
	assert.Regexp(t, `landing +did not land: the check failed`, r.MustRun("show", s.ID))

	reviewed := harness.Decode[api.Diff](t, r.MustRun("diff", s.ID, "--json")).Tree
	require.NoError(t, os.Rename(s.Path("broken"), s.Path("whole")))
	assert.Contains(t, refusal("--tree", reviewed), "has changed since")

	r.Git(r.Repo, "branch", "next")
	printed := r.MustRun("land", s.ID, "--into", "next", "--strategy", "merge", "--message", "Make it whole")
	outcome := "landed on next as " + r.Git(r.Repo, "rev-parse", "--short=12", "next")
	assert.Equal(t, s.ID+"  "+outcome, printed)
	assert.Regexp(t, `^\w+ \w+ Make it whole$`, r.Git(r.Repo, "log", "-1", "--format=%p %s", "next"))
	s.AwaitStatus(api.Idle)
	assert.Contains(t, r.MustRun("ls"), outcome)
	assert.Regexp(t, `land.requested +by \S+ merge into next`, r.MustRun("logs", s.ID))
}

func TestLandWaitsThroughAKillOfTheCore(t *testing.T) {
	r := harness.StartBacklog(t)
	r.SetCheck(fmt.Sprintf("until [ -e %s ]; do sleep 0.05; done", r.Path("bot/gate-check")))
	s := r.NewSession("bot", "")
	r.WriteFile(s.Path("a.txt"), "a\n")
	land := r.Spawn(r.Command("land", s.ID, "--json"))
	s.AwaitEvents("land.started", 1)

	r.Kill()
	r.Restart()
	r.OpenGate("check")

	result := land.Wait()
	require.Zero(t, result.Code, result.Stderr)
	assert.Equal(t, r.Git(r.Repo, "rev-parse", "main"), harness.Decode[api.Landing](t, result.Stdout).Commit)
	assert.FileExists(t, r.Repo+"/a.txt")
}

func TestLsAndShowPrintTheConflictForecast(t *testing.T) {
	r := harness.StartBacklog(t)
	one := r.NewSession("bot", "A task.\nRUN echo one > README.md; echo written\nThat is all.")
	two := r.NewSession("bot", "A task.\nRUN echo two > README.md; echo written\nThat is all.")
	one.Await("conflict", func(now api.Session) bool { return len(now.Conflicts) > 0 })

	assert.Regexp(t, `CONFLICTS.*\n`+one.ID+` .* `+two.ID, r.MustRun("ls"))
	assert.Regexp(t, `conflicts +with `+two.ID+` in README.md`, r.MustRun("show", one.ID))
}
