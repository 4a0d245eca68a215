package landing

import (
	"cmp"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func clashWith(other *harness.Session, paths ...string) api.Clash {
	return api.Clash{SessionID: other.ID, Paths: paths}
}

func clashWithBase(paths ...string) api.Clash { return api.Clash{Paths: paths} }

// awaitForecast waits until a session has these conflicts. It reads only the core's stored state, so it does not trigger a new forecast.
func awaitForecast(a *harness.Andon, s *harness.Session, want ...api.Clash) {
	slices.SortFunc(want, func(a, b api.Clash) int { return cmp.Compare(a.SessionID, b.SessionID) })
	a.Await("the forecast", func() bool { return reflect.DeepEqual(append([]api.Clash{}, want...), s.Get().Conflicts) })
}

func TestTheForecastUpdatesWithoutARequest(t *testing.T) {
	a := harness.Start(t)
	ended := harness.RunSession(t, a, harness.Script("echo one > README.md"))
	live := a.Shell()

	live.Type("echo two > README.md\r")
	awaitForecast(a, ended, clashWith(live, "README.md"))
	awaitForecast(a, live, clashWith(ended, "README.md"))
	assert.Equal(t, []api.Clash{clashWith(ended, "README.md")}, harness.Must(a.Client.Status(a.Context(), live.ID))(t).Conflicts)

	harness.Must(a.Client.Remove(a.Context(), ended.ID, api.RemoveOptions{Force: true}))(t)
	awaitForecast(a, live)
}

func TestAStatusRequestUpdatesTheForecastWithOutsideEditsAndTheUsersCommits(t *testing.T) {
	a := harness.Start(t)
	watched := harness.RunSession(t, a, harness.Script("true"))
	other := harness.RunSession(t, a, harness.Script("true"))
	a.WriteFile(watched.Path("README.md"), "one\n")
	a.WriteFile(watched.Path("new"), "one\n")
	a.WriteFile(other.Path("new"), "two\n")
	a.WriteFile(a.Repo+"/README.md", "user\n")
	a.Commit(a.Repo, "The user's own")

	want := []api.Clash{clashWithBase("README.md"), clashWith(other, "new")}
	a.Await("the forecast", func() bool {
		return reflect.DeepEqual(want, harness.Must(a.Client.Status(a.Context(), watched.ID))(t).Conflicts)
	})
	awaitForecast(a, other, clashWith(watched, "new"))
}

func TestARestartFindsTheWorkOfEndedSessions(t *testing.T) {
	a := harness.Start(t)
	one := harness.RunSession(t, a, harness.Script("echo one > a"))
	two := harness.RunSession(t, a, harness.Script("echo two > a"))
	awaitForecast(a, one, clashWith(two, "a"))
	first := one.Path("b")
	second := two.Path("b")

	a.Kill()
	a.WriteFile(first, "one\n")
	a.WriteFile(second, "two\n")
	a.Restart()

	awaitForecast(a, one, clashWith(two, "a", "b"))
	assert.Len(t, one.Events("conflicts.changed"), 2, "the forecast never went blank")
}

func TestALandingUpdatesTheForecastsOfOtherSessions(t *testing.T) {
	a := harness.Start(t)
	lands := harness.RunSession(t, a, harness.Script("echo one > README.md"))
	waits := harness.RunSession(t, a, harness.Script("echo two > README.md"))
	awaitForecast(a, waits, clashWith(lands, "README.md"))

	harness.Must(a.Client.Land(a.Context(), lands.ID, api.NewLanding{}))(t)
	awaitForecast(a, waits, clashWithBase("README.md"))
	awaitForecast(a, lands)

	// A session that edits a line again does not conflict with its own landing of that line.
	a.WriteFile(lands.Path("README.md"), "one more\n")
	harness.Must(a.Client.Diff(a.Context(), lands.ID, ""))(t)
	awaitForecast(a, lands, clashWith(waits, "README.md"))
}

func TestTheForecastDoesNotMergeUnchangedSessionsAgain(t *testing.T) {
	a := harness.Install(t)
	trace := a.Path("trace")
	a.Git(a.Repo, "config", "--global", "trace2.normalTarget", trace)
	a.Restart()
	one := harness.RunSession(t, a, harness.Script("echo one > a"))
	two := harness.RunSession(t, a, harness.Script("echo two > a"))
	awaitForecast(a, one, clashWith(two, "a"))
	merges := func() int { return strings.Count(string(harness.Must(os.ReadFile(trace))(t)), "cmd_name merge-tree") }
	before := merges()

	three := harness.RunSession(t, a, harness.Script("echo three > b"))
	four := harness.RunSession(t, a, harness.Script("echo four > b"))
	awaitForecast(a, three, clashWith(four, "b"))

	assert.Equal(t, before+1, merges())
}
