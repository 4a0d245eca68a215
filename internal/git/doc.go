// Package git describes the worktree that a session runs in, and inspects it on disk. The packages below it
// do the rest, and most of their functions take a [Worktree]. They run in the worker. A sandbox's
// bridge also uses sandboxrepo, through package filesync.
//
// Start with [Worktree] and [Plan], and then follow a session from start to end:
//
//   - clone keeps a local clone of a repository that is named by its URL.
//   - create makes the worktree.
//   - diff reads its status and its diff, and forecast predicts its conflicts.
//   - checkpoint saves its files and rewinds them.
//   - land puts its work on a branch.
//   - remove deletes it, and saves what would be lost.
//
// Underneath, work decides which changes are the session's own, internal/snapshot writes the files on disk
// as a git tree, and gitcmd runs git.
//
// These terms are used throughout:
//
//   - A checkout is any folder of checked-out files, and its top is the root of that folder.
//   - A registration is git's own folder for a linked worktree, .git/worktrees/NAME.
//   - The base is the branch that the session started from, and lands on by default.
//   - The scratch folder is the session's private folder for caches and small records.
package git
