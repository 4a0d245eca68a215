package main

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
)

func measureStructured(ctx context.Context, ws *workspace, o options) ([]row, error) {
	if runtime.GOOS != "linux" {
		return nil, linuxOnly("PSS")
	}
	if _, err := setUpPi(ctx, ws); err != nil {
		return nil, err
	}
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	if _, err := startPiSessions(ctx, ws, a, o.agents, askForWork); err != nil {
		return nil, err
	}
	if err := awaitGitIdle(a.pid); err != nil {
		return nil, err
	}
	const programsEach = 2 // Pi, and the terminal's shell
	pids, err := findProcesses(ws, a.pid, programsEach*o.agents)
	if err != nil {
		return nil, err
	}
	used, err := usageByProgram(pids)
	if err != nil {
		return nil, err
	}
	var mebibytes float64
	var parts []row
	for _, name := range slices.Sorted(maps.Keys(used)) {
		each := float64(used[name].kibibytes) / 1024 / float64(o.agents)
		mebibytes += each
		parts = append(parts, row{name: fmt.Sprintf("  %s (%d)", name, used[name].processes), andon: fmt.Sprintf("%.2f MiB", each)})
	}
	return append([]row{budget(fmt.Sprintf("%d structured sessions, PSS each", o.agents), " MiB", mebibytes, 12)}, parts...), nil
}
