package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness/rig"
)

// engine is a test installation of Docker or Kubernetes, with the commands of its own CLI that serve as the peer.
type engine struct {
	rig.Rig
	client string
	run    func(name string, program ...string) []string // on a terminal, attached
	remove func(name string) []string
}

func measureDocker(ctx context.Context, ws *workspace, o options) ([]row, error) {
	return measureEngine(ctx, ws, o, "docker", engine{
		client: "docker",
		run: func(name string, program ...string) []string {
			return append([]string{"run", "-it", "--name", name, rig.NonRoot}, program...)
		},
		remove: func(name string) []string { return []string{"rm", "--force", name} },
	})
}

func measureKubernetes(ctx context.Context, ws *workspace, o options) ([]row, error) {
	return measureEngine(ctx, ws, o, "kubernetes", engine{
		client: "kubectl",
		run: func(name string, program ...string) []string {
			return append([]string{"run", "-it", "--quiet", "--restart=Never", "--image", rig.NonRoot, name, "--"}, program...)
		},
		remove: func(name string) []string { return []string{"delete", "pod", "--now", name} },
	})
}

func measureEngine(ctx context.Context, ws *workspace, o options, runtime string, e engine) (_ []row, err error) {
	e.Rig, err = startRig(ws, runtime)
	if err != nil {
		return nil, err
	}
	configure := func(more ...string) error {
		return os.WriteFile(ws.path("config.toml"), []byte(e.Config(rig.NonRoot, more...)), 0o600)
	}
	binary, err := filepath.Abs(o.andon)
	err = errors.Join(err, configure())
	if err != nil {
		return nil, err
	}
	ws.env = append(ws.env, "ANDON_CONFIG="+ws.path("config.toml"))
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	repo, err := ws.repo("repo")
	if err != nil {
		return nil, err
	}
	session := api.NewSession{Repo: repo, Runtime: runtime}

	var rows []row
	made := 0
	compareStarts := func(name string) error {
		ours, theirs, err := interleave(max(o.creates/3, 1), // each takes seconds
			func() (time.Duration, error) { return startThroughAndon(ctx, a, session) },
			func() (time.Duration, error) {
				made++
				return e.startBare(ctx, ws, fmt.Sprint("peer", made))
			})
		if err == nil {
			rows = append(rows, compareTimes(name, 50, ours, theirs).atMost(1.5))
		}
		return err
	}
	if err := compareStarts("Start, against " + e.client + " run, p50"); err != nil {
		return nil, err
	}
	if setting := e.Preinstall(binary); setting != "" {
		if err := errors.Join(configure(setting), compareStarts("  if the image has this andon")); err != nil {
			return rows, err
		}
	}
	ours, theirs, err := e.echoes(ctx, ws, a, session, o.keys)
	if err != nil {
		return rows, err
	}
	return append(rows,
		compareTimes("Key to echo, against "+e.client+" attach, p50", 50, ours, theirs).atMost(2),
		compareTimes("  p99", 99, ours, theirs).row), nil
}

// startRig starts an engine unless it is running, and then stops it after this measure, because an idle cluster
// would disturb the others.
func startRig(ws *workspace, runtime string) (rig.Rig, error) {
	script := func(verb string) error {
		if output, err := exec.Command("scripts/rigs/"+runtime, verb).CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, bytes.TrimSpace(output))
		}
		return nil
	}
	if script("status") != nil {
		if err := script("up"); err != nil {
			return rig.Rig{}, err
		}
		ws.onClose(func() error { return script("down") })
	}
	return rig.Find(runtime)
}

// readyProgram prints READY repeatedly, because kubectl may attach too late to see the first one.
var readyProgram = []string{shell, "-c", "while :; do echo READY; sleep 0.02; done"}

func startThroughAndon(ctx context.Context, a *andon, session api.NewSession) (time.Duration, error) {
	time.Sleep(settleTime)
	start := time.Now()
	session.Command = readyProgram
	s, err := a.CreateSession(ctx, session)
	if err != nil {
		return 0, err
	}
	v := a.watch(ctx, s.ID)
	defer v.close()
	if err := await("READY", v.read); err != nil {
		return 0, err
	}
	took := time.Since(start)
	_, err = a.Stop(ctx, s.ID)
	return took, err
}

func (e engine) startBare(ctx context.Context, ws *workspace, name string) (time.Duration, error) {
	time.Sleep(settleTime)
	start := time.Now()
	p, err := e.startPeer(ctx, ws, name, readyProgram)
	if err != nil {
		return 0, err
	}
	err = await("READY", p.read)
	return time.Since(start), errors.Join(err, p.close())
}

func (e engine) echoes(ctx context.Context, ws *workspace, a *andon, session api.NewSession, keys int) (ours, theirs samples, _ error) {
	// The program waits for a key before it prints READY, so that kubectl can't attach too late to see it.
	session.Command = []string{shell, "-c", "read line; stty raw -echo; printf READY; exec cat"}
	p, err := e.startPeer(ctx, ws, "echo", session.Command)
	if err != nil {
		return nil, nil, err
	}
	ws.onClose(p.close)
	if err := p.send("\r"); err != nil {
		return nil, nil, err
	}
	throughPeer, err := echoTrial(p.send, p.read)
	if err != nil {
		return nil, nil, err
	}

	session.Command = echoProgram
	s, err := a.CreateSession(ctx, session)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	v := a.watch(ctx, s.ID)
	ws.onClose(func() error {
		v.close()
		return nil
	})
	throughAndon, err := echoTrial(func(key string) error {
		err := a.Input(ctx, s.ID, api.Input{Keys: key})
		if err != nil {
			cancel() // No echo will come.
		}
		return err
	}, v.read)
	if err != nil {
		return nil, nil, err
	}
	return interleave(keys, throughAndon, throughPeer)
}

// peer is the engine's own command inside tmux, driven by a control client.
type peer struct {
	commands io.Writer
	lines    *bufio.Reader
	close    func() error
}

func (e engine) startPeer(ctx context.Context, ws *workspace, server string, program []string) (*peer, error) {
	name := fmt.Sprintf("bench-%d-%s", os.Getpid(), server)
	create := newSession(append([]string{"--"}, e.Argv(e.run(name, program...)...)...)...)
	tmux := ws.command("tmux", ws.tmux(server, slices.Insert(create, 0, "-C")...)...)
	commands, err := tmux.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := tmux.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := tmux.Start(); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { stdout.Close() })
	return &peer{commands, bufio.NewReader(stdout), func() error {
		stop()
		err := ws.run("tmux", ws.tmux(server, "kill-server")...)
		_ = tmux.Process.Kill() // After an interrupt nothing reads its output, so it would never exit.
		_ = tmux.Wait()         // Its server was killed.
		remove := e.Argv(e.remove(name)...)
		return errors.Join(err, ws.run(remove[0], remove[1:]...))
	}}, nil
}

func (p *peer) send(keys string) error {
	_, err := fmt.Fprintf(p.commands, "send-keys -H % x\n", keys)
	return err
}

// read returns the pane's next output. It returns nil for any other line from the control client.
func (p *peer) read() ([]byte, error) {
	line, err := p.lines.ReadBytes('\n')
	if output, ok := bytes.CutPrefix(line, []byte("%output %0 ")); ok {
		return output, err
	}
	return nil, err
}
