package sandboxrepo

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/andon/andon/internal/git/gitcmd"
)

// A few small trees that name each other many times stand for billions of files.
// fsck passes them, and they would take all of the next git's memory.
const (
	maxTreeFiles = 1 << 21
	maxTreeBytes = 256 << 20 // of all its paths
	maxTreeDepth = 512
)

type treeStats struct {
	files, bytes, depth int64
	subtrees            []subtree // not yet counted
}

type subtree struct {
	id         string
	nameLength int64
}

func (t Repo) checkTreeSizes(ctx context.Context, runner gitcmd.Runner, commits []string) error {
	if len(commits) == 0 {
		return nil
	}
	ids, err := runner.WithStdin(commits, "\n").Lines(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", "--filter=blob:none", "--stdin")
	if err != nil {
		return err
	}
	trees := map[string]*treeStats{}
	err = runner.WithStdin(ids, "\n").Stream(ctx, func(out io.Reader) error { return t.readTrees(bufio.NewReader(out), trees) }, "cat-file", "--batch", "--buffer")
	if err != nil {
		return err
	}
	for id := range trees {
		if !addUpTree(trees, id, 0) {
			return errTreeTooLarge
		}
	}
	return nil
}

var errTreeTooLarge = errors.New("a commit has too many files, or its folders are nested too deeply")

func (t Repo) readTrees(batch *bufio.Reader, trees map[string]*treeStats) error {
	for links := 0; links <= 4*maxTreeFiles; {
		var id, kind string
		var size int
		if _, err := batch.Peek(1); errors.Is(err, io.EOF) {
			return nil
		} else if _, err := fmt.Fscanln(batch, &id, &kind, &size); err != nil {
			return err
		}
		content := make([]byte, size+1)
		if _, err := io.ReadFull(batch, content); err != nil {
			return err
		}
		if kind == "tree" {
			trees[id] = parseTree(content[:size], t.IDLength()/2)
			links += len(trees[id].subtrees)
		}
	}
	return errTreeTooLarge
}

// parseTree stops at what is malformed, which git has refused by now.
func parseTree(content []byte, idSize int) *treeStats {
	tree := &treeStats{}
	for {
		line, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < idSize {
			return tree
		}
		mode, name, _ := bytes.Cut(line, []byte(" "))
		tree.files, tree.bytes, content = tree.files+1, tree.bytes+int64(len(name)), rest[idSize:]
		if bits, _ := strconv.ParseUint(string(mode), 8, 64); bits&0o170000 == 0o040000 {
			tree.subtrees = append(tree.subtrees, subtree{hex.EncodeToString(rest[:idSize]), int64(len(name))})
		}
	}
}

func addUpTree(trees map[string]*treeStats, id string, depth int) bool {
	tree := trees[id]
	if tree == nil || depth > maxTreeDepth {
		return false
	}
	for _, sub := range tree.subtrees {
		if !addUpTree(trees, sub.id, depth+1) {
			return false
		}
		below := trees[sub.id]
		tree.files, tree.depth = tree.files+below.files, max(tree.depth, below.depth+1)
		tree.bytes += below.bytes + below.files*(sub.nameLength+1)
		if tree.files > maxTreeFiles || tree.bytes > maxTreeBytes || tree.depth > maxTreeDepth {
			return false
		}
	}
	tree.subtrees = nil
	return true
}
