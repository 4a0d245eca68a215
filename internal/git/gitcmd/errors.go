package gitcmd

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/andon/andon/api"
)

// The codes of the problems that this package returns.
const (
	CodeDiskFull    = "disk_full"
	codeGitFailed   = "git_failed"
	CodeGitMissing  = "git_missing"
	CodeRepoMissing = "repo_missing"
)

// Error is a git command that did not succeed.
type Error struct {
	Stderr string // the end of what git printed

	command string
	cause   error
}

// Unwrap returns the error from running the process.
func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: %v", e.command, e.cause)
	}
	return fmt.Sprintf("git %s: %s", e.command, strings.Join(strings.Fields(e.Stderr), " "))
}

// ExitedWith reports whether err comes from a git process that exited with the given code.
func ExitedWith(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// diskFullMessages are the messages with which git reports a full disk. When a write fails during a checkout, git
// prints no cause.
var diskFullMessages = []string{
	"No space left on device", "Disk quota exceeded", "Disc quota exceeded", "Out of diskspace",
	"unable to write file", "unable to write new index file", "couldn't write '",
}

// IsDiskFull reports whether git or a system call failed for lack of disk space.
func IsDiskFull(err error) bool {
	if failure, ok := errors.AsType[*Error](err); ok {
		return slices.ContainsFunc(diskFullMessages, func(message string) bool { return strings.Contains(failure.Stderr, message) })
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Explain turns a failed git command into a problem for the user, who can usually fix the cause. The action
// completes the phrase "can't ...". A problem is returned unchanged, and any other error only gets the action as
// context.
func Explain(err error, action string) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*api.Problem](err); ok {
		return err
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		return api.Conflict(codeGitFailed, "can't %s: %v", action, failure).WithHint("fix what git reports, then try again")
	}
	return fmt.Errorf("%s: %w", action, err)
}

// ExplainWrite is like Explain, for an action that changes nothing if the disk is full.
func ExplainWrite(err error, action string) error {
	if IsDiskFull(err) {
		return api.Conflict(CodeDiskFull, "there is not enough disk space to %s, so nothing was changed", action).
			WithHint("free some disk space, then try again")
	}
	return Explain(err, action)
}

// ErrPartlyWritten means that a write to a checkout failed and could not be undone.
var ErrPartlyWritten = errors.New("some of the files were changed")

// PartlyWritten wraps ErrPartlyWritten. It keeps only the text of the cause, so that no caller can match the cause
// and conclude that nothing was changed.
func PartlyWritten(cause error) error { return fmt.Errorf("%w: %s", ErrPartlyWritten, cause.Error()) }

// RequireInstalled returns a problem if git can't be run. Without git, no folder looks like a repository.
func RequireInstalled(ctx context.Context) error {
	return Explain(Runner{}.Run(ctx, "version"), "run git")
}

// tailBuffer keeps only the end of what is written to it, which is where git prints the reason for a failure.
type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	const keep = 2048
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
