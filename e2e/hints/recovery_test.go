package hints

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestHintsAboutRepositoriesWork(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker)
	const (
		resumeNewest = `S=$(andon ls -q | tail -1); andon resume $S; andon exec $S cat README.md`
		// Checkpoint 1 is made at the start.
		moreCheckpoints = `S=$(andon new -- cat); for n in 1 2; do andon exec $S "echo $n >work"; andon checkpoint $S >&2; done; echo $S`
		loseTheFirst    = `C=$(andon checkpoints $S --json | grep -o '"commit": *"[0-9a-f]*' | head -1 | cut -d'"' -f4); ` +
			`git for-each-ref --points-at $C --format 'delete %(refname)' | git update-ref --stdin; rm -f .git/objects/${C:0:2}/${C:2}; `
	)
	followHints(t, a, []hintCase{
		{"", `andon new --repo ../rpeo -- cat`, "check the path", `andon exec $(andon new --repo ../repo -- cat) cat README.md`, `hello`},
		{
			`andon new --no-worktree --repo ../home -- cat`, `andon diff $S`, "start a session in a repository",
			`S=$(andon new --no-worktree --repo ../repo -- cat); echo more >>README.md; andon diff $S; git checkout README.md`, `\+more`,
		},
		{
			`git clone --bare . ../bare.git; git -C ../bare.git worktree add $'../two\nlines' main`,
			`andon new --repo ../two?lines -- cat`, "a path with no line break in it",
			`git -C ../bare.git worktree move ../two?lines ../one-line; andon exec $(andon new --repo ../one-line -- cat) cat README.md`, `hello`,
		},
		{
			moreCheckpoints, loseTheFirst + `andon rewind $S 1`, "was deleted; choose another",
			`andon rewind $S 2; andon exec $S cat work`, `\n1$`,
		},
		{
			`echo '* filter=broken' >.git/info/attributes; git config filter.broken.required true; git config filter.broken.clean cat`,
			`andon new -- cat`, "fix what git reports, then try again",
			`grep 'filter broken failed' <<<"$MESSAGE"; git config filter.broken.smudge cat; ` + resumeNewest, `hello$`,
		},
	})
}

func TestARewindThatStoppedPartwayIsFinishedAndUndoneAsItsHintSays(t *testing.T) {
	a := harness.Start(t, withOwnGit(t))
	s := harness.RunSession(t, a, harness.Script("echo first >work"))
	first := harness.Must(a.Client.Checkpoint(a.Context(), s.ID))(t)
	a.WriteFile(a.Path("repo/theirs"), "theirs\n")
	a.Commit(a.Repo, "Theirs")
	a.Git(s.Path("."), "merge", "main")
	a.WriteFile(s.Path("work"), "second\n")
	// A stand-in for a disk that fails after the files have gone back, and before the branch has.
	repair := replaceWithStandIn(t, a, a.Path("bin/git"), `
		case "$*" in *"rewound by Andon"*) : >"$0.failing" ;; esac
		if [ -e "$0.failing" ]; then echo "fatal: Input/output error" >&2; exit 128; fi
		exec "$REAL" "$@"`)
	_, err := a.Client.Rewind(a.Context(), s.ID, first.ID)
	require.ErrorContains(t, err, "fix that and rewind again")
	commit := regexp.MustCompile(`in commit (\w+)`).FindStringSubmatch(err.Error())[1]

	repair()
	a.MustRun("rewind", s.ID, first.ID)

	assert.Equal(t, "first\n", a.ReadFile(s.Path("work")))
	assert.Equal(t, "?? work", a.Git(s.Path("."), "status", "--short"))
	checkpoints := harness.Must(a.Client.Checkpoints(a.Context(), s.ID))(t)
	named := slices.IndexFunc(checkpoints, func(c api.Checkpoint) bool { return strings.HasPrefix(c.Commit, commit) })
	require.GreaterOrEqual(t, named, 0)
	a.MustRun("rewind", s.ID, checkpoints[named].ID)
	assert.Equal(t, "second\n", a.ReadFile(s.Path("work")))
	assert.FileExists(t, s.Path("theirs"))
}

func TestAnEntrantIsRemovedOnceItsCheckHasEnded(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `check = 'touch "$HOME/checking"; until [ -e "$HOME/go" ]; do sleep 0.02; done'`)
	race, entrants := harness.StartRace(t, a, api.NewRace{Entrants: []api.NewSession{harness.Script("echo one >one"), harness.Script("echo two >two")}})
	var checked *harness.Session
	a.Await("a check to begin", func() bool {
		entries := harness.Must(a.Client.Race(a.Context(), race.ID))(t).Entries
		i := slices.IndexFunc(entries, func(entry api.Entry) bool { return entry.State == api.EntryChecking })
		if i >= 0 {
			checked = entrants[i]
		}
		return i >= 0
	})
	checked.AwaitStatus(api.Ended)
	worktree := checked.Path(".")
	harness.AssertFails(t, a.Run("rm", "--force", checked.ID), 1, "check is running on the session's work")

	a.WriteFile(a.Path("home/go"), "")
	a.MustRun("race", "show", race.ID, "--wait")
	a.MustRun("rm", "--force", checked.ID)

	assert.NoDirExists(t, worktree)
}

func TestRaceShowTellsWhetherAPickThatGotAnEmptyAnswerLands(t *testing.T) {
	a := harness.Start(t)
	race, entrants := harness.StartRace(t, a, api.NewRace{Entrants: []api.NewSession{harness.Script("echo one >one"), harness.Script("echo two >two")}})
	harness.AwaitEntries(t, a, race.ID, api.EntryFinished, api.EntryFinished)
	// A stand-in for a faulty proxy. The core's own answer always has the landing.
	core := harness.Must(url.Parse(a.URL))(t)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(core) },
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method != http.MethodPost {
				return nil
			}
			err := r.Body.Close()
			r.Body = io.NopCloser(strings.NewReader("{}"))
			r.Header.Del("Content-Length")
			return err
		},
	})
	defer proxy.Close()
	hint := harness.SpawnLine(a, "andon race pick "+race.ID+" "+entrants[0].ID, "ANDON_URL="+proxy.URL, "ANDON_TOKEN="+a.Token).Wait().Stdout
	require.Contains(t, hint, "did not say that it would land")
	harness.RequireLanded(t, a, entrants[0])

	assert.Regexp(t, entrants[0].ID+" .*landed", harness.MustRunLine(t, a, harness.WithQuoted("{1}", hint)))
}

func TestAnEndedSessionIsResizedOnceItIsResumed(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script("while read line; do stty size; done"))
	s.Stop()
	size := api.Size{Cols: 91, Rows: 27}
	require.ErrorContains(t, a.Client.Resize(a.Context(), s.ID, size), "resume it first")

	resumeUntilRunning(t, a, s)
	require.NoError(t, a.Client.Resize(a.Context(), s.ID, size))

	a.Await("the program to see the size", func() bool {
		s.Type("\r")
		return strings.Contains(s.Output(), "27 91")
	})
}

// andon report refuses an unknown status itself, so only a program that uses the session's socket gets this hint.
func TestEachStatusThatARefusedReportListsIsAccepted(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`echo "$`+api.DeskVariable+`" >socket; exec cat`))
	socket := strings.TrimSpace(harness.AwaitLine(a, s.Path("socket")))
	report := func(status string) *api.Problem {
		conn := harness.Must(new(net.Dialer).DialContext(a.Context(), "unix", socket))(t)
		defer conn.Close()
		require.NoError(t, json.NewEncoder(conn).Encode(api.DeskCall{Report: status}))
		var reply api.DeskReply
		require.NoError(t, json.NewDecoder(conn).Decode(&reply))
		return reply.Problem
	}
	refusal := report("finished")
	require.NotNil(t, refusal)

	for _, status := range regexp.MustCompile(`, | or `).Split(strings.TrimPrefix(refusal.Hint, "use "), -1) {
		assert.Nil(t, report(status), status)
	}

	s.Await("finish", func(now api.Session) bool { return now.Finished })
}

func TestANewSessionTakesOverFromOneWhoseEnvIsGone(t *testing.T) {
	a := harness.Start(t)
	request := harness.Script(`echo "$FLAVOUR" >work`)
	request.Env = map[string]string{"FLAVOUR": "mint"}
	old := harness.RunSession(t, a, request)
	require.NoError(t, os.RemoveAll(a.Path("data/env")))
	harness.AssertFails(t, a.Run("resume", old.ID), 1, "start a new session")

	s := harness.RunSession(t, a, request)

	assert.Equal(t, "mint\n", a.ReadFile(s.Path("work")))
	assert.Equal(t, "mint\n", a.ReadFile(old.Path("work")))
}

func TestAWorkerThatTheCoreForgotRunsSessionsOnceItIsStartedAgain(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	w := a.StartWorker("box")
	w.Pause()
	a.Await("the worker to count as gone", func() bool { return a.Run("workers", "forget", w.Name).Code == 0 })
	w.Resume()
	require.Contains(t, w.Process().Wait().Stderr, "start the worker again")

	w.Restart()

	harness.RunSession(t, a, harness.Script(":"))
}

func TestWorkLandsOnceARepositoryThatMovedDuringItsLandingIsFound(t *testing.T) {
	for name, c := range map[string]struct{ follow, repo string }{
		"repaired": {`cd moved; {1}`, "moved"},
		"put back": {`mv moved repo`, "repo"},
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.Start(t)
			harness.ConfigureRepo(a, `check = 'cd; if mkdir once; then mv ../repo ../moved; fi'`)
			s := harness.RunSession(t, a, harness.Script("echo work >work"))
			user := *a
			user.Repo = a.Path("")
			hint := user.Run("land", s.ID).Stderr
			require.Contains(t, hint, "otherwise put the folder back")

			harness.MustRunLine(t, &user, harness.WithQuoted(c.follow, hint))
			user.MustRun("land", s.ID)

			assert.Equal(t, "work\n", a.ReadFile(a.Path(c.repo+"/work")))
		})
	}
}
