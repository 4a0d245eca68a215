//go:build heavy

package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/internal/pgtest"
)

const nginxPort = ":8443"

// nginxAround is the main nginx config, which includes deploy/nginx.conf.
const nginxAround = `daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    include andon.conf;
}`

// startNginx runs deploy/nginx.conf with other addresses and paths.
func startNginx(t *testing.T, host string, a, b *harness.Andon) (cert string) {
	t.Helper()
	cert, _ = harness.WriteCertificate(a, host)
	a.WriteFile(a.Path("nginx/nginx.conf"), nginxAround)
	a.WriteFile(a.Path("nginx/andon.conf"), strings.NewReplacer(
		"core-1:7420", strings.TrimPrefix(a.URL, "http://"), "core-2:7420", strings.TrimPrefix(b.URL, "http://"),
		"listen 443", "listen "+host+nginxPort, "/etc/nginx/tls", filepath.Dir(cert),
	).Replace(a.ReadFile(harness.SourcePath(t, "deploy/nginx.conf"))))
	nginx := a.Spawn(a.Program("nginx", "-p", a.Path("nginx"), "-c", "nginx.conf", "-e", "stderr"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("nginx:", nginx.Stderr())
		}
	})
	return cert
}

func TestBehindNginxStreamsAreNotBufferedAndWorkersAndClientsFollowTheLeader(t *testing.T) {
	// nginx can't pick a port, so it gets a loopback address of its own.
	host := fmt.Sprintf("127.77.%d.%d", os.Getpid()>>8&255, os.Getpid()&255)
	publicURL := "https://" + host + nginxPort
	a := harness.Start(t, onPostgres(t), harness.WithServeArgs("--no-worker", "--behind-proxy", "--url", publicURL))
	b := a.StartStandby()
	ctx := a.Context()
	cert := startNginx(t, host, a, b)
	outside := a.As(a.Token)
	outside.URL = publicURL
	outside.Client = client.New(publicURL, a.Token)
	outside.Client.Trust(harness.Must(client.Roots(cert))(t))
	awaitLeading(outside)

	for range 4 {
		harness.AssertRefused(t, harness.ErrorOf(outside.Client.Repo(ctx, a.Repo)), http.StatusServiceUnavailable, "worker_unreachable")
	}
	outside.StartWorker("box", "--ca", cert)
	s := outside.Puppet("-echo")
	viewer := s.Watch()
	s.Type("first")
	viewer.AwaitText("first")
	harness.AssertRefused(t, outside.Client.WriteFile(ctx, s.ID, "large", make([]byte, api.MaxBody+1)), http.StatusRequestEntityTooLarge, "too_large")

	// Each event is caused only after the previous one has arrived, so the test would hang if nginx buffered one.
	cursor := s.Snapshot().Cursor
	outside.NewToken("0", api.ViewerRole, "")
	var followed []string
	for event, err := range outside.Client.Subscribe(ctx, api.EventQuery{Cursor: cursor, Types: []string{"token"}}) {
		require.NoError(t, err)
		followed = append(followed, event.Payload.(api.TokenCreated).Name)
		if len(followed) == 4 {
			break
		} else if len(followed) == 2 {
			a.Kill()
		}
		harness.Must(harness.RetryUntilAnswered(ctx, func(ctx context.Context) (api.IssuedToken, error) {
			return outside.Client.CreateToken(ctx, api.NewToken{Name: fmt.Sprint(len(followed)), Role: api.ViewerRole})
		}))(t)
	}
	assert.Equal(t, []string{"0", "1", "2", "3"}, followed)

	a.Restart()
	harness.Must(harness.RetryUntilAnswered(ctx, func(ctx context.Context) (any, error) {
		return nil, outside.Client.Input(ctx, s.ID, api.Input{Keys: "second"})
	}))(t)
	s.AwaitTyped("firstsecond")
	s.Stop()

	b.Kill()
	a.Kill()
	harness.AssertRefused(t, outside.Client.Ready(ctx), http.StatusServiceUnavailable, api.CodeStandby)
}

// The images need a registry, so this test does not start the containers. It runs their commands directly.
func TestComposeReadsTheFileAndItsCommandsRun(t *testing.T) {
	a := harness.Install(t)
	compose := func(env ...string) harness.Result {
		program := strings.TrimSpace(string(harness.Must(exec.Command(harness.SourcePath(t, "scripts/tool"), "--where", "docker-compose").Output())(t)))
		cmd := a.Program(program, "--file", harness.SourcePath(t, "deploy/compose.yaml"), "--env-file", os.DevNull, "--profile", "worker", "config", "--format", "json")
		cmd.Env = append(cmd.Env, env...)
		return a.Spawn(cmd).Wait()
	}
	assert.Contains(t, compose("ANDON_HOST=andon.invalid", "POSTGRES_PASSWORD=made-up").Stderr, "ANDON_OPERATOR_TOKEN")
	result := compose("ANDON_HOST=andon.invalid", "POSTGRES_PASSWORD=made-up", "ANDON_OPERATOR_TOKEN="+rand.Text())
	require.Zero(t, result.Code, result.Stderr)
	services := harness.Decode[struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Ports       []struct{ Target int }
		}
	}](t, result.Stdout).Services

	for name, service := range services {
		assert.Equal(t, name == "nginx", len(service.Ports) > 0, "whether %s has a port outside", name)
		assert.Equal(t, strings.HasPrefix(name, "core"), strings.Contains(a.ReadFile(harness.SourcePath(t, "deploy/nginx.conf")), "server "+name+":7420 "), name)
	}
	core := services["core-1"]
	assert.Equal(t, "postgres://andon:made-up@postgres/andon", core.Environment["ANDON_DATABASE"])
	a.Env = append(a.Env, "ANDON_DATABASE="+pgtest.URL(t), "ANDON_OPERATOR_TOKEN="+core.Environment["ANDON_OPERATOR_TOKEN"])
	a.Restart(slices.Concat(core.Command[1:], []string{"--listen=127.0.0.1:0"})...)
	assert.Equal(t, "https://andon.invalid", harness.Must(a.As(core.Environment["ANDON_OPERATOR_TOKEN"]).Client.Info(a.Context()))(t).URL)
	assert.Contains(t, a.Run(services["worker"].Command...).Stderr, "a worker needs a token")
}
