package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
)

// maxNamed bounds a list of paths that goes into the log.
const maxNamed = 100

// saver is what we remember of a worktree between checkpoints. Unlike the
// watcher's, its view writes objects to the repository. All of it is a cache.
type saver struct {
	gate
	view   *view
	last   api.Saved // what the newest ref names
	number int       // and the name of that ref

	stripped   []string    // see strippedFiles
	strippedIn fs.FileInfo // the index that they were found in
}

var savers keyed[saver] // by scratch folder

func (w Worktree) checkpointRefs() string { return w.ownRefs("checkpoints") + "/" }

// Save commits the files under a ref of ours, on top of HEAD. If they are as it
// last saved them it gives that commit, unless exact is set and HEAD has moved.
func (w Worktree) Save(ctx context.Context, exact bool) (saved api.Saved, err error) {
	release, err := w.HoldStill(ctx)
	if err != nil {
		return saved, err
	}
	defer release()
	err = w.withSaver(ctx, func(s *saver) error {
		now, err := s.look(ctx)
		if err == nil && (s.last.Bytes() != now.Bytes() || exact && s.last.Head != now.Head) {
			err = s.commit(ctx, w, now)
		}
		saved = s.last
		saved.LeftOut = named(s.view.unread)
		return err
	})
	return saved, explain(err, "save the files in "+w.Path)
}

// SaveStart is Save for a worktree that has just been made. It reads no file, so
// the session may be at work in them already.
func (w Worktree) SaveStart(ctx context.Context) (saved api.Saved, err error) {
	err = w.withSaver(ctx, func(s *saver) error {
		var start api.Saved
		var err error
		if w.StartFiles != "" {
			start, err = readCheckpoint(ctx, s.view.git, w.StartFiles)
		} else {
			start.Tree, err = treeOf(ctx, s.view.git, w.BaseCommit)
		}
		if start.Head = w.startCommit(); err == nil && s.last.Bytes() != start.Bytes() {
			err = s.commit(ctx, w, start)
		}
		saved = s.last
		return err
	})
	return saved, explain(err, "save the files in "+w.Path)
}

// withSaver tries a second time from a new view: the user's gc may have taken an object that the old one names.
func (w Worktree) withSaver(ctx context.Context, use func(*saver) error) (err error) {
	s := savers.get(w.Scratch)
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	for range 2 {
		if err = s.open(ctx, w); err == nil {
			err = use(s)
		}
		if _, final := errors.AsType[*api.Problem](err); err == nil || final {
			break
		}
		s.view = nil
	}
	return err
}

func (s *saver) open(ctx context.Context, w Worktree) error {
	top, site, err := w.checkout()
	if err != nil || s.view != nil && s.view.gitDir == site.gitDir && exists(s.view.dir) {
		return err
	}
	v, err := newView(top, site.gitDir, filepath.Join(w.Scratch, "save"))
	if err != nil {
		return err
	}
	v.git, v.bounded = v.git.withConfig(durable...), true
	s.view = v
	s.last, s.number, err = w.newestCheckpoint(ctx, v.git)
	return err
}

// look writes the files as trees.
func (s *saver) look(ctx context.Context) (now api.Saved, err error) {
	st, err := s.view.status(ctx, "--no-renames")
	if err == nil {
		err = s.view.writeTree(ctx, st)
	}
	if now.Tree, now.Head = s.view.tree, st.head; err != nil || st.head == "" {
		return now, err
	}
	if s.strippedIn != s.view.mirrored {
		if s.stripped, err = s.view.strippedFiles(ctx); err != nil {
			return now, err
		}
		s.strippedIn = s.view.mirrored
	}
	now.Verbatim, err = s.view.verbatimTree(ctx, st, s.stripped)
	return now, err
}

func (s *saver) commit(ctx context.Context, w Worktree, files api.Saved) (err error) {
	git := s.view.trees()
	var verbatim string
	if files.Verbatim != "" {
		verbatim, err = commitTree(ctx, git, files.Verbatim, "The files as they were on disk", files.Head)
	}
	if err == nil {
		files.Commit, err = commitTree(ctx, git, files.Tree, w.checkpointMessage(), files.Head, verbatim)
	}
	if err == nil {
		err = git.run(ctx, "update-ref", w.checkpointRefs()+strconv.Itoa(s.number+1), files.Commit, "")
	}
	if err == nil {
		s.last, s.number = files, s.number+1
	}
	return err
}

// newestCheckpoint gives zeros if there is none.
func (w Worktree) newestCheckpoint(ctx context.Context, git runner) (newest api.Saved, number int, err error) {
	line, err := git.text(ctx, "for-each-ref", "--count=1", "--sort=-version:refname", "--format=%(refname:lstrip=-1) %(objectname)", w.checkpointRefs())
	if _, none := fmt.Sscan(line, &number, &newest.Commit); err != nil || none != nil {
		return api.Saved{}, 0, err
	}
	newest, err = readCheckpoint(ctx, git, newest.Commit)
	return newest, number, err
}

func readCheckpoint(ctx context.Context, git runner, commit string) (saved api.Saved, err error) {
	names, err := git.lines(ctx, "rev-parse", commit+"^{tree}", commit+"^@")
	if err != nil {
		return saved, err
	}
	names = append(names, "", "") // One from before the first commit has no parent.
	if saved = (api.Saved{Commit: commit, Tree: names[0], Head: names[1]}); names[2] != "" {
		saved.Verbatim, err = treeOf(ctx, git, names[2])
	}
	return saved, err
}

func named(paths []string) []string {
	var names []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if names = append(names, asUTF8(path)); len(names) == maxNamed {
			break
		}
	}
	return names
}

// A kept ref has work that is in no folder: what a rewind took away, or what was
// in a folder that has been deleted. It is named for its tree, and outlives the session.
func (w Worktree) keptRefs() string { return w.ownRefs("kept") + "/" }

func (w Worktree) keptRef(files api.Saved) string { return w.keptRefs() + files.Bytes()[:12] }

// keep adds a kept ref, unless a commit has the same files.
func (w Worktree) keep(ctx context.Context, git runner, files api.Saved) error {
	if committed, err := sameFiles(ctx, git, files.Head, files.Bytes()); err != nil || committed {
		return err
	}
	return git.withConfig(durable...).run(ctx, "update-ref", w.keptRef(files), files.Commit)
}

// keepIfDeleted keeps the newest checkpoint of a worktree whose folder is gone, unless that has landed.
func (w Worktree) keepIfDeleted(ctx context.Context, s site) error {
	if s.folder == ours {
		return nil
	}
	git := inRepo(s.commonDir)
	newest, _, err := w.newestCheckpoint(ctx, git)
	if err != nil || newest.Commit == "" {
		return err
	}
	if landed, err := w.isSafelyOnTarget(ctx, git, newest.Tree, newest.Head); err != nil || landed {
		return err
	}
	return w.keep(ctx, git, newest)
}

// forgetCheckpoints deletes the session's checkpoints, and names the refs that are kept.
func (w Worktree) forgetCheckpoints(ctx context.Context, commonDir string) (kept []string, err error) {
	git := inRepo(commonDir)
	refs, err := git.lines(ctx, "for-each-ref", "--format=%(refname)", w.checkpointRefs(), w.keptRefs())
	var deletions []string
	for _, ref := range refs {
		if strings.HasPrefix(ref, w.keptRefs()) {
			kept = append(kept, ref)
		} else {
			deletions = append(deletions, "delete "+ref)
		}
	}
	if err == nil && len(deletions) > 0 {
		err = git.withStdin(deletions, "\n").run(ctx, "update-ref", "--stdin")
	}
	return kept, err
}
