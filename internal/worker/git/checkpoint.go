package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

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
}

var savers keyed[saver] // by scratch folder

func (w Worktree) checkpointRefs() string { return w.ownRefs("checkpoints") + "/" }

// Save commits the files under a ref of ours, on top of HEAD. If they are as it
// last saved them it gives that commit, unless exact is set and HEAD has moved.
func (w Worktree) Save(ctx context.Context, exact bool) (saved api.Saved, err error) {
	err = w.withSaver(ctx, func(s *saver) error {
		head, err := s.look(ctx)
		if err != nil {
			return err
		}
		if s.last.Tree != s.view.tree || exact && s.last.Head != head {
			err = s.commit(ctx, w, s.view.tree, head)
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
		tree, err := treeOf(ctx, s.view.git, cmp.Or(w.StartFiles, w.BaseCommit))
		if err == nil && s.last.Tree != tree {
			err = s.commit(ctx, w, tree, w.startCommit())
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

// look brings the view's tree up to date, and gives HEAD.
func (s *saver) look(ctx context.Context) (head string, err error) {
	st, err := s.view.status(ctx, "--no-renames")
	if err != nil {
		return "", err
	}
	return st.head, s.view.writeTree(ctx, st)
}

func (s *saver) commit(ctx context.Context, w Worktree, tree, head string) error {
	git := s.view.trees()
	commit, err := commitTree(ctx, git, tree, "Checkpoint of session "+w.ID+" at "+time.Now().UTC().Format(time.DateTime), head)
	if err == nil {
		err = git.run(ctx, "update-ref", w.checkpointRefs()+strconv.Itoa(s.number+1), commit, "")
	}
	if err == nil {
		s.last, s.number = api.Saved{Commit: commit, Tree: tree, Head: head}, s.number+1
	}
	return err
}

// newestCheckpoint gives zeros if there is none.
func (w Worktree) newestCheckpoint(ctx context.Context, git runner) (newest api.Saved, number int, err error) {
	line, err := git.text(ctx, "for-each-ref", "--count=1", "--sort=-version:refname",
		"--format=%(refname:lstrip=-1) %(objectname) %(tree) %(parent)", w.checkpointRefs())
	_, _ = fmt.Sscan(line, &number, &newest.Commit, &newest.Tree, &newest.Head) // One from before the first commit has no parent.
	return newest, number, err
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

func (w Worktree) keptRef(files api.Saved) string { return w.keptRefs() + files.Tree[:12] }

// keep adds a kept ref, unless a commit has the same files.
func (w Worktree) keep(ctx context.Context, git runner, files api.Saved) error {
	if committed, err := sameFiles(ctx, git, files.Head, files.Tree); err != nil || committed {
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
	past, err := w.landings(ctx, git)
	if err != nil {
		return err
	}
	if landed, err := past.cover(ctx, git, newest.Tree, newest.Head); err != nil || landed {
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
