package access

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

func TestANamedTokenIsShownOnceAndItsNameIsInTheAuditLog(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	token := a.MustRun("token", "create", "ada", "--role", "operator")
	assert.Contains(t, a.Run("token", "create", "ada").Stderr, "named ada already")
	a.Kill()
	a.Restart()

	ada := a.As(token)
	browser := ada.SignInBrowser()
	ada.Session(s.ID).Type("a")
	a.As(browser).Session(s.ID).Type("b")
	list := a.MustRun("token")
	ada.MustRun("token", "revoke", "ada")

	assert.Regexp(t, `ada +operator +default .* operator`, list)
	assert.NotContains(t, a.MustRun("token"), " ada ")
	var audit []string
	for _, event := range harness.AllEvents(t, a, "token", "input") {
		audit = append(audit, event.Type+" by "+event.Actor)
	}
	assert.Equal(t, []string{"token.created by operator", "input.sent by operator:ada", "input.sent by browser:ada", "token.revoked by operator:ada"}, audit)
	for _, secret := range []string{token, browser} {
		assert.Empty(t, filesContaining(t, a, secret))
		assert.NotContains(t, list+visibleText(t, a, s), secret)
	}
	assert.Equal(t, []string{api.CoreFileName}, filesContaining(t, a, a.Token))
}

func TestARepeatedRequestForATokenGetsTheSameOne(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	ctx := client.WithNonce(a.Context(), "once")
	request := api.NewToken{Role: api.ViewerRole}
	first := harness.Must(a.Client.CreateToken(ctx, request))(t)
	a.Kill()
	a.Restart()

	assert.Equal(t, first, harness.Must(a.Client.CreateToken(ctx, request))(t))
	assert.Empty(t, filesContaining(t, a, first.Token))
	assert.Equal(t, api.ViewerRole, harness.Must(a.As(first.Token).Client.Info(ctx))(t).Role)

	other := a.As(a.NewToken("other", api.OperatorRole, "").Token)
	assert.NotEqual(t, first.ID, harness.Must(other.Client.CreateToken(ctx, request))(t).ID, "each caller has its own idempotency keys")
}

func TestRevokingATokenEndsItsStreamsItsBrowsersAndItsCodes(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	issued := a.NewToken("vic", api.ViewerRole, "")
	spared := a.As(a.NewToken("kim", api.ViewerRole, "").Token)
	viewer := a.As(issued.Token)
	browser := a.As(viewer.SignInBrowser())
	second := a.As(browser.SignInBrowser())
	code := harness.Must(viewer.Client.NewSignInCode(a.Context()))(t)
	assert.Equal(t, api.ViewerRole, harness.Must(second.Client.Info(a.Context()))(t).Role)
	var streams []*http.Response
	for _, who := range []*harness.Andon{viewer, browser, second} {
		for _, path := range []string{"/events?terminal=" + s.ID, "/sessions/" + s.ID + "/stream"} {
			stream := who.Open(harness.StreamRequest(who, path))
			require.Equal(t, http.StatusOK, stream.StatusCode)
			streams = append(streams, stream)
		}
	}

	harness.Must(a.Client.RevokeToken(a.Context(), issued.ID))(t)
	a.Create(api.NewSession{Title: "afterwards", Command: []string{"true"}})

	for _, stream := range streams {
		assert.NotContains(t, string(harness.Must(io.ReadAll(stream.Body))(t)), "afterwards")
	}
	for range 2 {
		harness.AssertSignedOut(t, a, viewer.Token, browser.Token, second.Token)
		harness.AssertRefused(t, harness.ErrorOf(a.Client.SignIn(a.Context(), code)), http.StatusUnauthorized, "bad_code")
		assert.Len(t, harness.Must(spared.Client.Sessions(a.Context()))(t), 2)
		a.Restart()
	}
}

func TestOnlyTheAdministratorManagesAnotherTenantsTokens(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	ctx := a.Context()
	shop := a.As(a.NewToken("ada", api.OperatorRole, "shop").Token)
	namesake := a.NewToken("ada", api.OperatorRole, "")

	assert.Equal(t, "shop", shop.NewToken("vic", api.ViewerRole, "").Tenant)
	for _, tenant := range []string{api.DefaultTenant, "new"} {
		harness.AssertRefused(t, harness.ErrorOf(shop.Client.CreateToken(ctx, api.NewToken{Role: api.ViewerRole, Tenant: tenant})), http.StatusForbidden, "forbidden")
	}
	harness.AssertRefused(t, harness.ErrorOf(shop.Client.RevokeToken(ctx, namesake.ID)), http.StatusNotFound, "unknown_token")
	assert.Len(t, harness.Must(shop.Client.Tokens(ctx))(t), 2)
	assert.Len(t, harness.Must(a.Client.Tokens(ctx))(t), 4)
	assert.Contains(t, a.Run("token", "revoke", "ada").Stderr, "give its id")
	a.MustRun("token", "revoke", "vic")

	for _, bad := range []string{`{}`, `{"role": "agent"}`, `{"role": "viewer", "tenant": "Shop"}`, `{"role": "viewer", "tenant": "a/b"}`, `{"role": "viewer", "name": "a b"}`} {
		assert.Equal(t, http.StatusUnprocessableEntity, a.Do(a.Request("POST", "/tokens", bad)).Status, bad)
	}
}

func TestReplacingTheOperatorTokenRevokesOnlyItAndItsBrowsers(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	own := harness.Must(a.Client.Tokens(a.Context()))(t)[0]
	harness.AssertRefused(t, harness.ErrorOf(a.Client.RevokeToken(a.Context(), own.ID)), http.StatusConflict, "operator_token")
	old := a.Token
	browser := a.SignInBrowser()
	named := a.NewToken("ada", api.OperatorRole, "")

	a.Interrupt()
	require.NoError(t, os.Remove(a.Data+"/"+api.CoreFileName))
	a.Restart()

	harness.AssertSignedOut(t, a, old, browser)
	assert.Len(t, harness.Must(a.As(named.Token).Client.Tokens(a.Context()))(t), 2)
}

func TestAnOperatorTokenFromTheEnvironmentReplacesTheOldOneAndReachesNoSession(t *testing.T) {
	given := strings.Repeat("given", 8)
	a := harness.Start(t)
	old := a.Token
	a.Env = append(a.Env, "ANDON_OPERATOR_TOKEN=short")
	assert.Contains(t, a.Run("serve").Stderr, "too short")

	a.Env = append(a.Env, "ANDON_OPERATOR_TOKEN="+given)
	a.Restart()

	assert.Equal(t, given, a.Token)
	harness.AssertSignedOut(t, a, old)
	assert.NotContains(t, harness.RunSession(t, a, harness.Script("env")).Output(), given)
	assert.NotContains(t, a.Core().Stdout(), "#code=")
}
