package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/andon/andon/api"
)

// fullScreenProgram draws a heading once and then only overwrites rows, for as many bytes as its argument says.
const fullScreenProgram = `printf '\033[?1049hHeading'
awk -v left="$1" 'BEGIN { while (left > 0) { n++
	row = sprintf("\033[%d;1H\033[3%dmjob %d\033[m compiled example.com/shop/internal/webhook\033[K", 2 + n % 20, n % 8, n)
	printf "%s", row; left -= length(row) } }'`

func measureSeek(ctx context.Context, ws *workspace, o options) ([]row, error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	large, err := seekTrial(ctx, ws, a, 100<<20)
	if err != nil {
		return nil, err
	}
	small, err := seekTrial(ctx, ws, a, 1<<20)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := interleave(10*o.reads, large, small)
	if err != nil {
		return nil, err
	}
	return []row{compareTimes("seek in 100 MB of recording, against 1 MB", 50, ours, theirs).atMost(2)}, nil
}

// seekTrial records a real session, and returns a trial that seeks to a random moment in the recording.
func seekTrial(ctx context.Context, ws *workspace, a *andon, bytes int) (trial, error) {
	command := []string{"sh", "-c", fullScreenProgram, "sh", fmt.Sprint(bytes)}
	s, err := a.CreateSession(ctx, api.NewSession{Repo: ws.root, Worktree: new(false), Command: command})
	for err == nil && s.Status != api.Ended {
		time.Sleep(100 * time.Millisecond)
		var now api.Snapshot
		now, err = a.Snapshot(ctx, s.ID)
		s = now.Session
	}
	if err != nil {
		return nil, err
	}
	// Choose among the times of all frames, so that the seeks are spread evenly over the output.
	var moments []time.Time
	recorded := 0
	for piece := (api.Playback{More: true}); piece.More; {
		piece, err = a.Playback(ctx, s.ID, api.PlaybackQuery{Cursor: piece.Cursor})
		if err != nil {
			return nil, err
		}
		for _, frame := range piece.Frames {
			moments = append(moments, frame.Time)
			recorded += len(frame.Data)
		}
	}
	if recorded < bytes {
		return nil, fmt.Errorf("only %d of %d bytes were recorded: %s", recorded, bytes, s.Error)
	}
	random := rand.New(rand.NewPCG(1, 2))
	return func() (time.Duration, error) {
		start := time.Now()
		piece, err := a.Playback(ctx, s.ID, api.PlaybackQuery{At: moments[random.IntN(len(moments))]})
		if err == nil && (len(piece.Frames) == 0 || !piece.Frames[0].Reset) {
			err = errors.New("a seek gave no screen")
		}
		return time.Since(start), err
	}, nil
}
