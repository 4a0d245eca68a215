package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// Git decides whether a file is modified by converting it to its stored form. A file that was committed before its
// attributes applied, such as one with CRLF under eol=lf, looks modified right after a checkout. So the view also
// converts the stored form to the form on disk, and compares that. A file that is exactly what a checkout would write
// is called pristine, and is not work.

// content identifies what is at a path. The zero value means that nothing is there.
type content struct {
	Size   int64
	Digest string // a hash of the file's type, its executable bit and its bytes
}

// contentOf returns the content of a file. For a file that is too large for a checkpoint, it hashes the modification
// time instead of the bytes.
func contentOf(file string) (content, error) {
	info, err := os.Lstat(file)
	if os.IsNotExist(err) {
		return content{}, nil
	}
	if err != nil {
		return content{}, err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, info.Mode().Type(), gitcmd.FileMode(info))
	if target, err := os.Readlink(file); err == nil {
		fmt.Fprint(digest, target)
	} else if !info.Mode().IsRegular() || info.Size() > api.MaxCheckpointFile {
		fmt.Fprint(digest, info.ModTime().UnixNano())
	} else {
		in, err := os.Open(file)
		if err != nil {
			return content{}, err
		}
		defer in.Close()
		if _, err := io.Copy(digest, in); err != nil {
			return content{}, err
		}
	}
	return content{Size: info.Size(), Digest: string(digest.Sum(nil))}, nil
}

// knownContent is a file's content, which is valid while the file has the same fingerprint.
type knownContent struct {
	content
	fingerprint string
}

// contentCache compares the files of a checkout with an expected content, and reads a file again only if it has
// changed.
type contentCache struct {
	top   string
	known map[string]knownContent // by path
}

// has reports whether a path in the checkout has the given content.
func (c *contentCache) has(path string, want content) bool {
	file := filepath.Join(c.top, path)
	if info, err := os.Lstat(file); err == nil && info.Size() != want.Size {
		return false
	}
	id, settled := fsutil.Fingerprint(file)
	if known, ok := c.known[path]; ok && known.fingerprint == id {
		return known.content == want
	}
	found, err := contentOf(file)
	if err == nil && settled {
		c.known[path] = knownContent{found, id}
	}
	return err == nil && found == want
}

// pristineFinder finds the pristine files of a checkout.
type pristineFinder struct {
	top      string
	dir      string // where files are checked out for comparison
	contents *contentCache

	// checkedOut has, for each modified file, what a checkout from the index would write.
	// The value is zero if git does not convert that file.
	checkedOut map[string]content
}

// find returns the files that git reports as modified although a checkout would write exactly those bytes.
func (p *pristineFinder) find(ctx context.Context, runner gitcmd.Runner, st Status) (pristine []string, _ error) {
	var modified, unknown []string
	for _, file := range st.Files {
		if file.Worktree != "M" {
			continue
		}
		modified = append(modified, file.Path)
		if _, known := p.checkedOut[file.Path]; !known {
			unknown = append(unknown, file.Path)
		}
	}
	if err := p.learnCheckedOut(ctx, runner, unknown); err != nil {
		return nil, err
	}
	for _, path := range modified {
		if want := p.checkedOut[path]; want != (content{}) && p.contents.has(path, want) {
			pristine = append(pristine, path)
		}
	}
	return pristine, nil
}

// learnCheckedOut adds paths to p.checkedOut. It checks out only the files that git converts.
func (p *pristineFinder) learnCheckedOut(ctx context.Context, runner gitcmd.Runner, paths []string) error {
	converted, err := withConversions(ctx, runner, paths)
	if err != nil {
		return err
	}
	converted = slices.DeleteFunc(converted, func(path string) bool {
		info, err := os.Lstat(filepath.Join(p.top, path))
		return err != nil || !info.Mode().IsRegular() || info.Size() > api.MaxCheckpointFile
	})
	if len(converted) > 0 {
		defer os.RemoveAll(p.dir)
		// Git LFS downloads nothing for this. If a filter fails, its files are missing from p.dir, and so count as
		// modified.
		err := runner.WithEnv("GIT_LFS_SKIP_SMUDGE=1").WithStdin(converted, "\x00").
			Run(ctx, "checkout-index", "--force", "--prefix="+p.dir+"/", "-z", "--stdin")
		if gitcmd.IsDiskFull(err) || ctx.Err() != nil && err != nil {
			return err
		}
	}
	for _, path := range paths {
		p.checkedOut[path] = content{}
	}
	for _, path := range converted {
		p.checkedOut[path], _ = contentOf(filepath.Join(p.dir, path)) // A file that can't be read counts as modified.
	}
	return nil
}

// withConversions returns the paths whose attributes can make the stored file differ from the one on disk.
func withConversions(ctx context.Context, runner gitcmd.Runner, paths []string) (converted []string, _ error) {
	found, err := attributes(ctx, runner, paths, "text", "crlf", "eol", "filter", "ident", "working-tree-encoding")
	for _, attribute := range found {
		// With text=auto alone, git leaves a file as it is stored. With eol it may not.
		if attribute.value != "auto" || attribute.name != "text" {
			converted = append(converted, attribute.path)
		}
	}
	return slices.Compact(converted), err
}

type attribute struct{ path, name, value string }

// attributes returns those of the named attributes that are set on the paths.
func attributes(ctx context.Context, runner gitcmd.Runner, paths []string, names ...string) (found []attribute, _ error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := runner.WithStdin(paths, "\x00").Text(ctx, append([]string{"check-attr", "-z", "--stdin"}, names...)...)
	for fields := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(fields) == 3 && fields[2] != "unspecified" && fields[2] != "unset" {
			found = append(found, attribute{fields[0], fields[1], fields[2]})
		}
	}
	return found, err
}
