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
	printPace  = 100 * time.Millisecond
	printBytes = 1000 // at each beat: 10 KB a second
)

// measureCrowdedEcho takes half of the idle side before the crowd comes, and half after it has gone.
func measureCrowdedEcho(ctx context.Context, box *sandbox, o options) ([]row, error) {
	a, err := startAndon(ctx, box, o)
	if err != nil {
		return nil, err
	}
	key, err := a.echo(ctx, box)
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
	if err := startShells(ctx, box, a, o.crowd-printers, ""); err != nil {
		return nil, err
	}
	printing, hush := context.WithCancel(ctx)
	defer hush()
	ids, err := startPrinters(printing, box, a, printers)
	if err != nil {
		return nil, err
	}
	before, err := a.recorded(ctx, ids)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := crowded.take(o.keys, key); err != nil {
		return nil, err
	}
	took := time.Since(start)
	hush()
	after, err := a.recorded(ctx, ids)

	if err := errors.Join(err, a.stopAll(ctx, typedInto[0].ID), awaitLastCount(a.pid), idle.take(max(o.keys/2, 1), key)); err != nil {
		return nil, err
	}
	return []row{
		compareTimes(fmt.Sprintf("Key to echo among %d sessions, %d printing, p50", o.crowd, printers), 50, crowded, idle).atMost(2),
		compareTimes("  p99", 99, crowded, idle).row,
		{name: "  recorded, each", andon: fmt.Sprintf("%.1f KB/s", float64(after-before)/1000/took.Seconds()/float64(printers))},
	}, nil
}

// startPrinters starts sessions that print what this process feeds them, until ctx ends. Their beats are spread evenly.
func startPrinters(ctx context.Context, box *sandbox, a *andon, n int) (ids []string, _ error) {
	repo, err := box.repo("printers")
	if err != nil {
		return nil, err
	}
	var pipes []*os.File
	for i := range n {
		path := box.path(fmt.Sprint("printer", i))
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
		box.onClose(pipe.Close)
		ids, pipes = append(ids, s.ID), append(pipes, pipe)
	}
	go func() {
		const line = "\x1b[32mok\x1b[0m a line of a test run, as agents print\r\n"
		text, beats := bytes.Repeat([]byte(line), printBytes/len(line)), time.Tick(printPace/time.Duration(n))
		text = append(text, strings.Repeat(".", printBytes-len(text))...)
		for i := 0; ctx.Err() == nil; i++ {
			<-beats
			_, _ = pipes[i%n].Write(text) // The row of what was recorded would show it.
		}
	}()
	return ids, nil
}

func (a *andon) recorded(ctx context.Context, ids []string) (total int64, _ error) {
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
