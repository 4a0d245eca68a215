package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// fewChanges commits one edit, and leaves two edits, a deletion and a new file: five files in all.
const (
	fewChanges = `echo committed >>d0/f1.txt && git -c user.name=Bench -c user.email=bench@example.invalid commit -qam Work &&
		echo edited >>d0/f2.txt && echo edited >>d0/f3.txt && rm d0/f4.txt && echo new >new.txt`
	changedFiles = 5
	sharedFile   = "d0/f2.txt"
)

// gitRead is one request to Andon, and the git commands that do the same work.
type gitRead struct {
	name         string
	edit         bool // a file changes before each sample
	noTarget     bool // its row has no target, and only explains the row above
	andon        func() error
	peerCommands [][]string
}

func measureGit(ctx context.Context, ws *workspace, o options) (rows []row, _ error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	repo, err := ws.repoOf("repo", o.files, func(i int) string { return fmt.Sprintf("d%d/f%d.txt", i/100, i%100) })
	if err != nil {
		return nil, err
	}
	// A second session edits the same file, so the forecast merges again after each edit.
	if _, err := a.runScript(ctx, repo, "echo sibling >>"+sharedFile); err != nil {
		return nil, err
	}
	s, err := a.runScript(ctx, repo, fewChanges)
	if err != nil {
		return nil, err
	}
	peer := ws.path("peer")
	err = ws.run("sh", "-c", `git -C "$1" worktree add -qb peer "$2" && cd "$2" && `+fewChanges+
		` && sleep 1 && git status -s && cp -p "$(git rev-parse --git-path index)" "$3"`, "sh", repo, peer, ws.path("index"))
	if err != nil {
		return nil, err
	}

	for _, r := range gitReads(ctx, a, s.ID, ws.path("index")) {
		got, err := r.measure(ws, a, s.Worktree.Path, peer, o)
		if err != nil {
			return rows, fmt.Errorf("%s: %w", r.name, err)
		}
		rows = append(rows, got...)
	}
	return rows, nil
}

func gitReads(ctx context.Context, a *andon, id, privateIndex string) []gitRead {
	expect := func(got, want int, err error) error {
		if err == nil && got != want {
			return fmt.Errorf("%d files were listed, not %d", got, want)
		}
		return err
	}
	status := func() error {
		status, err := a.Status(ctx, id)
		return expect(len(status.Git), changedFiles-1, err)
	}
	diff := func() error {
		diff, err := a.Diff(ctx, id, "")
		return expect(len(diff.Files), changedFiles, err)
	}
	forStatus := [][]string{
		{"git", "status", "--porcelain=v2", "--branch", "--untracked-files=all"},
		{"git", "rev-list", "--left-right", "--count", "main...HEAD"},
	}
	forPatch := [][]string{
		{"git", "diff", "--merge-base", "--numstat", "--patch", "main"},
		{"git", "ls-files", "--others", "--exclude-standard"},
	}
	private := []string{"env", "GIT_INDEX_FILE=" + privateIndex, "git"}
	forPatchAndTree := [][]string{
		slices.Concat(private, []string{"add", "--all"}),
		slices.Concat(private, []string{"write-tree"}),
		slices.Concat(private, []string{"diff", "--cached", "--merge-base", "--numstat", "--patch", "main"}),
	}
	return []gitRead{
		{name: "Status", andon: status, peerCommands: forStatus},
		{name: "Status after an edit", edit: true, andon: status, peerCommands: forStatus},
		{name: "Diff", andon: diff, peerCommands: forPatch},
		{name: "Diff after an edit", edit: true, andon: diff, peerCommands: forPatchAndTree},
		{name: "  beside git making no tree", edit: true, noTarget: true, andon: diff, peerCommands: forPatch},
	}
}

func (r gitRead) measure(ws *workspace, a *andon, ourDir, peerDir string, o options) ([]row, error) {
	var calls, peerCPU time.Duration
	timed := func(dir string, read func() error) trial {
		return func() (time.Duration, error) {
			if r.edit {
				if err := os.WriteFile(filepath.Join(dir, sharedFile), fmt.Appendln(nil, time.Now()), 0o600); err != nil {
					return 0, err
				}
			}
			time.Sleep(settleTime)
			start := time.Now()
			err := read()
			return time.Since(start), err
		}
	}
	bare := func() error {
		calls++
		for _, argv := range r.peerCommands {
			cmd := ws.command(argv[0], argv[1:]...)
			cmd.Dir = peerDir
			if output, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, output)
			}
			peerCPU += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
		return nil
	}
	if err := r.andon(); err != nil { // The first call creates the private indexes.
		return nil, err
	}

	before, errBefore := cpuTime(a.pid)
	ours, theirs, err := interleave(o.reads, timed(ourDir, r.andon), timed(peerDir, bare))
	after, errAfter := cpuTime(a.pid)
	if err != nil {
		return nil, err
	}
	if r.noTarget {
		return []row{compareTimes(r.name, 50, ours, theirs).row}, nil
	}
	rows := []row{compareTimes(fmt.Sprintf("%s, %d files, p50", r.name, o.files), 50, ours, theirs).atMost(1.5)}
	if runtime.GOOS != "linux" {
		return rows, nil
	}
	each := func(total time.Duration) float64 { return float64(total/calls) / float64(time.Millisecond) }
	return append(rows, compare("  CPU, forecast included", "%.2f ms", each(after-before), each(peerCPU)).row), errors.Join(errBefore, errAfter)
}

// runScript runs a script as a session, and waits for it to succeed.
func (a *andon) runScript(ctx context.Context, repo, script string) (api.Session, error) {
	s, err := a.CreateSession(ctx, api.NewSession{Repo: repo, Command: []string{"sh", "-c", script}})
	for err == nil && s.Status != api.Ended {
		time.Sleep(settleTime)
		var now api.Snapshot
		now, err = a.Snapshot(ctx, s.ID)
		s = now.Session
	}
	if err == nil && (s.ExitCode == nil || *s.ExitCode != 0) {
		err = fmt.Errorf("a session's script failed: %s", s.Error)
	}
	return s, err
}
