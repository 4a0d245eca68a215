package checkpoint

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// CheckRewind returns a problem if the files can't be rewound to a checkpoint's commit now.
func CheckRewind(ctx context.Context, w git.Worktree, commit string) error {
	top, s, err := w.RequireCheckout()
	if err != nil {
		return err
	}
	if operation := gitcmd.OperationIn(ctx, s.GitDir); operation != "" {
		return api.Conflict(api.CodeHalfDone, "the worktree has a half-done %s", operation).
			WithHint("finish or abort it first, or fork the session from a checkpoint that was made before it began")
	}
	runner := gitcmd.InCheckout(top, s.GitDir)
	unmerged, err := runner.Text(ctx, "ls-files", "--unmerged")
	if err != nil {
		return err
	}
	// The checkpoint that undoes the rewind would be half-done, and so could not be rewound to.
	if unmerged != "" {
		return api.Conflict(api.CodeHalfDone, "the worktree has unresolved conflicts").WithHint("resolve them first, and mark that with `git add`")
	}
	return Require(ctx, runner, commit)
}

// Rewind replaces the files with the files of the target checkpoint. The argument saved is a checkpoint of the
// current files. Only the files that are in saved are replaced: every other path is left alone, and returned in kept.
//
// Rewind does not move HEAD, and changes the index only as stageIndexOnlyChanges describes. If it fails, no file has
// changed, unless the error is gitcmd.ErrPartlyWritten.
func Rewind(ctx context.Context, w git.Worktree, saved, target api.Saved) (kept []string, err error) {
	release, err := w.PauseSync(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	err = withSaver(ctx, w, func(s *saver) (err error) {
		kept, err = rewind(ctx, w, s, saved, target)
		return err
	})
	return kept, gitcmd.ExplainWrite(err, "put back the files in "+w.Path)
}

func rewind(ctx context.Context, w git.Worktree, s *saver, saved, to api.Saved) (kept []string, _ error) {
	v := s.view
	if err := errors.Join(Require(ctx, v.Git, saved.Commit), Require(ctx, v.Git, to.Commit)); err != nil {
		return nil, err
	}
	now, err := s.writeTrees(ctx)
	if err != nil {
		return nil, err
	}
	written, err := gitcmd.Changes(ctx, v.WithoutIndex(), saved.Bytes(), now.Bytes())
	if err != nil {
		return nil, err
	}
	r := &restoration{View: v, protected: strutil.Set(v.Unread, to.LeftOut, slices.Collect(maps.Keys(gitcmd.PathsOf(written))))}
	changes, err := gitcmd.Changes(ctx, v.WithoutIndex(), now.Bytes(), to.Bytes())
	if err != nil {
		return nil, err
	}
	ignored, err := planIgnored(ctx, w, r, changes)
	if err != nil {
		return nil, err
	}
	err = whileKeeping(ctx, w, v.WithoutIndex(), saved, func() error {
		return ignored.keepIgnoredDuring(ctx, func() error { return r.apply(ctx, changes, to) })
	})
	if err != nil {
		return nil, err
	}
	kept = strutil.Sample(slices.Concat(r.skipped, v.Unread))

	// The files are restored, so the rewind has succeeded. A failure below does little harm: an extra ref stays, or a
	// deleted folder would be restored with the files from before the rewind.
	if err := s.saveIfChanged(ctx, w); err != nil {
		s.view = nil
	} else if len(r.skipped) == 0 { // If a path was skipped, the kept ref is still needed.
		_ = v.WithoutIndex().Run(ctx, "update-ref", "-d", keptRef(w, to))
	}
	return kept, nil
}

// whileKeeping adds a kept ref for the files that change replaces, and runs change. If change fails without changing
// any file, the ref is deleted again.
func whileKeeping(ctx context.Context, w git.Worktree, runner gitcmd.Runner, files api.Saved, change func() error) error {
	earlier, err := runner.Resolve(ctx, keptRef(w, files))
	if err != nil {
		return err
	}
	if err := addKeptRef(ctx, w, runner, files); err != nil {
		return err
	}
	err = change()
	if err != nil && earlier == "" && !errors.Is(err, gitcmd.ErrPartlyWritten) {
		_ = runner.Run(context.WithoutCancel(ctx), "update-ref", "-d", keptRef(w, files))
	}
	return err
}
