package checkpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/secretscan"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// `git push --mirror` sends every ref, so no ref that Andon makes may lead to a new secret. If a checkpoint has a
// secret, its ref points to a redacted commit, which has only the other files. The full commit stays in the
// repository, and is used by its id. No ref protects it from `git gc`, so the objects that only the full commit has
// are also copied to a private store:
//
//	.git/andon/private/ID/objects            an object store that git does not know about
//	.git/andon/private/ID/whole/REDACTED     a file with the id of the full commit
//	.git/andon/private/ID/stand-in/FULL      a file with the id of the redacted commit

func privateStores(commonDir string) string { return filepath.Join(commonDir, "andon", "private") }

func privateStore(w git.Worktree, runner gitcmd.Runner) string {
	return filepath.Join(privateStores(runner.CommonDir()), w.ID)
}

// resolveFull returns the full commit behind a ref or a redacted commit, or "" if there is no such ref.
func resolveFull(ctx context.Context, w git.Worktree, runner gitcmd.Runner, name string) (string, error) {
	public, err := runner.Resolve(ctx, name)
	if err != nil || public == "" {
		return "", err
	}
	return fullCommitOf(w, runner, public)
}

// fullCommitOf returns the full commit that a redacted commit was made from, and restores its objects. Any other
// commit is returned as it is.
func fullCommitOf(w git.Worktree, runner gitcmd.Runner, public string) (string, error) {
	full := fsutil.ReadLine(filepath.Join(privateStore(w, runner), "whole", public))
	if full == "" {
		return public, nil
	}
	return full, restorePrivateObjects(runner.CommonDir(), full)
}

// publicCommitOf returns the redacted version of a checkpoint's commit, or the commit itself if it has no secret.
func publicCommitOf(w git.Worktree, runner gitcmd.Runner, full string) string {
	return cmp.Or(fsutil.ReadLine(filepath.Join(privateStore(w, runner), "stand-in", full)), full)
}

// restorePrivateObjects finds the private store that has a commit, if there is one, and copies its objects back into
// the repository.
func restorePrivateObjects(commonDir, commit string) error {
	if !gitcmd.IsObjectID(commit) {
		return nil
	}
	stores, _ := os.ReadDir(privateStores(commonDir)) // Most repositories have none.
	for _, store := range stores {
		objects := filepath.Join(privateStores(commonDir), store.Name(), "objects")
		if fsutil.Exists(looseObject(objects, commit)) {
			return fsutil.TransferObjects(objects, filepath.Join(commonDir, "objects"), copyObject)
		}
	}
	return nil
}

func looseObject(objects, id string) string { return filepath.Join(objects, id[:2], id[2:]) }

// copyObject copies a file of an object store, unless it is one of git's temporary files.
func copyObject(from, to string) error {
	if strings.HasPrefix(filepath.Base(from), "tmp_") {
		return nil
	}
	return fsutil.CopyFile(from, to)
}

// secretGuard makes the redacted commits for one session's checkpoints. It caches the results of its scans.
type secretGuard struct {
	worktree  git.Worktree
	blobs     secretscan.Scanner
	cleanHead string // the last HEAD whose own commits had no secret
}

// maxCachedScans is how many scanned blobs a secretGuard caches before it empties the cache.
const maxCachedScans = 10000

// publicCommit returns the commit that a ref may point to: the checkpoint's own commit if it has no secret, and
// otherwise a new redacted commit. filtered means that files.Verbatim, the tree of the exact bytes on disk, has plain
// text that a filter such as git-crypt would have hidden.
func (g *secretGuard) publicCommit(ctx context.Context, runner gitcmd.Runner, files api.Saved, filtered bool) (string, error) {
	if g.blobs == nil || len(g.blobs) > maxCachedScans {
		g.blobs = secretscan.Scanner{}
	}
	parents, err := g.cleanParents(ctx, runner, files.Head)
	if err != nil {
		return "", err
	}
	var firstParent string
	if len(parents) > 0 {
		firstParent = parents[0]
	}
	secrets, err := g.blobs.Between(ctx, runner, firstParent, files.Tree, "A")
	if err != nil {
		return "", err
	}
	if len(secrets) == 0 && !filtered && slices.Equal(parents, strutil.NonEmpty([]string{files.Head})) {
		if files.Verbatim == "" {
			return files.Commit, nil
		}
		stripped, err := g.blobs.Between(ctx, runner, files.Tree, files.Verbatim, "M")
		if err != nil || len(stripped) == 0 {
			return files.Commit, err
		}
	}
	tree, err := gitcmd.TreeWithout(ctx, runner, files.Tree, secrets)
	if err != nil {
		return "", err
	}
	// The random text makes the redacted commit unique, even if another checkpoint has the same public files.
	message := "Files of session " + g.worktree.ID + ", without those that look like secrets\n\n" + rand.Text()
	redacted, err := gitcmd.CommitTree(ctx, runner, tree, message, parents...)
	if err != nil {
		return "", err
	}
	return redacted, storePrivately(ctx, g.worktree, runner, files.Commit, redacted)
}

// cleanParents returns the parents for a public commit. Usually the only parent is head. If the session's own commits
// have a secret, the parents are the commits just before them. The session may still remove the secret with an amend,
// and a checkpoint's ref must not keep the secret reachable.
func (g *secretGuard) cleanParents(ctx context.Context, runner gitcmd.Runner, head string) ([]string, error) {
	w := g.worktree
	if head == "" || head == w.BaseCommit || head == g.cleanHead {
		return strutil.NonEmpty([]string{head}), nil
	}
	own := []string{"--ignore-missing", head, "--not", "--remotes", "--glob=" + work.MarkRefs(w)}
	own = strutil.NonEmpty(append(own, w.BaseCommit, w.BaseRef))
	secrets, err := g.blobs.InCommits(ctx, runner, own...)
	if err != nil {
		return nil, err
	}
	if len(secrets) == 0 {
		g.cleanHead = head
		return []string{head}, nil
	}
	commits, err := runner.Lines(ctx, slices.Concat([]string{"rev-list", "--boundary"}, own, []string{"--"})...)
	var parents []string
	for _, commit := range commits {
		if boundary, ok := strings.CutPrefix(commit, "-"); ok {
			parents = append(parents, boundary)
		}
	}
	return parents, err
}

// storePrivately copies to the private store the objects that the full commit has and the redacted commit lacks. It
// also writes the two files that map each commit's id to the other.
func storePrivately(ctx context.Context, w git.Worktree, runner gitcmd.Runner, full, redacted string) error {
	store := privateStore(w, runner)
	objects := filepath.Join(store, "objects")
	if err := errors.Join(os.MkdirAll(filepath.Dir(store), 0o777), os.MkdirAll(objects, 0o700)); err != nil {
		return err
	}
	lacking, err := runner.Lines(ctx, "rev-list", "--objects", "--no-object-names", full, "--not", redacted, redacted+"^{tree}", "--")
	if err != nil {
		return err
	}
	lacking = slices.DeleteFunc(lacking, func(id string) bool { return fsutil.Exists(looseObject(objects, id)) })
	if len(lacking) > 0 {
		if err := copyObjects(ctx, runner, lacking, objects); err != nil {
			return err
		}
	}
	return errors.Join(
		fsutil.WriteAtomic(filepath.Join(store, "whole", redacted), []byte(full+"\n")),
		fsutil.WriteAtomic(filepath.Join(store, "stand-in", full), []byte(redacted+"\n")))
}

// copyObjects copies objects from the repository to another store, as loose objects.
func copyObjects(ctx context.Context, runner gitcmd.Runner, ids []string, objects string) error {
	pack, err := os.Create(filepath.Join(objects, "incoming"))
	if err != nil {
		return err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	if err := runner.WithStdin(ids, "\n").Write(ctx, pack, "pack-objects", "--quiet", "--stdout", "--window=0"); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	runner = runner.WithEnv("GIT_OBJECT_DIRECTORY=" + objects).WithConfig(gitcmd.DurableConfig...)
	return runner.WithInput(pack).Run(ctx, "unpack-objects", "-q")
}

// exportPrivate writes below dir the files that a ref's redacted commit lacks, or has with other bytes.
func exportPrivate(ctx context.Context, w git.Worktree, runner gitcmd.Runner, ref, dir string) error {
	public, err := runner.Resolve(ctx, ref)
	if err != nil {
		return err
	}
	full, err := fullCommitOf(w, runner, public)
	if err != nil || full == public {
		return err
	}
	files, err := readCheckpoint(ctx, runner, full)
	if err != nil {
		return err
	}
	lacking, err := gitcmd.Changes(ctx, runner, public, files.Bytes())
	if err != nil {
		return err
	}
	for _, file := range lacking {
		if err := gitcmd.WriteBlob(ctx, runner, dir, file); err != nil {
			return err
		}
	}
	return nil
}

func dropPrivateStore(w git.Worktree, runner gitcmd.Runner) error {
	store := privateStore(w, runner)
	if err := os.RemoveAll(store); err != nil {
		return err
	}
	fsutil.RemoveEmptyParents(runner.CommonDir(), "andon/private/"+w.ID)
	return nil
}
