package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

const conflictingSessions = 50

func measureForecast(ctx context.Context, ws *workspace, o options) ([]row, error) {
	if runtime.GOOS != "linux" {
		return nil, linuxOnly("another process's CPU time")
	}
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	if _, err := startIdleSessions(ctx, ws, a, conflictingSessions, "echo $$ >file0.txt; "); err != nil {
		return nil, err
	}
	for partial := true; partial; time.Sleep(time.Second) {
		sessions, err := a.Sessions(ctx)
		if err != nil {
			return nil, err
		}
		partial = slices.ContainsFunc(sessions, func(s api.Session) bool { return len(s.Conflicts) != conflictingSessions-1 })
	}
	if err := awaitGitIdle(a.pid); err != nil {
		return nil, err
	}

	start := time.Now()
	before, errBefore := cpuTime(a.pid)
	gitBefore, errGitBefore := childTime(a.pid)
	select {
	case <-time.After(o.window):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	after, errAfter := cpuTime(a.pid)
	gitAfter, errGitAfter := childTime(a.pid)
	name := fmt.Sprintf("%d idle sessions that conflict", conflictingSessions)
	return []row{
		budget(name+", git's CPU", " ms", float64((gitAfter - gitBefore).Milliseconds()), 0),
		{name: "  core and worker, of one core", andon: fmt.Sprintf("%.2f%%", 100*float64(after-before)/float64(time.Since(start)))},
	}, errors.Join(errBefore, errGitBefore, errAfter, errGitAfter)
}
