package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/andon/andon/api"
)

const (
	serverStarts = 7
	idleFor      = 15 * time.Second
)

// A daemon says how to start a server, Andon or OpenCode, and which path reports its health.
type daemon struct {
	program string
	args    func(port string) []string
	health  string
}

// run starts the server, which runs until the workspace closes. It returns how long the server took to become
// healthy.
func (d daemon) run(ctx context.Context, ws *workspace) (url string, pid int, took time.Duration, _ error) {
	port, err := freePort()
	if err != nil {
		return "", 0, 0, err
	}
	url = "http://127.0.0.1:" + port
	start := time.Now()
	healthy := func() error {
		// A request that arrives too early may never be answered.
		ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
		defer cancel()
		_, err := request(ctx, http.MethodGet, url+d.health, "", nil)
		return err
	}
	pid, err = ws.start(ctx, healthy, d.program, d.args(port)...)
	return url, pid, time.Since(start), err
}

// startTrial returns a trial that times a start. All trials share one home folder, so only the warm-up is a first
// start.
func (d daemon) startTrial(ctx context.Context, home *workspace) trial {
	return func() (time.Duration, error) {
		ws := &workspace{root: home.root, env: home.env}
		_, _, took, err := d.run(ctx, ws)
		return took, errors.Join(err, ws.close())
	}
}

func andonDaemon(o options, data string) (daemon, error) {
	binary, err := filepath.Abs(o.andon)
	return daemon{binary, func(port string) []string {
		return []string{"serve", "--data", data, "--listen", "127.0.0.1:" + port}
	}, "/ready"}, err
}

// openCodeDaemon installs OpenCode. It turns off the defaults that use the network.
func openCodeDaemon(ctx context.Context, ws *workspace) (daemon, error) {
	bin, err := installAgent(ctx, "opencode")
	ws.env = append(ws.env, "npm_config_offline=true")
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"} {
		ws.env = append(ws.env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	return daemon{filepath.Join(bin, "opencode"), func(port string) []string {
		return []string{"serve", "--hostname", "127.0.0.1", "--port", port}
	}, "/global/health"}, err
}

func measureAgainstOpenCode(ctx context.Context, ws *workspace, o options) ([]row, error) {
	mine, err := andonDaemon(o, ws.path("data"))
	if err != nil {
		return nil, err
	}
	peer, err := openCodeDaemon(ctx, ws)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := interleave(serverStarts, mine.startTrial(ctx, ws), peer.startTrial(ctx, ws))
	if err != nil {
		return nil, err
	}
	rows := []row{compareTimes("Start to healthy, p50", 50, ours, theirs).atMostOneIn(20)}

	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return rows, err
	}
	url, pid, _, err := peer.run(ctx, ws)
	if err != nil {
		return rows, err
	}
	time.Sleep(idleFor)
	ourMemory, ourErr := pss(a.pid)
	theirMemory, err := pss(pid)
	err = errors.Join(ourErr, err)
	if err != nil {
		return rows, err
	}
	rows = append(rows, compare("Idle memory, PSS", "%.1f MiB", float64(ourMemory)/1024, float64(theirMemory)/1024).atMostOneIn(6))

	repo, err := ws.repo("repo")
	if err != nil {
		return rows, err
	}
	ours, theirs, err = interleave(5*o.creates, a.createTrial(ctx, repo), func() (time.Duration, error) {
		_, took, err := timeCreate(ctx, url+"/session?directory="+repo, "", struct{}{})
		return took, err
	})
	if err != nil {
		return rows, err
	}
	return append(rows,
		compareTimes("Create a session, acknowledged, p50", 50, ours, theirs).atMostOneIn(3),
		compareTimes("  p90", 90, ours, theirs).row), nil
}

// createTrial returns a trial that times the reply to a create. Waiting for the session to start, and stopping it,
// are not timed.
func (a *andon) createTrial(ctx context.Context, repo string) trial {
	core, _ := a.Core() // A client of a fixed URL always has one.
	return func() (time.Duration, error) {
		id, took, err := timeCreate(ctx, core.URL+"/sessions", core.Token, api.NewSession{Repo: repo})
		if err != nil {
			return 0, err
		}
		v := a.watch(ctx, id)
		defer v.close()
		if _, err := v.read(); err != nil {
			return 0, err
		}
		_, err = a.Stop(ctx, id)
		return took, err
	}
}

func timeCreate(ctx context.Context, url, token string, spec any) (id string, _ time.Duration, _ error) {
	body, err := json.Marshal(spec)
	if err != nil {
		return "", 0, err
	}
	time.Sleep(settleTime)
	start := time.Now()
	answer, err := request(ctx, http.MethodPost, url, token, body)
	took := time.Since(start)
	var session struct{ ID string }
	if err == nil && (json.Unmarshal(answer, &session) != nil || session.ID == "") {
		err = fmt.Errorf("the answer names no session: %.200s", answer)
	}
	return session.ID, took, err
}

// request makes one HTTP request. Both sides use it, so that the client costs them the same.
func request(ctx context.Context, method, url, token string, body []byte) ([]byte, error) {
	r, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.200s", method, url, response.Status, answer)
	}
	return answer, err
}
