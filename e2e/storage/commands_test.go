package storage

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
	"github.com/andon/andon/internal/pgtest"
)

func printsSecret() api.NewSession {
	request := harness.InPlace(harness.Script(`echo "run with $SECRET" >> "$HOME/runs"`))
	request.Env = map[string]string{"SECRET": "made-up-value"}
	return request
}

// assertEnvKept resumes a session that was made by printsSecret, and checks that it still gets its variable.
// The tests delete the variable's file first, so only the store can have kept it.
func assertEnvKept(t *testing.T, a *harness.Andon, id string) {
	t.Helper()
	s := a.Session(id)
	a.MustRun("resume", id)
	s.AwaitEvents("session.ended", 2)
	assert.Equal(t, "run with made-up-value\nrun with made-up-value\n", a.ReadFile(filepath.Join(a.Home, "runs")))
	assert.NotContains(t, string(harness.Must(json.Marshal(s.Events()))(t)), "made-up-value")
}

func TestASearchPrintsLinksToTheMoments(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{Title: "Checkout", Prompt: "repair the \x1b[31mflaky checkout test"})
	seq := s.Events("message.created")[0].Seq

	printed := a.MustRun("search", "TEST", "repair")
	assert.Contains(t, printed, a.URL+"/sessions?session="+s.ID+"&at="+strconv.FormatInt(seq, 10))
	assert.NotContains(t, printed, "\x1b")
	assert.Len(t, harness.Decode[[]api.Hit](t, a.MustRun("search", "checkout", "--json")), 2)
	assert.Contains(t, a.Run("search", "checkout", "-n", "1").Stderr, "older hits")
	assert.Empty(t, a.MustRun("search", `"*(`))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.Search(a.Context(), api.SearchQuery{Text: "x", Cursor: "nonsense"})), http.StatusBadRequest, "bad_cursor")
}

func TestAMoveToPostgreSQLKeepsSessionsCursorsTokensAndEnv(t *testing.T) {
	a := harness.Start(t)
	url := pgtest.URL(t)
	live := a.Puppet()
	ended := harness.RunSession(t, a, printsSecret())
	cursor := live.Snapshot().Cursor
	token := a.NewToken("ci", api.OperatorRole, "")
	assert.Contains(t, a.Run("move", "--database", url).Stderr, "already using the data folder")

	a.Interrupt()
	a.MustRun("move", "--database", url)
	require.NoError(t, os.RemoveAll(filepath.Join(a.Data, "env")))
	assert.Contains(t, a.Run("serve", "--listen", "127.0.0.1:0").Stderr, "was moved to postgres://")
	a.Restart("--database", url)

	harness.Must(a.As(token.Token).Client.SendMessage(a.Context(), live.ID, "after"))(t)
	live.AwaitTyped("after\r")
	assert.Len(t, harness.Must(a.Client.ReadEvents(a.Context(), api.EventQuery{Cursor: cursor, Types: []string{"message.created"}}))(t).Events, 1)
	assertEnvKept(t, a, ended.ID)
}

func TestABackupOfARunningCoreRestoresOntoTheSameWorker(t *testing.T) {
	for name, flags := range map[string]func(*testing.T) []string{
		"sqlite": func(*testing.T) []string { return nil },
		"postgres": func(t *testing.T) []string {
			t.Helper()
			return []string{"--database", pgtest.URL(t)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.Install(t)
			a.Restart(flags(t)...)
			live := a.Puppet()
			ended := harness.RunSession(t, a, printsSecret())
			backup := a.Path("backup")
			a.MustRun("backup", backup)
			assert.Equal(t, os.FileMode(0o600), harness.Must(os.Stat(backup))(t).Mode())
			assert.Contains(t, a.Run("backup", backup).Stderr, "exists")
			harness.Must(a.Client.SendMessage(a.Context(), live.ID, "since"))(t)
			live.AwaitEvents("message.settled", 1)
			cursor := live.Snapshot().Cursor

			a.Interrupt()
			require.NoError(t, os.RemoveAll(storefile.Path(a)))
			require.NoError(t, os.RemoveAll(filepath.Join(a.Data, "env")))
			target := flags(t)
			a.MustRun(append([]string{"restore", backup}, target...)...)
			assert.Contains(t, a.Run(append([]string{"restore", backup}, target...)...).Stderr, "not empty")
			a.Restart(target...)

			harness.AssertRefused(t, harness.ErrorOf(a.Client.ReadEvents(a.Context(), api.EventQuery{Cursor: cursor})), http.StatusGone, "cursor_gone")
			harness.Must(a.Client.SendMessage(a.Context(), live.ID, "after"))(t)
			live.AwaitTyped("since\rafter\r")
			live.AwaitEvents("message.settled", 1)
			assert.Equal(t, []string{"after"}, live.MessageTexts())
			assertEnvKept(t, a, ended.ID)
		})
	}
}

func TestABackupWithNoNameStaysOutOfACheckout(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))

	for from, to := range map[string]string{a.Repo: filepath.Join(a.Data, "backups"), a.Home: a.Home} {
		cmd := a.Command("backup")
		cmd.Dir = from
		cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(from))
		result := a.Spawn(cmd).Wait()
		require.Zero(t, result.Code, result.Stderr)
		assert.Len(t, harness.Must(filepath.Glob(filepath.Join(to, "andon-*.backup")))(t), 1, to)
	}
	assert.Empty(t, a.Git(a.Repo, "status", "--porcelain"))
}

func TestPruneDeletesOnlyOldHistoryAndNoWork(t *testing.T) {
	a := harness.Start(t)
	committed := harness.RunSession(t, a, harness.Script(`echo work > new && git add new && git commit -qm work`))
	dirty := harness.RunSession(t, a, harness.Script(`echo work > unsaved`))
	live := a.Puppet()
	branch := committed.Get().Worktree.Branch
	recording := filepath.Join(a.Data, "sessions", committed.ID)
	prune := func(flags ...string) []api.Pruned {
		return harness.Decode[[]api.Pruned](t, a.MustRun(append([]string{"prune", "--json"}, flags...)...))
	}

	assert.Equal(t, 2, a.Run("prune").Code)
	assert.Empty(t, prune("--older-than", "1d"))
	assert.Len(t, prune("--older-than", "0s", "--dry-run"), 2)
	require.DirExists(t, recording)

	pruned := prune("--older-than", "0s")
	require.Len(t, pruned, 2)
	assert.Equal(t, branch, pruned[0].KeptBranch)
	assert.Equal(t, "work", a.Git(a.Repo, "log", "-1", "--format=%s", branch)[:4])
	assert.NoDirExists(t, recording)
	assert.Len(t, committed.Events(), 1)
	require.NotNil(t, pruned[1].Kept)
	assert.Equal(t, api.CodeUnsavedWork, pruned[1].Kept.Code)
	assert.FileExists(t, dirty.Path("unsaved"))
	assert.NotEmpty(t, dirty.Events("session.created"))
	assert.NotEqual(t, api.Ended, live.Get().Status)
}
