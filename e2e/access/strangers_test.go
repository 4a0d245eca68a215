package access

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

func TestEveryRouteRefusesUntrustedRequestsWithNoSideEffect(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	public := []string{"GET /health", "GET /ready", "GET /openapi.json", "POST /auth/exchange"}
	for _, route := range harness.DocumentedRoutes(t, a) {
		method, path, _ := strings.Cut(strings.ReplaceAll(route, "{id}", s.ID), " ")
		refuses := func(status int, header, value string) {
			for _, prefix := range []string{"", "/api"} {
				request := a.Request(method, prefix+path, `{"keys": "stray"}`)
				request.Header.Set(header, value)
				if header == "Host" {
					request.Host = value
				}
				response := a.Open(request)
				assert.Equal(t, status, response.StatusCode, "%s%s with %s: %s", prefix, route, header, value)
				assert.Empty(t, response.Header.Get("Access-Control-Allow-Origin"))
				response.Body.Close()
			}
		}
		for _, origin := range []string{"http://other.invalid", "null", "http://127.0.0.1:1", a.URL + ".other.invalid"} {
			refuses(http.StatusForbidden, "Origin", origin)
		}
		for _, host := range []string{"other.invalid", "localhost.other.invalid", "127.0.0.1.other.invalid:80"} {
			refuses(http.StatusForbidden, "Host", host)
		}
		// A file may have any content type. That is safe, because a browser sends a CORS preflight before a PUT.
		if method != http.MethodGet && route != "PUT /sessions/{id}/files/{path}" {
			refuses(http.StatusUnsupportedMediaType, "Content-Type", "text/plain")
			refuses(http.StatusUnsupportedMediaType, "Content-Type", "text/plain; application/json")
		}
		if !slices.Contains(public, route) {
			for _, credential := range []string{"", "Bearer", "Bearer wrong", "Bearer " + a.Token[1:], "Basic " + a.Token} {
				refuses(http.StatusUnauthorized, "Authorization", credential)
			}
		}
	}

	for _, event := range harness.AllEvents(t, a)[1:] {
		assert.Equal(t, "worker:local", event.Actor, event.Type)
	}
	s.Type(".")
	s.AwaitTyped(".")
}

func TestOnlyLoopbackAndConfiguredNamesAreAnswered(t *testing.T) {
	a := harness.Start(t, harness.WithConfig(`allowed_hosts = ["Mine.invalid"]`))
	for host, status := range map[string]int{
		"localhost:1": 200, "127.0.0.1": 200, "[::1]:1": 200, "mine.invalid:443": 200, "other.invalid": 403, "sub.mine.invalid": 403,
	} {
		for _, accept := range []string{"text/html", "application/json"} {
			request := a.Request("GET", "/sessions", "")
			request.Host = host
			request.Header.Set("Accept", accept)
			assert.Equal(t, status, a.Do(request).Status, "%s for %s", host, accept)
		}
	}
}

func TestAConfiguredOriginMayCallAndStillNeedsTheToken(t *testing.T) {
	const origin = "https://ui.invalid"
	a := harness.Start(t, harness.WithConfig(`allowed_origins = ["`+origin+`"]`))
	for method, status := range map[string]int{"OPTIONS": http.StatusNoContent, "POST": http.StatusUnauthorized} {
		request := a.Request(method, "/api/sessions", "")
		request.Header.Del("Authorization")
		request.Header.Set("Origin", origin)
		answer := a.Do(request)
		assert.Equal(t, status, answer.Status)
		assert.Equal(t, origin, answer.Header.Get("Access-Control-Allow-Origin"))
	}
}

func TestASignInCodeWorksOnceAndItsTokenUntilRevoked(t *testing.T) {
	a := harness.Start(t)
	code := harness.Must(a.Client.NewSignInCode(a.Context()))(t)
	stranger := client.New(a.URL, "")
	harness.AssertRefused(t, harness.ErrorOf(client.New(a.URL, code).Info(a.Context())), http.StatusUnauthorized, "unauthorized")
	token := harness.Must(stranger.SignIn(a.Context(), code))(t)
	for _, bad := range []string{code, "", a.Token} {
		harness.AssertRefused(t, harness.ErrorOf(stranger.SignIn(a.Context(), bad)), http.StatusUnauthorized, "bad_code")
	}

	a.Kill()
	a.Restart()
	browser := client.New(a.URL, token)

	assert.Equal(t, "browser", harness.Must(browser.Info(a.Context()))(t).Actor)
	assert.Empty(t, filesContaining(t, a, token))
	require.NoError(t, browser.SignOut(a.Context()))
	harness.AssertRefused(t, harness.ErrorOf(browser.Info(a.Context())), http.StatusUnauthorized, "unauthorized")
}

func getPage(a *harness.Andon, path string) harness.Response {
	request := a.Request("GET", path, "")
	request.Header.Del("Authorization")
	request.Header.Set("Accept", "text/html")
	return a.Do(request)
}

func TestWithoutAUIThereIsOnlyTheAPI(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-ui"))
	assert.False(t, harness.Must(a.Client.Info(a.Context()))(t).UI)
	assert.Equal(t, http.StatusNotFound, getPage(a, "/").Status)
	assert.Equal(t, http.StatusUnauthorized, getPage(a, "/sessions").Status)
	harness.RunSession(t, a, harness.Script("true"))
}

func TestACustomUIServesOnlyFilesInsideItsFolder(t *testing.T) {
	a := harness.Install(t)
	for name, text := range map[string]string{"ui/index.html": "my page", "ui/app.js": "my script", "ui/.env": "private", "outside": "private"} {
		a.WriteFile(a.Path(name), text)
	}
	require.NoError(t, os.Symlink(a.Path("outside"), a.Path("ui/link")))
	a.Restart("--ui", a.Path("ui"))

	for _, path := range []string{"/", "/sessions", "/sessions?session=a", "/sessions/a/term"} {
		page := getPage(a, path)
		assert.Equal(t, "my page", page.Body, path)
		assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'self'")
	}
	assert.Equal(t, "my script", getPage(a, "/app.js").Body)
	for _, path := range []string{"/.env", "/link", "/../outside", "/%2e%2e/outside", "/..%2foutside", "/api/../outside"} {
		assert.Equal(t, http.StatusNotFound, getPage(a, path).Status, path)
	}
	assert.Equal(t, http.StatusUnauthorized, getPage(a, "/api/sessions").Status)
	assert.Empty(t, harness.Decode[api.SessionPage](t, a.Do(a.Request("GET", "/sessions", "")).Body).Sessions)
}
