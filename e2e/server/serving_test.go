package server

import (
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

func TestOffLoopbackTheCoreNeedsTLSOrTheBehindProxyFlag(t *testing.T) {
	a := harness.Install(t)
	for flags, want := range map[string]string{
		"--listen 0.0.0.0:0":                              "pass --tls-cert and --tls-key, or --behind-proxy",
		"--listen :0 --url https://andon.invalid":         "without TLS",
		"--behind-proxy":                                  "--url",
		"--behind-proxy --url http://andon.invalid":       "use https",
		"--behind-proxy --url https://andon.invalid/path": "no path",
		"--tls-cert missing":                              "tls-key",
		"--tls-cert README.md --tls-key README.md":        "PEM",
		"--database mysql://ada:made-up@127.0.0.1/andon":  "not a PostgreSQL URL",
		"--log-format xml":                                "text or json",
	} {
		result := a.Run(append([]string{"serve"}, strings.Fields(flags)...)...)
		assert.NotZero(t, result.Code, flags)
		assert.Contains(t, result.Stderr, want, flags)
		assert.NotContains(t, result.Stderr, "made-up")
	}
}

func TestBehindAProxyLinksAndNoticesHaveThePublicAddress(t *testing.T) {
	const publicURL = "https://andon.invalid"
	a := harness.Start(t, harness.WithConfig(harness.SaveNotices), harness.WithServeArgs("--behind-proxy", "--url", publicURL))
	s, _ := harness.StartAsking(a, "Here?")

	notices, _ := harness.AwaitNotices(t, a, "Here?")
	assert.Equal(t, publicURL+"/sessions?session="+s.ID, notices[0].URL)
	assert.Contains(t, a.MustRun("--no-open"), publicURL+"/sessions?repo=")
	for host, status := range map[string]int{"andon.invalid": http.StatusOK, "other.invalid": http.StatusForbidden} {
		request := a.Request("GET", "/sessions", "")
		request.Host = host
		request.Header.Set("Origin", publicURL)
		assert.Equal(t, status, a.Do(request).Status, host)
	}
}

func TestWithTLSRemoteClientsVerifyTheCertificateAndLocalOnesNeedNoCA(t *testing.T) {
	a := harness.Install(t)
	cert, key := harness.WriteCertificate(a, "127.0.0.1")
	serve := func() (publicURL string) {
		core := a.Spawn(a.Command("serve", "--tls-cert", cert, "--tls-key", key, "--json"))
		core.AwaitOutput("}\n")
		return harness.Decode[struct{ URL string }](t, core.Stdout()).URL
	}
	publicURL := serve()
	a.Connect()
	require.Regexp(t, "^https://", publicURL)
	s := harness.StartSession(a, harness.Script(`read -r _; andon ls; echo "ls gave $?."; cat`))

	outside := a.As(a.Token)
	outside.Env = append(outside.Env, "ANDON_URL="+publicURL)
	assert.Contains(t, outside.Run("ls").Stderr, "ANDON_CA")
	outside.Env = append(outside.Env, "ANDON_CA="+cert)
	assert.Contains(t, outside.MustRun("ls"), s.ID)
	assert.Error(t, client.New(strings.Replace(publicURL, "https", "http", 1), "").Health(a.Context()))

	harness.WriteCertificate(a, "127.0.0.1")
	assert.Contains(t, outside.MustRun("logs", s.ID), "session.created", "a renewed certificate is served without a restart")

	a.MustRun("shutdown")
	serve()
	s.Type("\r")
	s.AwaitOutput("ls gave 0.")
}

func TestMetricsAndLogsRecordActivityAndContainNoSecret(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--log-format", "json", "--log-level", "debug"))
	s, _ := harness.StartAsking(a, "Counted?")
	s.AwaitStatus(api.Prompting)
	shop := a.As(a.NewToken("ada", api.OperatorRole, "shop").Token)
	shop.Create(api.NewSession{Repo: a.Repo, Env: map[string]string{"KEY": "made-up"}})
	shop.Do(shop.Request("GET", "/events?q=made-up", ""))
	shop.Do(shop.Request("GET", "/made-up", ""))
	browser := shop.SignInBrowser()

	metrics := a.Do(a.Request("GET", "/metrics", "")).Body
	for _, line := range []string{
		`andon_leading 1`, `andon_open_escalations 1`, `andon_workers{online="true"} 1`,
		`andon_sessions{status="prompting",tenant="default"} 1`, `andon_sessions{status="queued",tenant="shop"} 1`,
		`andon_http_requests_total{route="POST /sessions",status="201"} 2`,
	} {
		assert.Contains(t, metrics, "\n"+line+"\n")
	}
	assert.Regexp(t, `\nandon_events_total [1-9]`, metrics)

	a.Interrupt()
	type entry struct{ Msg, Route, Actor, Tenant string }
	var log []entry
	for line := range strings.Lines(a.Core().Stderr()) {
		log = append(log, harness.Decode[entry](t, line))
	}
	assert.Contains(t, log, entry{"request", "POST /sessions", "operator:ada", "shop"})
	assert.NotRegexp(t, strings.Join([]string{"made-up", a.Token, shop.Token, browser}, "|"), a.Core().Stderr()+metrics)
}

func TestAShutdownFinishesTheChangesUnderWayAndRefusesNewOnes(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	stream := a.Open(harness.StreamRequest(a, "/events"))
	body, rest := io.Pipe()
	begun := make(chan struct{})
	request := a.Request("POST", "/sessions", "{}")
	request = request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(begun) }}))
	request.Body = body
	request.GetBody = nil
	request.Header.Set("Expect", "100-continue")
	go func() {
		defer rest.Close()
		<-begun
		assert.NoError(t, syscall.Kill(a.Core().PID(), syscall.SIGTERM))
		refusal := error(nil)
		for refusal == nil {
			refusal = a.Client.Ready(request.Context())
		}
		assert.True(t, api.HasCode(refusal, api.CodeShuttingDown), refusal)
		_, _ = io.WriteString(rest, "{}") // The response shows whether this arrived.
	}()

	assert.Equal(t, http.StatusCreated, a.Do(request).Status)
	harness.Must(io.ReadAll(stream.Body))(t)
	assert.Zero(t, a.Core().Wait().Code)
	a.Restart()
	assert.Len(t, harness.Must(a.Client.Sessions(a.Context()))(t), 1)
}
