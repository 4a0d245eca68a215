package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/andon/andon/api"
)

const (
	printInterval = 100 * time.Millisecond
	printBytes    = 1000 // for each interval, which makes 10 KB a second
)

// measureCrowdedEcho compares the echo with and without many other sessions. It takes half of the idle samples
// before those sessions start, and half after they stop.
func measureCrowdedEcho(ctx context.Context, ws *workspace, o options) ([]row, error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	key, err := a.echo(ctx, ws)
	if err != nil {
		return nil, err
	}
	typedInto, err := a.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	var idle, crowded samples
	if err := idle.take(max(o.keys/2, 1), key); err != nil {
		return nil, err
	}

	printers := max(o.crowd/10, 1)
	if err := startShells(ctx, ws, a, o.crowd-printers, ""); err != nil {
		return nil, err
	}
	printing, stopPrinting := context.WithCancel(ctx)
	defer stopPrinting()
	ids, err := startPrinters(printing, ws, a, printers)
	if err != nil {
		return nil, err
	}
	before, err := a.recordedBytes(ctx, ids)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := crowded.take(o.keys, key); err != nil {
		return nil, err
	}
	took := time.Since(start)
	stopPrinting()
	after, err := a.recordedBytes(ctx, ids)

	if err := errors.Join(err, a.stopAll(ctx, typedInto[0].ID), awaitGitIdle(a.pid), idle.take(max(o.keys/2, 1), key)); err != nil {
		return nil, err
	}
	return []row{
		compareTimes(fmt.Sprintf("Key to echo among %d sessions, %d printing, p50", o.crowd, printers), 50, crowded, idle).atMost(2),
		compareTimes("  p99", 99, crowded, idle).row,
		{name: "  recorded, each", andon: fmt.Sprintf("%.1f KB/s", float64(after-before)/1000/took.Seconds()/float64(printers))},
	}, nil
}

// startPrinters starts sessions that print what this process writes to them, until ctx ends. The writes are spread
// evenly over time.
func startPrinters(ctx context.Context, ws *workspace, a *andon, n int) (ids []string, _ error) {
	repo, err := ws.repo("printers")
	if err != nil {
		return nil, err
	}
	var pipes []*os.File
	for i := range n {
		path := ws.path(fmt.Sprint("printer", i))
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			return nil, err
		}
		s, err := a.CreateSession(ctx, api.NewSession{Repo: repo, Command: []string{"cat", path}})
		if err != nil {
			return nil, err
		}
		pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // It waits for cat.
		if err != nil {
			return nil, err
		}
		ws.onClose(pipe.Close)
		ids = append(ids, s.ID)
		pipes = append(pipes, pipe)
	}
	go func() {
		const line = "\x1b[32mok\x1b[0m a line of a test run, as agents print\r\n"
		text := bytes.Repeat([]byte(line), printBytes/len(line))
		ticks := time.Tick(printInterval / time.Duration(n))
		text = append(text, strings.Repeat(".", printBytes-len(text))...)
		for i := 0; ctx.Err() == nil; i++ {
			<-ticks
			_, _ = pipes[i%n].Write(text) // A failure shows in the row "recorded, each".
		}
	}()
	return ids, nil
}

// recordedBytes returns the total size of the sessions' recordings.
func (a *andon) recordedBytes(ctx context.Context, ids []string) (total int64, _ error) {
	for _, id := range ids {
		recording, err := a.Recording(ctx, id, api.RawBytes)
		if err != nil {
			return 0, err
		}
		n, err := io.Copy(io.Discard, recording)
		err = errors.Join(err, recording.Close())
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}
