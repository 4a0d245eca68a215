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

// ErrPartlyWritten says that a write to a checkout failed, and could not be undone either.
var ErrPartlyWritten = errors.New("some of the files were changed")

// PartlyWritten keeps only the text of the cause, so that no caller takes it for a failure that changed nothing.
func PartlyWritten(cause error) error { return fmt.Errorf("%w: %s", ErrPartlyWritten, cause.Error()) }

const CodeDiskFull = "disk_full"

// diskFullMessages are how git reports a full disk. It gives no cause when a checkout's write fails.
var diskFullMessages = []string{
	"No space left on device", "Disk quota exceeded", "Disc quota exceeded", "Out of diskspace",
	"unable to write file", "unable to write new index file", "couldn't write '",
}

func IsDiskFull(err error) bool {
	if f, ok := errors.AsType[*Error](err); ok {
		return slices.ContainsFunc(diskFullMessages, func(message string) bool { return strings.Contains(f.Stderr, message) })
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// ExplainWrite is explain for a step that changes nothing if the disk is full.
func ExplainWrite(err error, doing string) error {
	if IsDiskFull(err) {
		return api.Conflict(CodeDiskFull, "there is not enough disk space to %s, so nothing was changed", doing).
			WithHint("free some disk space, then try again")
	}
	return Explain(err, doing)
}

// RequireInstalled says what to do if git can't be run. Without git, no folder looks like a repository.
func RequireInstalled(ctx context.Context) error {
	return Explain(Runner{}.Run(ctx, "version"), "run git")
}

const codeGitFailed = "git_failed"

const (
	CodeGitMissing  = "git_missing"
	CodeRepoMissing = "repo_missing"
)

// Explain makes a problem of a refusal by git, whose cause is mostly the user's to mend.
func Explain(err error, doing string) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*api.Problem](err); ok {
		return err
	}
	if f, ok := errors.AsType[*Error](err); ok {
		return api.Conflict(codeGitFailed, "can't %s: %v", doing, f).WithHint("fix what git reports, then try again")
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// Error is a git command that did not succeed.
type Error struct {
	command, Stderr string
	cause           error
}

func (f *Error) Unwrap() error { return f.cause }

func (f *Error) Error() string {
	if f.Stderr == "" {
		return fmt.Sprintf("git %s: %v", f.command, f.cause)
	}
	return fmt.Sprintf("git %s: %s", f.command, strings.Join(strings.Fields(f.Stderr), " "))
}

func ExitedWith(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// tailBuffer keeps the end of what is written to it, where git gives its reason.
type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	const keep = 2048
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
