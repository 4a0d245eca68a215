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

// `git push --mirror` sends every ref, so no ref of ours may lead to a new secret. For a commit that has
// one, the ref names a stand-in: a commit of the other files. The whole commit stays in the repository,
// where it is used by its id. Since gc may then take it, what only it has is also in a private store:
//
//	.git/andon/private/ID/objects            an object store that git does not know of
//	.git/andon/private/ID/whole/STAND-IN     a file with the id of the whole commit
//	.git/andon/private/ID/stand-in/WHOLE     and the other way round

func privateStores(commonDir string) string { return filepath.Join(commonDir, "andon", "private") }

func privateStore(w git.Worktree, runner gitcmd.Runner) string {
	return filepath.Join(privateStores(runner.CommonDir()), w.ID)
}

// resolveFull returns the commit that a ref or a stand-in stands for, or "" if there is no such ref.
func resolveFull(ctx context.Context, w git.Worktree, runner gitcmd.Runner, name string) (string, error) {
	public, err := runner.Resolve(ctx, name)
	if err != nil || public == "" {
		return "", err
	}
	return fullCommitOf(w, runner, public)
}

func fullCommitOf(w git.Worktree, runner gitcmd.Runner, public string) (string, error) {
	whole := fsutil.ReadLine(filepath.Join(privateStore(w, runner), "whole", public))
	if whole == "" {
		return public, nil
	}
	return whole, restorePrivateObjects(runner.CommonDir(), whole)
}

// publicCommitOf returns the stand-in of a checkpoint's commit, or the commit itself if it needs none.
func publicCommitOf(w git.Worktree, runner gitcmd.Runner, whole string) string {
	return cmp.Or(fsutil.ReadLine(filepath.Join(privateStore(w, runner), "stand-in", whole)), whole)
}

// restorePrivateObjects copies back into the repository the private store that has a commit, if any does.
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

// copyObject passes over git's temporary files.
func copyObject(from, to string) error {
	if strings.HasPrefix(filepath.Base(from), "tmp_") {
		return nil
	}
	return fsutil.CopyFile(from, to)
}

// secretGuard makes the stand-ins of one session. It remembers what it has found to be harmless.
type secretGuard struct {
	w         git.Worktree
	blobs     secretscan.Scanner
	cleanHead string
}

// maxRemembered bounds what a secretGuard knows of old versions of files.
const maxRemembered = 10000

// publicCommit returns the commit of some files if any ref may name it, and otherwise its stand-in.
// filtered says that their verbatim tree has bytes which a filter, such as git-crypt's, would have hidden.
func (g *secretGuard) publicCommit(ctx context.Context, runner gitcmd.Runner, files api.Saved, filtered bool) (string, error) {
	if g.blobs == nil || len(g.blobs) > maxRemembered {
		g.blobs = secretscan.Scanner{}
	}
	parents, err := g.cleanParents(ctx, runner, files.Head)
	if err != nil {
		return "", err
	}
	secrets, err := g.blobs.Between(ctx, runner, append(parents, "")[0], files.Tree, "A")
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
	// The message makes it one commit's stand-in, even if another has the same public files.
	standIn, err := gitcmd.CommitTree(ctx, runner, tree, "Files of session "+g.w.ID+", without those that look like secrets\n\n"+rand.Text(), parents...)
	if err != nil {
		return "", err
	}
	return standIn, storePrivately(ctx, g.w, runner, files.Commit, standIn)
}

// cleanParents returns head, unless the session's own commits have a secret. The session may yet amend
// that away, and then our ref must not be what keeps it. So it returns the commits that they start from.
func (g *secretGuard) cleanParents(ctx context.Context, runner gitcmd.Runner, head string) ([]string, error) {
	w := g.w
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

// storePrivately copies the objects that a commit has and its stand-in lacks.
func storePrivately(ctx context.Context, w git.Worktree, runner gitcmd.Runner, whole, standIn string) error {
	store := privateStore(w, runner)
	objects := filepath.Join(store, "objects")
	if err := errors.Join(os.MkdirAll(filepath.Dir(store), 0o777), os.MkdirAll(objects, 0o700)); err != nil {
		return err
	}
	lacking, err := runner.Lines(ctx, "rev-list", "--objects", "--no-object-names", whole, "--not", standIn, standIn+"^{tree}", "--")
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
		fsutil.WriteAtomic(filepath.Join(store, "whole", standIn), []byte(whole+"\n")),
		fsutil.WriteAtomic(filepath.Join(store, "stand-in", whole), []byte(standIn+"\n")))
}

// copyObjects writes objects of the repository, loose, in another store.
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
	runner = runner.WithInput(pack)
	return runner.Run(ctx, "unpack-objects", "-q")
}

// exportPrivate writes in dir the files that a ref's stand-in lacks or has in another form.
func exportPrivate(ctx context.Context, w git.Worktree, runner gitcmd.Runner, ref, dir string) error {
	public, err := runner.Resolve(ctx, ref)
	if err != nil {
		return err
	}
	whole, err := fullCommitOf(w, runner, public)
	if err != nil || whole == public {
		return err
	}
	files, err := read(ctx, runner, whole)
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
