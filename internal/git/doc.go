// Package git describes the worktree that a session runs in, and inspects it on disk. The packages below it
// do the rest, and most of their functions take a [Worktree]. They run in the worker, the process that runs sessions.
// The bridge, which keeps the connection to a sandbox, also uses sandboxrepo through package filesync.
//
// Start with [Worktree] and [Plan], and then follow a session from start to end:
//
//   - clone keeps a local clone of a repository that is named by its URL.
//   - create makes the worktree.
//   - diff reads its status and its diff, and forecast predicts its conflicts.
//   - checkpoint saves its files and rewinds them.
//   - land merges its work into a branch.
//   - remove deletes it, and saves what would be lost.
//
// Those build on three lower packages: work decides which changes are the session's own, internal/snapshot writes the
// files on disk as a git tree, and gitcmd runs git.
//
// These terms are used throughout:
//
//   - A checkout is any folder of checked-out files, and its top is the root of that folder.
//   - A registration is git's own folder for a linked worktree, .git/worktrees/NAME.
//   - The base is the branch that the session started from, and lands on by default.
//   - The scratch folder holds a session's caches and small records. It is not part of the session's work.
//   - A session's work is the changes that it made and that the base lacks, committed or not.
//   - The stamp is a line of text which proves that Andon made a branch or a worktree. See [Worktree.Stamp].
//   - A fork is a session that starts from a checkpoint of another session, which is called its origin.
//   - A trial is a temporary checkout in which the repository's check command runs before a landing.
//   - A problem is an error for users, with a code and a hint. Its type is api.Problem.
package git
