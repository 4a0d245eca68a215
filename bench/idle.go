package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/process"
)

func measureIdle(ctx context.Context, ws *workspace, o options) ([]row, error) {
	if runtime.GOOS != "linux" {
		return nil, linuxOnly("PSS")
	}
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	pids, err := startIdleSessions(ctx, ws, a, o.sessions, "")
	if err != nil {
		return nil, err
	}

	start := time.Now()
	before, err := usageByProgram(pids)
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(o.window):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	window := time.Since(start)
	after, err := usageByProgram(pids)
	if err != nil {
		return nil, err
	}

	var mebibytes, percent float64
	var memoryParts, cpuParts []row
	for _, name := range slices.Sorted(maps.Keys(after)) {
		each := float64(after[name].kibibytes) / 1024 / float64(o.sessions)
		share := 100 * float64(after[name].cpu-before[name].cpu) / float64(window)
		mebibytes += each
		percent += share
		label := fmt.Sprintf("  %s (%d)", name, after[name].processes)
		memoryParts = append(memoryParts, row{name: label, andon: fmt.Sprintf("%.2f MiB", each)})
		cpuParts = append(cpuParts, row{name: label, andon: fmt.Sprintf("%.2f%%", share)})
	}
	return slices.Concat(
		[]row{budget(fmt.Sprintf("%d idle sessions, PSS each", o.sessions), " MiB", mebibytes, 5)}, memoryParts,
		[]row{budget(fmt.Sprintf("%d idle sessions, of one core", o.sessions), "%", percent, 3)}, cpuParts), nil
}

// startIdleSessions starts n shells. It returns the names of the core's process and the sessions' processes, by
// pid.
func startIdleSessions(ctx context.Context, ws *workspace, a *andon, n int, work string) (map[int]string, error) {
	if err := startShells(ctx, ws, a, n, work); err != nil {
		return nil, err
	}
	return findProcesses(ws, a.pid, n)
}

// startShells starts n shells, runs work in each, and returns once all are idle.
func startShells(ctx context.Context, ws *workspace, a *andon, n int, work string) error {
	repo, err := ws.repo("shells")
	if err != nil {
		return err
	}
	var starts errgroup.Group
	starts.SetLimit(4)
	for range n {
		starts.Go(func() error {
			s, err := a.CreateSession(ctx, api.NewSession{Repo: repo})
			if err != nil {
				return err
			}
			// View and use each session once, as a user would.
			v := a.watch(ctx, s.ID)
			defer v.close()
			if _, err := v.read(); err != nil {
				return err
			}
			if err := a.Input(ctx, s.ID, api.Input{Keys: work + question + "\r"}); err != nil {
				return err
			}
			return await(answer, v.read)
		})
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	for busy := true; busy; time.Sleep(time.Second) {
		sessions, err := a.Sessions(ctx)
		if err != nil {
			return err
		}
		busy = slices.ContainsFunc(sessions, func(s api.Session) bool { return s.Status != api.Idle })
	}
	return awaitGitIdle(a.pid)
}

// awaitGitIdle waits until the worker stops running git to count changes. It gives up after a minute: anything
// that runs longer counts as a cost of idle sessions.
func awaitGitIdle(corePID int) error {
	last := time.Duration(-1)
	for range 20 {
		used, err := childTime(corePID)
		if err != nil || used == last {
			return err
		}
		last = used
		time.Sleep(3 * time.Second)
	}
	return nil
}

// findProcesses finds the sessions' processes by the marker in their environment. It leaves out the shells, which
// are the only ones that have ANDON_SESSION.
func findProcesses(ws *workspace, corePID, sessions int) (map[int]string, error) {
	root, err := filepath.EvalSymlinks(ws.root)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir("/proc")
	found := map[int]string{corePID: "core and worker"}
	shells := 0
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		environment, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")) // Other users' processes can't be read, and don't matter.
		switch {
		case pid == 0 || !bytes.Contains(environment, []byte(process.MarkVariable+"="+root+"/")):
		case bytes.Contains(environment, []byte("ANDON_SESSION=")):
			shells++
		default:
			name, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "comm"))
			found[pid] = strings.TrimSpace(string(name))
		}
	}
	if err == nil && (shells != sessions || len(found) <= sessions) {
		err = fmt.Errorf("%d sessions have %d shells and %d other processes", sessions, shells, len(found)-1)
	}
	return found, err
}

type usage struct {
	processes int
	kibibytes int
	cpu       time.Duration
}

func usageByProgram(pids map[int]string) (map[string]usage, error) {
	sums := map[string]usage{}
	for pid, name := range pids {
		kibibytes, err := pss(pid)
		if err != nil {
			return nil, err
		}
		cpu, err := cpuTime(pid)
		if err != nil {
			return nil, err
		}
		sum := sums[name]
		sums[name] = usage{sum.processes + 1, sum.kibibytes + kibibytes, sum.cpu + cpu}
	}
	return sums, nil
}

// pss returns a process's proportional set size, in which each shared page is divided among the processes that map
// it.
func pss(pid int) (kibibytes int, _ error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	if err == nil {
		_, figure, _ := strings.Cut(string(text), "\nPss:")
		_, err = fmt.Sscan(figure, &kibibytes)
	}
	return kibibytes, err
}

// cpuTime returns the CPU time of a process and of the children that it has waited for. The process's own time is
// read in nanoseconds, because rounding to clock ticks would add up over hundreds of processes.
func cpuTime(pid int) (total time.Duration, _ error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		return 0, fmt.Errorf("process %d has no schedstat", pid)
	}
	for _, thread := range threads {
		var ran time.Duration
		text, err := os.ReadFile(thread)
		if err == nil {
			_, err = fmt.Sscan(string(text), &ran)
		}
		if err != nil {
			return 0, err
		}
		total += ran
	}
	children, err := childTime(pid)
	return total + children, err
}

// childTime returns the CPU time of the children that a process has waited for.
func childTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	const tick, childrenField = 10 * time.Millisecond, 13
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system int
	_, err = fmt.Sscan(strings.Join(fields[childrenField:], " "), &user, &system)
	return time.Duration(user+system) * tick, err
}
