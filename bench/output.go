package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/andon/andon/api"
)

const (
	outputBytes  = 16 << 20
	outputRounds = 7
)

// printOnEnter returns a command that prints a file for each line of input. Its terminal is raw, so no byte is
// changed.
func printOnEnter(file string) []string {
	return []string{shell, "-c", `stty raw -echo; printf READY; while read -r cue; do cat "$0"; done`, file}
}

// buildLog returns the text to print. Its lines are numbered, so that lost or repeated output is detected.
func buildLog() []byte {
	var text []byte
	for n := 0; len(text) < outputBytes; n++ {
		text = fmt.Appendf(text, "\x1b[32m✓\x1b[0m %08d compiled internal/package%d/file%d.go in %d ms\r\n", n, n%97, n%1013, n%300)
	}
	return text
}

func measureOutput(ctx context.Context, ws *workspace, o options) ([]row, error) {
	text, file := buildLog(), ws.path("build.log")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return nil, err
	}
	toViewer, err := outputToViewer(ctx, ws, o, file, text)
	if err != nil {
		return nil, err
	}
	toFile, err := outputToFile(ctx, ws, file, text)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := interleave(outputRounds, toViewer, toFile)
	if err != nil {
		return nil, err
	}
	rate := func(s samples) float64 { return float64(len(text)) / 1e6 / s.percentile(50).Seconds() }
	return []row{compare("Output to a viewer, byte-exact", "%.1f MB/s", rate(ours), rate(theirs)).atLeast(0.5)}, nil
}

var errWrongOutput = errors.New("the output differs from what was printed")

func outputToViewer(ctx context.Context, ws *workspace, o options, file string, text []byte) (trial, error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	repo, err := ws.repo("repo")
	if err != nil {
		return nil, err
	}
	s, err := a.CreateSession(ctx, api.NewSession{Repo: repo, Command: printOnEnter(file)})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	v := a.watch(ctx, s.ID)
	ws.onClose(func() error {
		cancel()
		v.close()
		return nil
	})
	return func() (time.Duration, error) {
		time.Sleep(settleTime)
		start := time.Now()
		err := a.Input(ctx, s.ID, api.Input{Keys: "\n"})
		for rest := text; len(rest) > 0 && err == nil; {
			var received []byte
			var same bool
			received, err = v.read()
			rest, same = bytes.CutPrefix(rest, received)
			if !same {
				err = errWrongOutput
			}
		}
		return time.Since(start), err
	}, await("READY", v.read)
}

func outputToFile(ctx context.Context, ws *workspace, file string, text []byte) (trial, error) {
	const piped = "piped" // relative to the workspace, where tmux runs
	create := append([]string{"set", "-g", "status", "off", ";"}, newSession(append([]string{"-d", "--"}, printOnEnter(file)...)...)...)
	if err := ws.run("tmux", ws.tmux("peer", append(create, ";", "pipe-pane", "-O", "exec cat >>"+piped)...)...); err != nil {
		return nil, err
	}
	ws.onClose(func() error { return ws.run("tmux", ws.tmux("peer", "kill-server")...) })
	awaitSize := func(size int) error {
		for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			if info, err := os.Stat(ws.path(piped)); err == nil && info.Size() >= int64(size) {
				return nil
			}
		}
		return ctx.Err()
	}
	return func() (time.Duration, error) {
		if err := os.Truncate(ws.path(piped), 0); err != nil {
			return 0, err
		}
		time.Sleep(settleTime)
		start := time.Now()
		if err := errors.Join(ws.run("tmux", ws.tmux("peer", "send-keys", "C-j")...), awaitSize(len(text))); err != nil {
			return 0, err
		}
		took := time.Since(start)
		received, err := os.ReadFile(ws.path(piped))
		if err == nil && !bytes.Equal(received, text) {
			err = errWrongOutput
		}
		return took, err
	}, awaitSize(len("READY"))
}
