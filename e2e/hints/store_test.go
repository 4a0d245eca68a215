package hints

import (
	"context"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
	"github.com/andon/andon/internal/pgtest"
)

func installWithoutWorker(t *testing.T) *harness.Andon {
	t.Helper()
	return harness.Install(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
}

// connectAsAdmin opens the database administrator's own connection.
func connectAsAdmin(t *testing.T, database string) *pgx.Conn {
	t.Helper()
	conn := harness.Must(pgx.Connect(t.Context(), database))(t)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) }) // The server may be gone already.
	return conn
}

func databaseName(t *testing.T, database string) string {
	t.Helper()
	return strings.TrimPrefix(harness.Must(url.Parse(database))(t).Path, "/")
}

// siblingDatabase returns the name and URL of a database on the same server. It does not create it.
func siblingDatabase(t *testing.T, database, suffix string) (name, address string) {
	t.Helper()
	sibling := harness.Must(url.Parse(database))(t)
	name = databaseName(t, database) + "_" + suffix
	sibling.Path = "/" + name
	return name, sibling.String()
}

func assertServesFrom(t *testing.T, a *harness.Andon, database string) {
	t.Helper()
	a.Restart("--database", database)
	assert.Len(t, a.Create(api.NewSession{}).Events("session.created"), 1)
}

func storedTitles(t *testing.T, a *harness.Andon) []string {
	t.Helper()
	var titles []string
	for _, s := range harness.Must(a.Client.Sessions(a.Context()))(t) {
		titles = append(titles, s.Title)
	}
	return titles
}

func TestADatabaseURLIsAcceptedOnceItIsWrittenAsItsHintSays(t *testing.T) {
	a := installWithoutWorker(t)
	database := pgtest.URL(t)
	parts := harness.Must(url.Parse(database))(t)
	name := databaseName(t, database)
	password, _ := parts.User.Password()

	harness.AssertFails(t, a.Run("serve", "--database", parts.Host), 1, "write it like postgres://andon@db.example.com/andon, or leave it out for SQLite")
	refusal := a.Run("serve", "--database", "postgres://127.0.0.1:"+name).Stderr
	_, form, found := strings.Cut(refusal, "write it as ")
	require.True(t, found, refusal)

	fill := strings.NewReplacer("USER", parts.User.Username(), "PASSWORD", password, "HOST", parts.Hostname(), "PORT", parts.Port(), "DATABASE", name)
	assertServesFrom(t, a, fill.Replace(strings.TrimSpace(form)))
}

func TestADatabasePasswordWorksOnceItIsEscapedAsItsHintSays(t *testing.T) {
	a := installWithoutWorker(t)
	database := pgtest.URL(t)
	const password = "a@b/c?d"
	name := databaseName(t, database)
	harness.Must(connectAsAdmin(t, database).Exec(t.Context(), "CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'; ALTER DATABASE "+name+" OWNER TO "+name))(t)
	withPassword := func(password string) string {
		return "postgres://" + name + ":" + password + "@" + harness.Must(url.Parse(database))(t).Host + "/" + name
	}

	harness.AssertFails(t, a.Run("serve", "--database", withPassword(password)), 1, "in a password, write them as %40, %2F and %3F")

	assertServesFrom(t, a, withPassword(strings.NewReplacer("@", "%40", "/", "%2F", "?", "%3F").Replace(password)))
}

func TestACoreStartsOnceItsDatabaseURLIsCorrectAndTheDatabaseExists(t *testing.T) {
	a := installWithoutWorker(t)
	database := pgtest.URL(t)
	name, missing := siblingDatabase(t, database, "missing")
	const hint = "check the URL; the database must exist"

	mistyped := a.Run("serve", "--database", strings.Replace(missing, "@", "typo@", 1))
	harness.AssertFails(t, mistyped, 1, hint)
	assert.Contains(t, mistyped.Stderr, "password authentication failed")
	absent := a.Run("serve", "--database", missing)
	harness.AssertFails(t, absent, 1, hint)
	assert.Contains(t, absent.Stderr, `"`+name+`" does not exist`)

	harness.Must(connectAsAdmin(t, database).Exec(t.Context(), "CREATE DATABASE "+name+" TEMPLATE template0"))(t)
	assertServesFrom(t, a, missing)
}

func TestTheCommandInTheEncodingHintMakesADatabaseThatWorks(t *testing.T) {
	a := installWithoutWorker(t)
	database := pgtest.URL(t)
	name, latin := siblingDatabase(t, database, "latin")
	admin := connectAsAdmin(t, database)
	harness.Must(admin.Exec(t.Context(), "CREATE DATABASE "+name+" ENCODING 'LATIN1' TEMPLATE template0"))(t)

	refusal := a.Run("serve", "--database", latin)
	harness.AssertFails(t, refusal, 1, "its encoding is LATIN1")

	postgres := strings.TrimSpace(string(harness.Must(exec.Command(harness.SourcePath(t, "scripts/tool"), "--where", "postgres").Output())(t)))
	programs := filepath.Dir(harness.Must(filepath.EvalSymlinks(postgres))(t))
	server := admin.Config()
	name, unicode := siblingDatabase(t, database, "unicode")
	harness.MustRunLine(t, a, `PATH=$PROGRAMS:$PATH; `+strings.Replace(harness.WithQuoted("{1}", refusal.Stderr), "NAME", name, 1), "PROGRAMS="+programs,
		"PGHOST="+server.Host, "PGPORT="+harness.Must(url.Parse(database))(t).Port(), "PGUSER="+server.User, "PGPASSWORD="+server.Password)
	assertServesFrom(t, a, unicode)
}

func TestAnotherProgramsDatabaseIsUntouchedAndOneOfAndonsOwnWorks(t *testing.T) {
	a := installWithoutWorker(t)
	shared := pgtest.URL(t)
	admin := connectAsAdmin(t, shared)
	harness.Must(admin.Exec(t.Context(), "CREATE TABLE orders (id integer)"))(t)

	harness.AssertFails(t, a.Run("serve", "--database", shared), 1, "give Andon a database of its own")

	assertServesFrom(t, a, pgtest.URL(t))
	var tables []string
	require.NoError(t, admin.QueryRow(t.Context(), "SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'").Scan(&tables))
	assert.Equal(t, []string{"orders"}, tables)
}

func TestAStoreMovesOnceEachHintIsFollowed(t *testing.T) {
	a := installWithoutWorker(t)
	database := pgtest.URL(t)
	a.Restart()
	a.Create(api.NewSession{Title: "moved"})
	a.Interrupt()
	const mustBeUp = "the database must be up, with no core running on it"

	harness.AssertFails(t, a.Run("move"), 2, "name the database with --database postgres://")
	harness.AssertFails(t, a.Run("move", "--database", "andon"), 1, "must be a URL that starts with postgres://")
	harness.AssertFails(t, a.Run("move", "--database", database, "--data", a.Path("elsewhere")), 1, "name its data folder with --data")
	other := installWithoutWorker(t)
	other.Restart("--database", database)
	harness.AssertFails(t, a.Run("move", "--database", database, "--data", a.Data), 1, mustBeUp)
	other.MustRun("shutdown")
	a.MustRun("move", "--database", database, "--data", a.Data)

	a.Restart("--database", database)
	assert.Equal(t, []string{"moved"}, storedTitles(t, a))
}

func TestABackupIsRestoredOnceTheDatabaseIsUp(t *testing.T) {
	a := installWithoutWorker(t)
	server := harness.Must(pgtest.Start(pgtest.Options{}))(t)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	database := harness.Must(server.NewDatabase(t.Context()))(t)
	a.Restart()
	a.Create(api.NewSession{Title: "restored"})
	a.MustRun("backup", a.Path("backup"))
	a.Interrupt()
	require.NoError(t, server.Crash())

	harness.AssertFails(t, a.Run("restore", a.Path("backup"), "--database", database), 1, "the database must be up")
	require.NoError(t, server.Restart())
	a.MustRun("restore", a.Path("backup"), "--database", database)

	a.Restart("--database", database)
	assert.Equal(t, []string{"restored"}, storedTitles(t, a))
}

// loseAnswerToCommit starts a core whose database commits the first change that contains text, but whose
// confirmation never reaches the core. The returned function waits for the commit, and then breaks the connection.
func loseAnswerToCommit(t *testing.T, a *harness.Andon, text string) (disconnect func()) {
	t.Helper()
	database := pgtest.URL(t)
	network := pgtest.NewProxy(t, database)
	admin := connectAsAdmin(t, database)
	a.Restart("--database", network.URL)
	network.DropAnswersFrom(text)
	return func() {
		a.Await("the commit", func() bool {
			var committed bool
			require.NoError(t, admin.QueryRow(t.Context(), "SELECT count(*) > 0 FROM events WHERE strpos(events::text, $1) > 0", text).Scan(&committed))
			return committed
		})
		network.Restore()
	}
}

func TestAChangeWithAnUnknownOutcomeIsMadeOnceWhenItIsRepeatedAsItsHintSays(t *testing.T) {
	a := installWithoutWorker(t)
	disconnect := loseAnswerToCommit(t, a, "only-once")
	ctx := client.WithNonce(a.Context(), "same")
	request := api.NewToken{Name: "only-once", Role: api.ViewerRole}
	refusal := make(chan error, 1)
	go func() { refusal <- harness.ErrorOf(a.Client.CreateToken(ctx, request)) }()
	disconnect()
	require.ErrorContains(t, <-refusal, "repeat it with the same "+api.NonceHeader)

	issued := harness.Must(client.Retry(ctx, func() (api.IssuedToken, error) { return a.Client.CreateToken(ctx, request) }))(t)

	a.As(issued.Token).MustRun("ls")
	assert.Len(t, harness.AllEvents(t, a, "token.created"), 1)
}

func TestTheCommandLineSaysHowToFindOutWhetherAChangeWasMade(t *testing.T) {
	a := installWithoutWorker(t)
	disconnect := loseAnswerToCommit(t, a, "only-once")
	command := a.Spawn(a.Command("token", "create", "only-once"))
	disconnect()
	refusal := command.Wait()
	harness.AssertFails(t, refusal, 1, "may have been made")
	assert.NotContains(t, refusal.Stderr, api.NonceHeader, "a command cannot set that header")

	var log harness.Result
	a.Await("the database to be back", func() bool {
		log = harness.SpawnLine(a, harness.WithQuoted("{1}", refusal.Stderr)).Wait()
		return log.Code == 0
	})

	assert.Regexp(t, `token.created .*only-once`, log.Stdout)
}

func TestARequestToACoreThatNoLongerLeadsSucceedsWhenItIsTriedAgain(t *testing.T) {
	a := installWithoutWorker(t)
	database := pgtest.URL(t)
	a.Restart("--database", database)
	s := a.Create(api.NewSession{Title: "kept"})
	admin := connectAsAdmin(t, database)

	// The new term stands in for another core that was the leader for a moment. The core may notice it
	// before this request arrives, so the test may need several attempts.
	var refusal error
	a.Await("a request to find that the lead has changed", func() bool {
		harness.Must(admin.Exec(t.Context(), "UPDATE meta SET value = 'a later one' WHERE key = 'term'"))(t)
		refusal = harness.ErrorOf(a.Client.Snapshot(a.Context(), s.ID))
		return api.HasCode(refusal, "not_leader")
	})
	require.ErrorContains(t, refusal, "try again, here or at another core")

	a.Await("the request to succeed", func() bool { return harness.ErrorOf(a.Client.Snapshot(a.Context(), s.ID)) == nil })
	a.Create(api.NewSession{Title: "later"})
	assert.ElementsMatch(t, []string{"kept", "later"}, storedTitles(t, a))
}

func TestAChangeSucceedsOnceTheProgramThatLocksTheStoreIsClosed(t *testing.T) {
	a := installWithoutWorker(t)
	a.Restart()
	other := storefile.Open(t, a)
	harness.Must(other.Exec("BEGIN IMMEDIATE"))(t)

	refusal := sendLine(a, `POST /api/sessions {"title":"once"}`)
	assert.Equal(t, http.StatusServiceUnavailable, refusal.Status)
	require.Equal(t, "close it, and try again", refusal.Problem().Hint)
	require.NoError(t, other.Close())
	a.Create(api.NewSession{Title: "once"})

	assert.Equal(t, []string{"once"}, storedTitles(t, a))
}
