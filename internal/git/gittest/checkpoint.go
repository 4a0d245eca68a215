package gittest

import (
	"os"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/create"
)

// DeleteAndResume deletes the worktree's folder, runs a script in the repository, and restores the worktree.
func (f *Fixture) DeleteAndResume(w git.Worktree, script string) {
	f.Helper()
	require.NoError(f, os.RemoveAll(w.Path))
	f.Sh(f.Repo, script)
	remade, err := create.Restore(f.Context(), w, nil)
	require.NoError(f, err)
	require.True(f, remade)
}

func (f *Fixture) Save(w git.Worktree) api.Saved {
	f.Helper()
	saved, err := checkpoint.Save(f.Context(), w)
	require.NoError(f, err)
	return saved
}

// Rewind gives the checkpoint that undoes it, and the files that were kept.
func (f *Fixture) Rewind(w git.Worktree, to api.Saved) (undo api.Saved, kept []string) {
	f.Helper()
	undo = f.Save(w)
	require.NoError(f, checkpoint.CheckRewind(f.Context(), w, to.Commit))
	kept, err := checkpoint.Rewind(f.Context(), w, undo, to)
	require.NoError(f, err)
	return undo, kept
}

func (f *Fixture) Between(w git.Worktree, from, to api.Saved) (lines []string) {
	f.Helper()
	diff, err := checkpoint.Diff(f.Context(), w, api.DiffQuery{From: from.Commit, To: to.Commit})
	require.NoError(f, err)
	for _, file := range diff.Files {
		lines = append(lines, string(file.Change)+" "+file.Path)
	}
	return lines
}

// RewindWork rewinds the files and the work, as a worker does, and returns the checkpoint that undoes it.
func (f *Fixture) RewindWork(w git.Worktree, to api.Saved) api.Saved {
	f.Helper()
	before := f.Checkpoint(w)
	work, err := checkpoint.PlanBranchRewind(f.Context(), w, before, to)
	require.NoError(f, err)
	_, err = checkpoint.Rewind(f.Context(), w, before, to)
	require.NoError(f, err)
	require.NoError(f, work.Apply(f.Context()))
	return before
}

func (f *Fixture) Checkpoint(w git.Worktree) api.Saved {
	f.Helper()
	saved, err := checkpoint.Save(f.Context(), w)
	require.NoError(f, err)
	return saved
}

func (f *Fixture) ForkAt(w git.Worktree, at api.Saved) git.Worktree {
	f.Helper()
	fork, err := create.PlanFork(f.Context(), w, at.Commit, f.Request(""))
	require.NoError(f, err)
	f.Create(fork)
	return fork
}
