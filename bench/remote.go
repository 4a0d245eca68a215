package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// floodProgram prints as fast as it is read.
var floodProgram = []string{"yes", "a line of a flood, about as long as those that a build prints"}

// measureRemoteEcho compares the echo through a remote worker with the echo through a built-in worker, each with
// its own core.
func measureRemoteEcho(ctx context.Context, ws *workspace, o options) ([]row, error) {
	var sides [2]struct {
		*andon
		ws   *workspace
		echo trial
	}
	remote, builtIn := &sides[0], &sides[1]
	for i := range sides {
		side := &sides[i]
		var err error
		side.ws, err = newWorkspace(ws.root)
		if err != nil {
			return nil, err
		}
		ws.onClose(side.ws.close)
		side.andon, err = startAndon(ctx, side.ws, o)
		if err == nil && side == remote {
			err = side.moveToRemoteWorker(ctx, side.ws, o)
		}
		if err == nil {
			side.echo, err = side.andon.echo(ctx, side.ws)
		}
		if err != nil {
			return nil, err
		}
	}
	ours, theirs, err := interleave(o.keys, remote.echo, builtIn.echo)
	if err != nil {
		return nil, err
	}
	rows := []row{
		compareTimes("Echo through a remote worker, p50", 50, ours, theirs).atMost(2),
		compareTimes("  p99", 99, ours, theirs).row,
	}
	if err := errors.Join(remote.flood(ctx, remote.ws), builtIn.flood(ctx, builtIn.ws)); err != nil {
		return rows, err
	}
	ours, theirs, err = interleave(max(o.keys/5, 1), remote.echo, builtIn.echo)
	if err != nil {
		return rows, err
	}
	return append(rows, compareTimes("  p50, while another session floods", 50, ours, theirs).row), nil
}

// moveToRemoteWorker drains the built-in worker, and starts another in a process of its own.
func (a *andon) moveToRemoteWorker(ctx context.Context, ws *workspace, o options) error {
	token, err := a.CreateToken(ctx, api.NewToken{Role: api.WorkerRole})
	if err != nil {
		return err
	}
	if _, err := a.Drain(ctx, "local", true); err != nil {
		return err
	}
	core, _ := a.Core() // A client of a fixed URL always has one.
	binary, err := filepath.Abs(o.andon)
	if err != nil {
		return err
	}
	registered := func() error {
		if workers, err := a.Workers(ctx); err != nil || len(workers) == 2 {
			return err
		}
		return errors.New("it has not registered")
	}
	ws.env = append(ws.env, client.TokenVariable+"="+token.Token)
	_, err = ws.start(ctx, registered, binary, "worker", "--data", ws.path("w"), "--core", core.URL)
	ws.onClose(func() error { return a.stopAll(context.WithoutCancel(ctx)) }) // This runs before the worker is stopped.
	return err
}

// flood starts a session that prints without pause, and reads its output until the workspace closes.
func (a *andon) flood(ctx context.Context, ws *workspace) error {
	s, err := a.CreateSession(ctx, api.NewSession{Repo: ws.root, Worktree: new(false), Command: floodProgram})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	v := a.watch(ctx, s.ID)
	done := make(chan struct{})
	err = await(floodProgram[1], v.read)
	go func() {
		defer close(done)
		defer v.close()
		for failure := err; failure == nil; {
			_, failure = v.read()
		}
	}()
	ws.onClose(func() error {
		cancel()
		<-done
		return nil
	})
	return err
}
