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

// The terminal's own echo of the question does not hold the answer.
const (
	question = "echo answer$((6*7))"
	answer   = "answer42"
)

// settleTime keeps the end of one trial out of the next.
const settleTime = 100 * time.Millisecond

func measureCreate(ctx context.Context, box *sandbox, o options) ([]row, error) {
	a, err := startAndon(ctx, box, o)
	if err != nil {
		return nil, err
	}
	// A repository each, since git slows with every worktree that it has.
	ourRepo, err := box.repo("ours")
	if err != nil {
		return nil, err
	}
	theirRepo, err := box.repo("theirs")
	if err != nil {
		return nil, err
	}
	made := 0
	ours, theirs, err := interleave(o.creates,
		func() (time.Duration, error) { return createThroughAndon(ctx, a, ourRepo) },
		func() (time.Duration, error) {
			made++
			return createBare(ctx, box, theirRepo, fmt.Sprint("peer", made))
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

// createBare has one control client start the server, type and read, so that
// the peer pays for no polling and no further process.
func createBare(ctx context.Context, box *sandbox, repo, name string) (_ time.Duration, err error) {
	time.Sleep(settleTime)
	start := time.Now()
	if err := box.run("git", "-C", repo, "worktree", "add", "-b", name, box.path(name)); err != nil {
		return 0, err
	}
	// With a second word, tmux runs the shell itself and not through another.
	tmux := box.command("tmux", box.tmux(name, append([]string{"-C"}, newSession("--", shell, "-i")...)...)...)
	tmux.Dir = box.path(name)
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
	defer context.AfterFunc(ctx, func() { stdout.Close() })()
	defer func() {
		err = errors.Join(err, box.run("tmux", box.tmux(name, "kill-server")...))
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
