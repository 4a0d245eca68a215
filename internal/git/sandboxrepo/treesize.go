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
	"syscall"

	"github.com/andon/andon/internal/git/gitcmd"
)

// A few small trees that refer to each other many times can expand to billions of files. Such trees pass `git fsck`,
// and the next git command would run out of memory. These limits apply to the expanded tree.
const (
	maxTreeFiles = 1 << 21
	maxTreeBytes = 256 << 20 // the total length of all paths
	maxTreeDepth = 512
)

var errTreeTooLarge = errors.New("a commit has too many files, or its folders are nested too deeply")

// treeStats has the totals of a tree.
type treeStats struct {
	files, bytes, depth int64
	subtrees            []subtree // the subtrees that are not yet included in the totals
}

type subtree struct {
	id         string
	nameLength int64
}

// checkTreeSizes returns errTreeTooLarge if the tree of any of the commits exceeds the limits.
func (r Repo) checkTreeSizes(ctx context.Context, runner gitcmd.Runner, commits []string) error {
	if len(commits) == 0 {
		return nil
	}
	ids, err := runner.WithStdin(commits, "\n").Lines(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", "--filter=blob:none", "--stdin")
	if err != nil {
		return err
	}
	trees := map[string]*treeStats{}
	read := func(out io.Reader) error { return r.readTrees(bufio.NewReader(out), trees) }
	err = runner.WithStdin(ids, "\n").Stream(ctx, read, "cat-file", "--batch", "--buffer")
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

func (r Repo) readTrees(batch *bufio.Reader, trees map[string]*treeStats) error {
	for links := 0; links <= 4*maxTreeFiles; {
		var id, kind string
		var size int
		if _, err := batch.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		if _, err := fmt.Fscanln(batch, &id, &kind, &size); err != nil {
			return err
		}
		content := make([]byte, size+1)
		if _, err := io.ReadFull(batch, content); err != nil {
			return err
		}
		if kind == "tree" {
			trees[id] = parseTree(content[:size], r.IDLength()/2)
			links += len(trees[id].subtrees)
		}
	}
	return errTreeTooLarge
}

// parseTree counts the direct entries of a tree object. It stops at malformed data, which git has already rejected.
func parseTree(content []byte, idSize int) *treeStats {
	tree := &treeStats{}
	for {
		line, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < idSize {
			return tree
		}
		mode, name, _ := bytes.Cut(line, []byte(" "))
		tree.files++
		tree.bytes += int64(len(name))
		content = rest[idSize:]
		if bits, _ := strconv.ParseUint(string(mode), 8, 64); bits&syscall.S_IFMT == syscall.S_IFDIR {
			tree.subtrees = append(tree.subtrees, subtree{hex.EncodeToString(rest[:idSize]), int64(len(name))})
		}
	}
}

// addUpTree adds the totals of all subtrees to a tree's, and reports whether they are within the limits.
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
		tree.files += below.files
		tree.depth = max(tree.depth, below.depth+1)
		tree.bytes += below.bytes + below.files*(sub.nameLength+1)
		if tree.files > maxTreeFiles || tree.bytes > maxTreeBytes || tree.depth > maxTreeDepth {
			return false
		}
	}
	tree.subtrees = nil
	return true
}
