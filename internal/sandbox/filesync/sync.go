// Package filesync keeps a worktree and its copy in a sandbox the same, including commits and git's index. The
// sandbox is not trusted: nothing that it sends can reach beyond the worktree and its branch.
//
// Plan.Sync runs in the bridge or the worker, and Serve runs in the guest, which is the andon
// process inside the sandbox. Start with Plan.Sync, and then protocol.go.
//
// This package uses some words of its own:
//   - "In" means into the sandbox, and "out" means to the worker.
//   - The work is the worktree's files that git does not ignore, and the home is the agent's own folder.
//   - The clone is the git repository inside the sandbox.
//   - A version is a file's mode, size and checksum (its sum). A table maps names to versions.
//   - The ledger is the worker's record of the versions on which both sides last agreed.
//   - A folder in the sandbox counts as filled once the first copy into it is complete.
package filesync

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/sandboxrepo"
)

// Plan says what a sandbox gets a copy of. It is saved as JSON.
type Plan struct {
	Dir      string        `json:"dir"`                // the folder on the worker
	Checkout *git.Worktree `json:"checkout,omitempty"` // the session's checkout, if it has one
	// Trial means that Dir is the temporary checkout in which a landing tests its merge. That
	// checkout is copied in, with a working git folder, and nothing is copied out.
	Trial bool     `json:"trial,omitempty"`
	Copy  []string `json:"copy,omitempty"` // patterns of ignored files to copy in too
	Home  string   `json:"home,omitempty"` // the agent's own files, kept from run to run
	// ExtraFiles names files in Dir to keep in sync from now on, even if git ignores them.
	ExtraFiles []string `json:"also,omitempty"`
	QuotaBytes int64    `json:"room,omitempty"` // how much the sandbox may add to the worker's disk; 0 for defaultQuota
}

const defaultQuota = 4 << 30

// CodeLeftInside is the problem code of a Sync that could not copy some work out, so that it exists only in the
// sandbox.
const CodeLeftInside = "work_left_inside"

// Opener opens a stream to Serve. Closing it ends the call.
type Opener func(context.Context) (io.ReadWriteCloser, error)

// Depth says how much a Sync copies out of the sandbox.
type Depth int

// The depths. Each one includes what the earlier ones copy.
const (
	DepthWork Depth = iota // the work and its commits; cheap enough to run whenever the diff is viewed
	DepthTurn              // also the agent's home folder
	DepthLast              // everything worth keeping from a sandbox that is about to be deleted
)

// Sync copies to each side what has changed on the other side since the last Sync. state is a folder
// for Sync's own records, which must be empty for each new sandbox. Sync can be repeated after a kill
// at any point, and waits for other processes that sync the same folder.
func (p Plan) Sync(ctx context.Context, state string, open Opener, depth Depth) error {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}
	// Lock the folder itself, because a session's sandbox and a job's may share it.
	lock := flock.New(p.Dir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("copy files to and from the sandbox: %w", err)
	}
	defer lock.Close()

	s := &syncer{Plan: p, ledger: newLedger(), ctx: ctx, stateDir: state, depth: depth}
	s.cloned = p.Checkout != nil && p.Checkout.Owned
	if err := load(filepath.Join(state, "ledger"), s.ledger); err != nil {
		return err
	}
	stream, err := open(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	stop := context.AfterFunc(ctx, func() { _ = stream.Close() })
	defer stop()
	s.guest = newRemote(stream, s.cloned)

	if err := s.run(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("copy files to and from the sandbox: %w", err))
	}
	return s.notCopiedError()
}

// syncer is the state of one Sync.
type syncer struct {
	Plan
	*ledger
	ctx      context.Context
	stateDir string
	depth    Depth
	cloned   bool // the sandbox has a git clone, and not only files
	guest    *remote

	dirty             bool     // the ledger needs saving
	intents           []string // the files of the intents that were saved
	needsAnotherRound bool     // there is more to copy, or something to try again
	distrusted        bool     // the worktree is known to be distrusted (see git.Worktree.Distrust)
	notCopied         []string // what can't be copied out, and why
}

// maxRounds limits how often one Sync retries files that keep changing.
const maxRounds = 3

func (s *syncer) run() (err error) {
	for _, name := range s.ExtraFiles {
		s.Wanted[path.Clean(name)] = entry{Mode: kindFile}
	}
	for range maxRounds {
		s.needsAnotherRound = false
		s.notCopied = nil
		err = s.round()
		if err != nil || !s.needsAnotherRound {
			break
		}
	}
	if s.dirty {
		err = cmp.Or(err, s.save())
	}
	if err != nil {
		return err
	}
	for _, file := range s.intents {
		_ = os.Remove(file) // An intent that stays is harmless, because it agrees with the ledger.
	}
	return nil
}

// round syncs the commits before the files. A commit that is made between the two steps
// then shows as changed files, and never looks as if it had been undone.
func (s *syncer) round() error {
	var historyErr error
	if s.cloned {
		repo, err := sandboxrepo.Open(*s.Checkout, s.Dir, filepath.Join(s.stateDir, "objects"))
		if err != nil {
			return err
		}
		historyErr = s.syncHistory(repo)
		if historyErr != nil && !s.Filled {
			return historyErr
		}
	}
	return cmp.Or(historyErr, s.syncWork(), s.syncHome())
}

// ignoreIfLastSync ignores a failure to copy something into a sandbox that is about to be deleted, unless the stream
// itself has failed.
func (s *syncer) ignoreIfLastSync(err error) error {
	if s.depth == DepthLast {
		return s.guest.err
	}
	return err
}

// distrust makes the worktree distrusted, so that Andon's git runs no program that the sandbox's files could
// choose.
func (s *syncer) distrust() error {
	if !s.cloned || s.distrusted {
		return nil
	}
	err := s.Checkout.Distrust(s.ctx)
	s.distrusted = err == nil
	return err
}

func (s *syncer) scope() scope {
	return scope{Ignoring: s.Checkout != nil && s.Checkout.Repo != "", Exclude: s.Exclude}
}

// recordNotCopied records work that can't be copied out.
func (s *syncer) recordNotCopied(name, why string) {
	if !s.Trial {
		s.notCopied = append(s.notCopied, printable(name)+": "+why)
	}
}

func (s *syncer) notCopiedError() error {
	if len(s.notCopied) == 0 {
		return nil
	}
	what := slices.Min(s.notCopied)
	if len(s.notCopied) > 1 {
		what += fmt.Sprintf(" (and %d more)", len(s.notCopied)-1)
	}
	return api.Conflict(CodeLeftInside, "some work can't be copied out of the sandbox: %s", what).
		WithHint("fix, delete or ignore it there, then try again")
}
