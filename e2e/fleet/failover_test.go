package fleet

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/internal/pgtest"
)

func onPostgres(t *testing.T) harness.Option {
	t.Helper()
	return harness.WithEnv("ANDON_DATABASE=" + pgtest.URL(t))
}

func awaitLeading(a *harness.Andon) {
	a.Await("the core to lead", func() bool { return a.Client.Ready(a.Context()) == nil })
}

func TestAStandbyIsHealthyButRefusesRequestsUntilItLeads(t *testing.T) {
	database := pgtest.URL(t)
	a := harness.Start(t, harness.WithServeArgs("--no-worker", "--database", database))
	b := a.StartStandby()

	assert.NoError(t, b.Client.Health(a.Context()))
	for _, route := range harness.DocumentedRoutes(t, a) {
		if method, path, _ := strings.Cut(route, " "); path != "/health" {
			answer := b.As(a.Token).Do(b.As(a.Token).Request(method, path, ""))
			assert.Equal(t, []any{http.StatusServiceUnavailable, api.CodeStandby}, []any{answer.Status, answer.Problem().Code}, route)
		}
	}
	assert.Contains(t, b.Do(b.Request("GET", "/metrics", "")).Body, "\nandon_leading 0\n")
	scraper := a.NewToken("prometheus", api.MetricsRole, "")
	scrape := func(core *harness.Andon, path string) harness.Response {
		return core.Do(core.As(scraper.Token).Request("GET", path, ""))
	}
	assert.Contains(t, scrape(a, "/metrics").Body, "\nandon_leading 1\n")
	assert.Contains(t, scrape(b, "/metrics").Body, "\nandon_leading 0\n")
	assert.Equal(t, http.StatusForbidden, scrape(a, "/sessions").Status)
	harness.Must(a.Client.RevokeToken(a.Context(), scraper.ID))(t)
	assert.Equal(t, http.StatusServiceUnavailable, scrape(b, "/metrics").Status)
	assert.Contains(t, b.Run("ls").Stderr, "does not lead")
	b.MustRun("shutdown")
	assert.NoError(t, a.Client.Ready(a.Context()))

	b.Restart()
	both := a.As(a.Token)
	both.Env = append(both.Env, "ANDON_URL="+b.URL+","+a.URL)
	both.MustRun("shutdown")
	assert.Zero(t, a.Core().Wait().Code)
	awaitLeading(b)
	password, _ := harness.Must(url.Parse(database))(t).User.Password()
	assert.NotContains(t, a.Core().Stderr()+b.Core().Stderr(), password)
}

func TestTokensCursorsNoticesAndSessionsOutliveAFailover(t *testing.T) {
	a := harness.Start(t, onPostgres(t), harness.WithConfig(harness.SaveNotices))
	b := a.StartStandby()
	ctx := a.Context()
	s, agent := harness.StartWithToken(a, false)
	harness.AwaitNotices(t, a, "May I?")
	revoked := a.NewToken("gone", api.ViewerRole, "")
	harness.Must(a.Client.RevokeToken(ctx, revoked.ID))(t)
	tokens := []string{a.Token, b.Token, agent, a.SignInBrowser(), a.NewToken("vic", api.ViewerRole, "").Token}
	code := harness.Must(a.Client.NewSignInCode(ctx))(t)
	assert.NotContains(t, harness.RunSession(t, a, harness.Script("env")).Output(), "postgres://")
	harness.AwaitNotices(t, a, "Finished")

	either := client.New(a.URL+","+b.URL, a.Token)
	ctx = a.Context()
	var followed []api.Event
	for event, err := range either.Subscribe(ctx, api.EventQuery{}) {
		require.NoError(t, err)
		followed = append(followed, event)
		if len(followed) == 1 {
			a.Kill()
			awaitLeading(b)
			a.Restart()
			b.NewToken("last", api.ViewerRole, "")
		}
		if created, ok := event.Payload.(api.TokenCreated); ok && created.Name == "last" {
			break
		}
	}
	assert.Equal(t, harness.AllEvents(t, b)[:len(followed)], followed)

	for i, token := range append(tokens, harness.Must(b.Client.SignIn(ctx, code))(t)) {
		assert.NoError(t, harness.ErrorOf(b.As(token).Client.Info(ctx)), "token %d", i)
	}
	harness.AssertSignedOut(t, b, revoked.Token)

	// The session's files are in the data folder of the core that is now the standby.
	s = b.Session(s.ID)
	harness.Must(either.Respond(ctx, harness.AwaitWaiting(s, 1)[0].ID, harness.ReplyWith("yes")))(t)
	harness.Must(client.Retry(ctx, func() (any, error) {
		return nil, either.Input(client.WithNonce(ctx, "once"), s.ID, api.Input{Keys: "still here\r"})
	}))(t)
	s.AwaitOutput("still here")
	harness.RunTitledScript(b, "later", "true")
	_, messages := harness.AwaitNotices(t, a, "later: Finished")
	assert.Equal(t, []string{"sh in repo: May I?", "sh in repo: Finished", "later: Finished"}, messages)
	s.Stop()
}

func TestEachTenantsDispatchGoesOnUnderTheNextLeader(t *testing.T) {
	r := harness.Backlog{Andon: harness.Install(t, harness.WithBeads(), onPostgres(t), harness.WithServeArgs("--no-worker"))}
	r.SetCheck("true")
	r.Beads.Add(harness.BotBead("t-first", 1, "gate open; finish first"), harness.BotBead("t-second", 2, "finish second", "t-first"))
	r.Restart()
	b := r.StartStandby()
	token := r.NewToken("ada", api.OperatorRole, "shop").Token
	r.As(token).StartWorker("box", "--core", b.URL)
	r.As(token).MustRun("dispatch", "on", "--agent", "bot", "--land")
	r.Await("the first bead's session", func() bool { return len(harness.AllEvents(t, r.As(token), "message.settled")) > 0 })

	r.Kill()
	r.OpenGate("open")
	awaitLeading(b)

	shop := b.As(token)
	r.Await("both to land", func() bool { return len(harness.AllEvents(t, shop, "land.succeeded")) == 2 })
	created := harness.AllEvents(t, shop, "session.created")
	require.Len(t, created, 2)
	assert.Equal(t, "plugin:dispatch", created[1].Actor)
	assert.Empty(t, harness.AllEvents(t, b, "session", "dispatch"))
}

func TestNothingIsAcknowledgedWhileTheDatabaseIsDownAndWorkContinuesAfterwards(t *testing.T) {
	server := harness.Must(pgtest.Start(pgtest.Options{}))(t)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	a := harness.Start(t, harness.WithServeArgs("--database", harness.Must(server.NewDatabase(t.Context()))(t)))
	s := harness.CreateScript(a, `until [ -e go ]; do sleep 0.05; done; andon ask 'Meanwhile?'`)
	s.AwaitRunning()
	gate := s.Path("go")

	require.NoError(t, server.Crash())
	a.WriteFile(gate, "")
	assert.Equal(t, http.StatusServiceUnavailable, a.Do(a.Request("POST", "/sessions", "{}")).Status)
	a.Await("the core to stand by", func() bool { return api.HasCode(a.Client.Ready(a.Context()), api.CodeStandby) })
	assert.NoError(t, a.Client.Health(a.Context()))
	require.NoError(t, server.Restart())

	awaitLeading(a)
	assert.Equal(t, "Meanwhile?", harness.AwaitWaiting(s, 1)[0].Title)
	assert.Len(t, harness.AllEvents(t, a, "session.created"), 1)
}
