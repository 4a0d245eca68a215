package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// measureCheckpoint times a checkpoint request, including its commit to the log. The peer is git status, in a
// worktree with the same changes.
func measureCheckpoint(ctx context.Context, ws *workspace, o options) ([]row, error) {
	a, err := startAndon(ctx, ws, o)
	if err != nil {
		return nil, err
	}
	repo, err := ws.repoOf("repo", o.files, func(i int) string { return fmt.Sprintf("d%d/f%d.txt", i/100, i%100) })
	if err != nil {
		return nil, err
	}
	s, err := a.runScript(ctx, repo, fewChanges)
	if err != nil {
		return nil, err
	}
	peer := ws.path("peer")
	if err := ws.run("sh", "-c", `git -C "$1" worktree add -qb peer "$2" && cd "$2" && `+fewChanges+` && sleep 1 && git status -s`, "sh", repo, peer); err != nil {
		return nil, err
	}

	afterEdits := func(dir string, do func() error) trial {
		return func() (time.Duration, error) {
			for _, name := range []string{sharedFile, "d0/f3.txt", "new.txt"} {
				if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendln(nil, name, time.Now()), 0o600); err != nil {
					return 0, err
				}
			}
			time.Sleep(settleTime)
			start := time.Now()
			err := do()
			return time.Since(start), err
		}
	}
	var last string
	save := func() error {
		checkpoint, err := a.Checkpoint(ctx, s.ID)
		if err == nil && checkpoint.Tree == last {
			err = errors.New("the checkpoint lacks the edits")
		}
		last = checkpoint.Tree
		return err
	}
	ours, theirs, err := interleave(o.reads, afterEdits(s.Worktree.Path, save), afterEdits(peer, func() error { return ws.run("git", "-C", peer, "status") }))
	if err != nil {
		return nil, err
	}
	return []row{compareTimes(fmt.Sprintf("Checkpoint of three edits, %d files, p50", o.files), 50, ours, theirs).atMost(2)}, nil
}
