package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/andon/andon/api"
)

// The shell computes the answer, so the terminal's echo of the question can't be mistaken for it.
const (
	question = "echo answer$((6*7))"
	answer   = "answer42"
)

// settleTime is a pause before a trial, so that work left over from the previous trial is not measured.
const settleTime = 100 * time.Millisecond

func measureCreate(ctx context.Context, ws *workspace, o options) ([]row, error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	// Each side has its own repository, because git gets slower with every worktree.
	ourRepo, err := ws.repo("ours")
	if err != nil {
		return nil, err
	}
	theirRepo, err := ws.repo("theirs")
	if err != nil {
		return nil, err
	}
	made := 0
	ours, theirs, err := interleave(o.creates,
		func() (time.Duration, error) { return createThroughAndon(ctx, a, ourRepo) },
		func() (time.Duration, error) {
			made++
			return createBare(ctx, ws, theirRepo, fmt.Sprint("peer", made))
		})
	if err != nil {
		return nil, err
	}
	return []row{
		compareTimes("Create until the shell answers, p50", 50, ours, theirs).atMost(3),
		compareTimes("  p90", 90, ours, theirs).row,
	}, nil
}

func createThroughAndon(ctx context.Context, a *andon, repo string) (time.Duration, error) {
	time.Sleep(settleTime)
	start := time.Now()
	s, err := a.CreateSession(ctx, api.NewSession{Repo: repo})
	if err != nil {
		return 0, err
	}
	v := a.watch(ctx, s.ID)
	defer v.close()
	if _, err := v.read(); err != nil { // the first screen
		return 0, err
	}
	if err := a.Input(ctx, s.ID, api.Input{Keys: question + "\r"}); err != nil {
		return 0, err
	}
	if err := await(answer, v.read); err != nil {
		return 0, err
	}
	took := time.Since(start)
	_, err = a.Stop(ctx, s.ID)
	return took, err
}

// createBare times the peer. One tmux control client starts the server, types and reads, so the time includes no
// polling and no extra process.
func createBare(ctx context.Context, ws *workspace, repo, name string) (_ time.Duration, err error) {
	time.Sleep(settleTime)
	start := time.Now()
	if err := ws.run("git", "-C", repo, "worktree", "add", "-b", name, ws.path(name)); err != nil {
		return 0, err
	}
	// Given two words, tmux runs the shell directly and not through another shell.
	tmux := ws.command("tmux", ws.tmux(name, append([]string{"-C"}, newSession("--", shell, "-i")...)...)...)
	tmux.Dir = ws.path(name)
	commands, err := tmux.StdinPipe()
	if err != nil {
		return 0, err
	}
	stdout, err := tmux.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := tmux.Start(); err != nil {
		return 0, err
	}
	stop := context.AfterFunc(ctx, func() { stdout.Close() })
	defer stop()
	defer func() {
		err = errors.Join(err, ws.run("tmux", ws.tmux(name, "kill-server")...))
		_, _ = io.Copy(io.Discard, stdout)
		_ = tmux.Wait() // Its server was killed.
	}()

	lines := bufio.NewReader(stdout)
	read := func() ([]byte, error) { return lines.ReadBytes('\n') }
	if err := await("%end", read); err != nil {
		return 0, err
	}
	if _, err := fmt.Fprintf(commands, "send-keys -H % x\n", question+"\r"); err != nil {
		return 0, err
	}
	err = await(answer, read)
	return time.Since(start), err
}
