package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/andon/andon/api"
)

// Omissions says what a fork that has just been made lacks of this worktree. leftOut is that of its checkpoint.
func (w Worktree) Omissions(ctx context.Context, fork Worktree, leftOut []string) (notices []string) {
	if len(leftOut) > 0 {
		notices = append(notices, fmt.Sprintf(
			"The fork lacks what its checkpoint left out as a nested repository, unreadable or over %d MiB: %s. Copy what you need from %s.",
			api.MaxCheckpointFile>>20, someOf(leftOut), w.Path))
	}
	top, s, err := w.checkout()
	if err != nil {
		return notices // Its ignored files went with its folder.
	}
	ignored, _ := inCheckout(top, s.gitDir).records(ctx, // They are only wanted for a notice, so a failure finds none.
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored = slices.DeleteFunc(ignored, func(name string) bool { return exists(filepath.Join(fork.Path, name)) })
	if len(ignored) > 0 {
		notices = append(notices, fmt.Sprintf("The fork lacks the ignored files of session %s: %s. Copy what you need from %s.",
			w.ID, asUTF8(someOf(ignored)), top))
	}
	return notices
}
