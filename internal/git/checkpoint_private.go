package git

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
	"github.com/andon/andon/internal/lib/disk"
)

// `git push --mirror` sends every ref, so no ref of ours may lead to a new secret. For a commit that has
// one, the ref names a stand-in: a commit of the other files. The whole commit stays in the repository,
// where it is used by its id. Since gc may then take it, what only it has is also in a private store:
//
//	.git/andon/private/ID/objects            an object store that git does not know of
//	.git/andon/private/ID/whole/STAND-IN     a file with the id of the whole commit
//	.git/andon/private/ID/stand-in/WHOLE     and the other way round

func privateStores(commonDir string) string { return filepath.Join(commonDir, "andon", "private") }

func (w Worktree) privateStore(git runner) string {
	return filepath.Join(privateStores(git.commonDir()), w.ID)
}

// commonDir returns the shared git folder of the repository in which the runner works.
func (r runner) commonDir() string {
	for _, variable := range slices.Backward(r.env) {
		if gitDir, ok := strings.CutPrefix(variable, "GIT_DIR="); ok {
			return commonDirOf(gitDir)
		}
	}
	return ""
}

// wholeCommit returns the commit that a ref or a stand-in stands for, or "" if there is no such ref.
func (w Worktree) wholeCommit(ctx context.Context, git runner, name string) (string, error) {
	public, err := git.resolve(ctx, name)
	if err != nil || public == "" {
		return "", err
	}
	return w.wholeBehind(git, public)
}

func (w Worktree) wholeBehind(git runner, public string) (string, error) {
	whole := readLine(filepath.Join(w.privateStore(git), "whole", public))
	if whole == "" {
		return public, nil
	}
	return whole, revive(git.commonDir(), whole)
}

// publicBehind returns the stand-in of a checkpoint's commit, or the commit itself if it needs none.
func (w Worktree) publicBehind(git runner, whole string) string {
	return cmp.Or(readLine(filepath.Join(w.privateStore(git), "stand-in", whole)), whole)
}

// revive copies back into the repository the private store that has a commit, if any does.
func revive(commonDir, commit string) error {
	if !isObjectID(commit) {
		return nil
	}
	stores, _ := os.ReadDir(privateStores(commonDir)) // Most repositories have none.
	for _, store := range stores {
		objects := filepath.Join(privateStores(commonDir), store.Name(), "objects")
		if exists(looseObject(objects, commit)) {
			return transferObjects(objects, filepath.Join(commonDir, "objects"), copyObject)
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
	return copyFile(from, to)
}

// secretGuard makes the stand-ins of one session. It remembers what it has found to be harmless.
type secretGuard struct {
	w         Worktree
	blobs     secretScanner
	cleanHead string
}

// maxRemembered bounds what a secretGuard knows of old versions of files.
const maxRemembered = 10000

// publicCommit returns the commit of some files if any ref may name it, and otherwise its stand-in.
// filtered says that their verbatim tree has bytes which a filter, such as git-crypt's, would have hidden.
func (g *secretGuard) publicCommit(ctx context.Context, git runner, files api.Saved, filtered bool) (string, error) {
	if g.blobs == nil || len(g.blobs) > maxRemembered {
		g.blobs = secretScanner{}
	}
	parents, err := g.cleanParents(ctx, git, files.Head)
	if err != nil {
		return "", err
	}
	secrets, err := g.blobs.between(ctx, git, append(parents, "")[0], files.Tree, "A")
	if err != nil {
		return "", err
	}
	if len(secrets) == 0 && !filtered && slices.Equal(parents, present([]string{files.Head})) {
		if files.Verbatim == "" {
			return files.Commit, nil
		}
		stripped, err := g.blobs.between(ctx, git, files.Tree, files.Verbatim, "M")
		if err != nil || len(stripped) == 0 {
			return files.Commit, err
		}
	}
	tree, err := treeWithout(ctx, git, files.Tree, secrets)
	if err != nil {
		return "", err
	}
	// The message makes it one commit's stand-in, even if another has the same public files.
	standIn, err := commitTree(ctx, git, tree, "Files of session "+g.w.ID+", without those that look like secrets\n\n"+rand.Text(), parents...)
	if err != nil {
		return "", err
	}
	return standIn, g.w.storePrivately(ctx, git, files.Commit, standIn)
}

// cleanParents returns head, unless the session's own commits have a secret. The session may yet amend
// that away, and then our ref must not be what keeps it. So it returns the commits that they start from.
func (g *secretGuard) cleanParents(ctx context.Context, git runner, head string) ([]string, error) {
	w := g.w
	if head == "" || head == w.BaseCommit || head == g.cleanHead {
		return present([]string{head}), nil
	}
	own := []string{"--ignore-missing", head, "--not", "--remotes", "--glob=" + w.landedRefs()}
	own = present(append(own, w.BaseCommit, w.BaseRef))
	secrets, err := g.blobs.inCommits(ctx, git, own...)
	if err != nil {
		return nil, err
	}
	if len(secrets) == 0 {
		g.cleanHead = head
		return []string{head}, nil
	}
	commits, err := git.lines(ctx, slices.Concat([]string{"rev-list", "--boundary"}, own, []string{"--"})...)
	var parents []string
	for _, commit := range commits {
		if boundary, ok := strings.CutPrefix(commit, "-"); ok {
			parents = append(parents, boundary)
		}
	}
	return parents, err
}

// treeWithout returns a tree less some paths.
func treeWithout(ctx context.Context, git runner, tree string, paths []string) (string, error) {
	entries := make([]string, len(paths))
	for i, path := range paths {
		entries[i] = "0 " + strings.Repeat("0", len(tree)) + "\t" + path
	}
	return editTree(ctx, git, tree, entries)
}

// editTree returns a tree with some entries changed. They are lines for update-index --index-info.
func editTree(ctx context.Context, git runner, tree string, entries []string) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	dir, remove, err := disk.TempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	git = git.withIndex(filepath.Join(dir, "index"))
	if err := git.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := updateEntries(ctx, git, entries); err != nil {
		return "", err
	}
	return git.text(ctx, "write-tree")
}

// storePrivately copies the objects that a commit has and its stand-in lacks.
func (w Worktree) storePrivately(ctx context.Context, git runner, whole, standIn string) error {
	store := w.privateStore(git)
	objects := filepath.Join(store, "objects")
	if err := errors.Join(os.MkdirAll(filepath.Dir(store), 0o777), os.MkdirAll(objects, 0o700)); err != nil {
		return err
	}
	lacking, err := git.lines(ctx, "rev-list", "--objects", "--no-object-names", whole, "--not", standIn, standIn+"^{tree}", "--")
	if err != nil {
		return err
	}
	lacking = slices.DeleteFunc(lacking, func(id string) bool { return exists(looseObject(objects, id)) })
	if len(lacking) > 0 {
		if err := copyObjects(ctx, git, lacking, objects); err != nil {
			return err
		}
	}
	return errors.Join(
		writeWhole(filepath.Join(store, "whole", standIn), []byte(whole+"\n")),
		writeWhole(filepath.Join(store, "stand-in", whole), []byte(standIn+"\n")))
}

// copyObjects writes objects of the repository, loose, in another store.
func copyObjects(ctx context.Context, git runner, ids []string, objects string) error {
	pack, err := os.Create(filepath.Join(objects, "incoming"))
	if err != nil {
		return err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	if err := git.withStdin(ids, "\n").write(ctx, pack, "pack-objects", "--quiet", "--stdout", "--window=0"); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	git = git.withEnv("GIT_OBJECT_DIRECTORY=" + objects).withConfig(durable...)
	git = git.withInput(pack)
	return git.run(ctx, "unpack-objects", "-q")
}

// exportPrivate writes in dir the files that a ref's stand-in lacks or has in another form.
func (w Worktree) exportPrivate(ctx context.Context, git runner, ref, dir string) error {
	public, err := git.resolve(ctx, ref)
	if err != nil {
		return err
	}
	whole, err := w.wholeBehind(git, public)
	if err != nil || whole == public {
		return err
	}
	files, err := readCheckpoint(ctx, git, whole)
	if err != nil {
		return err
	}
	lacking, err := replacements(ctx, git, public, files.Bytes())
	if err != nil {
		return err
	}
	for _, file := range lacking {
		if err := writeBlob(ctx, git, dir, file); err != nil {
			return err
		}
	}
	return nil
}

func (w Worktree) dropPrivateStore(git runner) error {
	store := w.privateStore(git)
	if err := os.RemoveAll(store); err != nil {
		return err
	}
	removeEmptyParents(git.commonDir(), "andon/private/"+w.ID)
	return nil
}
