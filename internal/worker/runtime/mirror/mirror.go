// Package mirror keeps a worktree and its copy in a sandbox the same. The
// sandbox is not trusted: nothing that it sends can reach beyond the worktree and its branch.
package mirror

import (
	"context"
	"errors"
	"io"

	"github.com/andon/andon/internal/worker/git"
)

// Plan says what a sandbox gets a copy of. It is saved as JSON.
type Plan struct {
	Dir      string        `json:"dir"`                // any folder
	Checkout *git.Worktree `json:"checkout,omitempty"` // the session's, if it has one
	// Trial says that Dir is a landing's trial checkout of that repo: it goes in, with git working, and nothing comes out.
	Trial bool     `json:"trial,omitempty"`
	Copy  []string `json:"copy,omitempty"` // the ignored files that go in too
	Home  string   `json:"home,omitempty"` // the agent's own files, kept from run to run
}

// Opener opens a stream to Serve. Closing it ends the call.
type Opener func(context.Context) (io.ReadWriteCloser, error)

// Depth says how much a Sync brings out.
type Depth int

// The depths.
const (
	Work Depth = iota // the work and its commits; cheap enough for every look at the diff
	Turn              // the agent's home too
	Last              // all that is worth keeping of a sandbox that is about to be deleted
)

// Sync brings each side's changes since the last Sync to the other. state is a
// folder of its own, which starts empty with each new sandbox. It can be
// repeated after a kill at any point, and takes turns with other processes.
func (p Plan) Sync(ctx context.Context, state string, open Opener, depth Depth) error {
	return errors.ErrUnsupported
}

// Serve answers one stream inside the sandbox.
func Serve(stream io.ReadWriter, work, home string) error { return errors.ErrUnsupported }
