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

// Save makes a checkpoint.
func (f *Fixture) Save(w git.Worktree) api.Saved {
	f.Helper()
	saved, err := checkpoint.Save(f.Context(), w)
	require.NoError(f, err)
	return saved
}

// Rewind rewinds the files. It returns the checkpoint that undoes the rewind, and the paths that were left as they
// were.
func (f *Fixture) Rewind(w git.Worktree, to api.Saved) (undo api.Saved, kept []string) {
	f.Helper()
	undo = f.Save(w)
	require.NoError(f, checkpoint.CheckRewind(f.Context(), w, to.Commit))
	kept, err := checkpoint.Rewind(f.Context(), w, undo, to)
	require.NoError(f, err)
	return undo, kept
}

// Between returns a line such as "added a.txt" for each file that differs between two checkpoints.
func (f *Fixture) Between(w git.Worktree, from, to api.Saved) (lines []string) {
	f.Helper()
	diff, err := checkpoint.Diff(f.Context(), w, api.DiffQuery{From: from.Commit, To: to.Commit})
	require.NoError(f, err)
	for _, file := range diff.Files {
		lines = append(lines, string(file.Change)+" "+file.Path)
	}
	return lines
}

// RewindWork rewinds the files and the branch, as a worker does, and returns the checkpoint that undoes the rewind.
func (f *Fixture) RewindWork(w git.Worktree, to api.Saved) api.Saved {
	f.Helper()
	before := f.Save(w)
	branch, err := checkpoint.PlanBranchRewind(f.Context(), w, before, to)
	require.NoError(f, err)
	_, err = checkpoint.Rewind(f.Context(), w, before, to)
	require.NoError(f, err)
	require.NoError(f, branch.Apply(f.Context()))
	return before
}

// ForkAt creates a fork of a worktree from a checkpoint.
func (f *Fixture) ForkAt(w git.Worktree, at api.Saved) git.Worktree {
	f.Helper()
	fork, err := create.PlanFork(f.Context(), w, at.Commit, f.Request(""))
	require.NoError(f, err)
	f.Create(fork)
	return fork
}
