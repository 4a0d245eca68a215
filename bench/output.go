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

// printsOnCue prints a file for each line that it is given, on a terminal that changes no byte.
func printsOnCue(file string) []string {
	return []string{shell, "-c", `stty raw -echo; printf READY; while read -r cue; do cat "$0"; done`, file}
}

// buildLog has numbered lines, so that a piece that is lost or doubled shows.
func buildLog() []byte {
	var text []byte
	for n := 0; len(text) < outputBytes; n++ {
		text = fmt.Appendf(text, "\x1b[32m✓\x1b[0m %08d compiled internal/package%d/file%d.go in %d ms\r\n", n, n%97, n%1013, n%300)
	}
	return text
}

func measureOutput(ctx context.Context, box *sandbox, o options) ([]row, error) {
	text, file := buildLog(), box.path("build.log")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return nil, err
	}
	toViewer, err := outputToViewer(ctx, box, o, file, text)
	if err != nil {
		return nil, err
	}
	toFile, err := outputToFile(ctx, box, file, text)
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

var errOtherBytes = errors.New("what came is not what was printed")

func outputToViewer(ctx context.Context, box *sandbox, o options, file string, text []byte) (trial, error) {
	a, err := startAndon(ctx, box, o)
	if err != nil {
		return nil, err
	}
	repo, err := box.repo("repo")
	if err != nil {
		return nil, err
	}
	s, err := a.CreateSession(ctx, api.NewSession{Repo: repo, Command: printsOnCue(file)})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	v := a.watch(ctx, s.ID)
	box.onClose(func() error { cancel(); v.close(); return nil })
	return func() (time.Duration, error) {
		time.Sleep(settleTime)
		start := time.Now()
		err := a.Input(ctx, s.ID, api.Input{Keys: "\n"})
		for rest := text; len(rest) > 0 && err == nil; {
			var came []byte
			var same bool
			came, err = v.read()
			rest, same = bytes.CutPrefix(rest, came)
			if !same {
				err = errOtherBytes
			}
		}
		return time.Since(start), err
	}, await("READY", v.read)
}

func outputToFile(ctx context.Context, box *sandbox, file string, text []byte) (trial, error) {
	const piped = "piped" // in the sandbox, where tmux runs
	create := append([]string{"set", "-g", "status", "off", ";"}, newSession(append([]string{"-d", "--"}, printsOnCue(file)...)...)...)
	if err := box.run("tmux", box.tmux("peer", append(create, ";", "pipe-pane", "-O", "exec cat >>"+piped)...)...); err != nil {
		return nil, err
	}
	box.onClose(func() error { return box.run("tmux", box.tmux("peer", "kill-server")...) })
	awaitSize := func(size int) error {
		for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			if info, err := os.Stat(box.path(piped)); err == nil && info.Size() >= int64(size) {
				return nil
			}
		}
		return ctx.Err()
	}
	return func() (time.Duration, error) {
		if err := os.Truncate(box.path(piped), 0); err != nil {
			return 0, err
		}
		time.Sleep(settleTime)
		start := time.Now()
		if err := errors.Join(box.run("tmux", box.tmux("peer", "send-keys", "C-j")...), awaitSize(len(text))); err != nil {
			return 0, err
		}
		took := time.Since(start)
		came, err := os.ReadFile(box.path(piped))
		if err == nil && !bytes.Equal(came, text) {
			err = errOtherBytes
		}
		return took, err
	}, awaitSize(len("READY"))
}
