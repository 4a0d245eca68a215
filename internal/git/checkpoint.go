package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/keylock"
)

// maxNamed bounds a list of paths that goes into the log.
const maxNamed = 100

// saver is what we remember of a worktree between checkpoints. Unlike the
// watcher's, its view writes objects to the repository. All of it is a cache.
type saver struct {
	view     *view
	last     checkpoint // the newest
	message  string     // its commit's, if this process made it
	secrets  secretGuard
	filtered bool // see verbatimTree; it is of the last look

	stripped   []string    // see strippedFiles
	strippedIn fs.FileInfo // the index that they were found in
}

// checkpoint is one of a session's numbered refs.
type checkpoint struct {
	api.Saved
	number int
}

var (
	savers     sync.Map              // of *saver, by scratch folder
	saverLocks keylock.Locks[string] // guards each saver, by scratch folder
)

// forgetSaver frees the memory that is kept for a worktree between checkpoints.
func forgetSaver(w Worktree) { savers.Delete(w.Scratch) }

func (w Worktree) checkpointRefs() string { return w.ownRefs("checkpoints") + "/" }

// Save commits the files under a ref of ours, on top of HEAD. If they are as it
// last saved them, on the same HEAD, it gives that commit.
func (w Worktree) Save(ctx context.Context) (saved api.Saved, err error) {
	release, err := w.HoldStill(ctx)
	if err != nil {
		return saved, err
	}
	defer release()
	err = w.withSaver(ctx, func(s *saver) error {
		err := s.saveIfChanged(ctx, w)
		saved = s.last.Saved
		saved.LeftOut = named(s.view.unread)
		return err
	})
	return saved, explainWrite(err, "save the files in "+w.Path)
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
		start.Head = w.startCommit()
		if err == nil && s.last.Bytes() != start.Bytes() {
			err = s.commit(ctx, w, start, start.Verbatim != "")
		}
		saved = s.last.Saved
		return err
	})
	return saved, explainWrite(err, "save the files in "+w.Path)
}

// withSaver tries a second time from a new view: the user's gc may have taken an object that the old one names.
func (w Worktree) withSaver(ctx context.Context, use func(*saver) error) error {
	unlock, err := saverLocks.Lock(ctx, w.Scratch)
	if err != nil {
		return err
	}
	defer unlock()
	stored, _ := savers.LoadOrStore(w.Scratch, new(saver))
	s := stored.(*saver)
	for range 2 {
		err = s.open(ctx, w)
		if err == nil {
			err = use(s)
		}
		if _, final := errors.AsType[*api.Problem](err); err == nil || final || errors.Is(err, ErrPartlyWritten) {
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
	s.view, s.message, s.secrets = v, "", secretGuard{w: w}
	s.last, err = w.newestCheckpoint(ctx, v.git)
	return err
}

// saveIfChanged also records a HEAD that has moved, against which a deleted folder would be remade.
func (s *saver) saveIfChanged(ctx context.Context, w Worktree) error {
	now, err := s.look(ctx)
	if err != nil {
		return err
	}
	unchanged := s.last.Bytes() == now.Bytes() && s.last.Head == now.Head && s.last.HalfDone == now.HalfDone
	if unchanged && (s.message == "" || s.message == w.checkpointMessage()) {
		return nil
	}
	return s.commit(ctx, w, now, s.filtered)
}

// look writes the files as trees.
func (s *saver) look(ctx context.Context) (now api.Saved, err error) {
	operation := operationIn(ctx, s.view.gitDir) // It may end, or begin, while the files are read.
	st, err := s.view.status(ctx, "--no-renames")
	if err == nil {
		err = s.view.writeTree(ctx, st)
	}
	now.Tree, now.Head = s.view.tree, st.head
	now.HalfDone = cmp.Or(operation, halfDoneIn(ctx, s.view.gitDir, st))
	if err != nil || st.head == "" {
		return now, err
	}
	if s.strippedIn != s.view.mirrored {
		s.stripped, err = s.view.strippedFiles(ctx)
		if err != nil {
			return now, err
		}
		s.strippedIn = s.view.mirrored
	}
	now.Verbatim, s.filtered, err = s.view.verbatimTree(ctx, st, s.stripped)
	return now, err
}

func (s *saver) commit(ctx context.Context, w Worktree, files api.Saved, filtered bool) (err error) {
	git, message := s.view.trees(), w.checkpointMessage()
	var verbatim string
	if files.Verbatim != "" {
		verbatim, err = commitTree(ctx, git, files.Verbatim, "The files as they were on disk", files.Head)
		if err != nil {
			return err
		}
	}
	files.Commit, err = commitTree(ctx, git, files.Tree, message+halfDoneTrailers(s.view.gitDir, files), files.Head, verbatim)
	if err != nil {
		return err
	}
	public, err := s.secrets.publicCommit(ctx, git, files, filtered)
	if err != nil {
		return err
	}
	next := checkpoint{Saved: files, number: s.last.number + 1}
	if err := git.run(ctx, "update-ref", w.checkpointRefs()+strconv.Itoa(next.number), public, ""); err != nil {
		return err
	}
	s.last, s.message = next, message
	return nil
}

// newestCheckpoint gives zeros if there is none.
func (w Worktree) newestCheckpoint(ctx context.Context, git runner) (newest checkpoint, err error) {
	line, err := git.text(ctx, "for-each-ref", "--count=1", "--sort=-version:refname", "--format=%(refname:lstrip=-1) %(objectname)", w.checkpointRefs())
	var public string
	if _, none := fmt.Sscan(line, &newest.number, &public); err != nil || none != nil {
		return checkpoint{}, err
	}
	whole, err := w.wholeBehind(git, public)
	if err != nil {
		return checkpoint{}, err
	}
	newest.Saved, err = readCheckpoint(ctx, git, whole)
	return newest, err
}

func readCheckpoint(ctx context.Context, git runner, commit string) (saved api.Saved, err error) {
	if err := revive(git.commonDir(), commit); err != nil {
		return saved, err
	}
	text, err := git.text(ctx, "rev-list", "--no-walk", "--no-commit-header", "--encoding=UTF-8", "--format=%T %P%n%B", commit, "--")
	if err != nil {
		return saved, err
	}
	ids, message, _ := strings.Cut(text, "\n")
	names := append(strings.Fields(ids), "", "", "") // One from before the first commit has no parent.
	saved = api.Saved{Commit: commit, Tree: names[0], Head: names[1], HalfDone: trailerValue(message, halfDoneTrailer)}
	if names[2] != "" {
		saved.Verbatim, err = treeOf(ctx, git, names[2])
	}
	return saved, err
}

func named(paths []string) []string {
	var names []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		names = append(names, asUTF8(path))
		if len(names) == maxNamed {
			break
		}
	}
	return names
}

// A kept ref has work that is in no folder: what a rewind took away, or what was
// in a folder that has been deleted. It is named for its tree, and outlives the session.
func (w Worktree) keptRefs() string { return w.ownRefs("kept") + "/" }

func (w Worktree) keptRef(files api.Saved) string { return w.keptRefs() + files.Bytes()[:12] }

// keep adds a kept ref. Removal drops it if by then a branch has the same files.
func (w Worktree) keep(ctx context.Context, git runner, files api.Saved) error {
	return git.withConfig(durable...).run(ctx, "update-ref", w.keptRef(files), w.publicBehind(git, files.Commit))
}

// dropSpareKept deletes the kept refs whose files are those of a commit on a branch or a tag.
// The session's own branch must have been deleted by now, if it is to be.
func (w Worktree) dropSpareKept(ctx context.Context, git runner) error {
	refs, err := git.lines(ctx, "for-each-ref", "--format=%(refname)", w.keptRefs())
	if err != nil {
		return err
	}
	for _, ref := range refs {
		spare, err := w.isSpareKept(ctx, git, ref)
		if err == nil && spare {
			err = git.run(ctx, "update-ref", "-d", ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w Worktree) isSpareKept(ctx context.Context, git runner, ref string) (bool, error) {
	whole, err := w.wholeCommit(ctx, git, ref)
	if err != nil {
		return false, err
	}
	files, err := readCheckpoint(ctx, git, whole)
	if err != nil {
		return false, err
	}
	if committed, err := sameFiles(ctx, git, files.Head, files.Bytes()); err != nil || !committed {
		return false, err
	}
	return contains(ctx, git, files.Head, "--branches", "--tags", "--remotes", "--glob="+w.trashRef()+"*")
}

// keepIfDeleted keeps the newest checkpoint of a worktree whose folder is gone, unless that has landed.
func (w Worktree) keepIfDeleted(ctx context.Context, s site) error {
	if s.folder == ours {
		return nil
	}
	git := inRepo(s.commonDir)
	newest, err := w.newestCheckpoint(ctx, git)
	if err != nil || newest.Commit == "" {
		return err
	}
	if err := w.keepBeforeDeletions(ctx, git, newest); err != nil {
		return err
	}
	if landed, err := w.isSafelyOnTarget(ctx, git, newest.Tree, newest.Head); err != nil || landed {
		return err
	}
	return w.keep(ctx, git, newest.Saved)
}

// forgetCheckpoints deletes the session's checkpoints, and names the refs that are kept.
// What those lack because it looks like a secret goes to the trash folder.
func (w Worktree) forgetCheckpoints(ctx context.Context, commonDir, exportDir string) (kept []string, err error) {
	git := inRepo(commonDir)
	if err := errors.Join(w.dropSpareKept(ctx, git), w.dropExclusions(ctx, commonDir)); err != nil {
		return nil, err
	}
	refs, err := git.lines(ctx, "for-each-ref", "--format=%(refname)", w.checkpointRefs(), w.keptRefs())
	if err != nil {
		return nil, err
	}
	var deletions []string
	for _, ref := range refs {
		if strings.HasPrefix(ref, w.keptRefs()) {
			kept = append(kept, ref)
		} else {
			deletions = append(deletions, "delete "+ref)
		}
	}
	for _, ref := range kept {
		if err := w.exportPrivate(ctx, git, ref, filepath.Join(exportDir, path.Base(ref))); err != nil {
			return nil, err
		}
	}
	if len(deletions) > 0 {
		if err := git.withStdin(deletions, "\n").run(ctx, "update-ref", "--stdin"); err != nil {
			return nil, err
		}
	}
	return kept, w.dropPrivateStore(git)
}
