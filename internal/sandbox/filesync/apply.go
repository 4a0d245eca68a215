package filesync

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

var (
	errChanged       = errors.New("it changed while it was being copied")
	errUnwanted      = errors.New("it may not be copied")
	errCaseCollision = errors.New("this disk treats it as another file, whose name differs only in case")
)

// orderedChanges returns the changes that turn the replaced versions into the new ones. It creates a
// folder before its contents, and deletes a folder after its contents. A deletion that is not in the way
// of a new file comes last, so that an interrupted sync never loses a renamed file.
func orderedChanges(versions, replaced table) []change {
	var first, making, last []change
	for _, name := range versions.names() {
		switch c := (change{Name: name, Was: replaced[name], Now: versions[name]}); {
		case c.Now != absent:
			making = append(making, c)
		case isBelow(name, versions):
			first = append(first, c)
		default:
			last = append(last, c)
		}
	}
	slices.Reverse(first)
	slices.Reverse(last)
	return slices.Concat(first, making, last)
}

func (c change) hasContent() bool { return c.Now.kind() == kindFile || c.Now.kind() == kindLink }

// send writes the current contents of the files that the changes need.
func (f *folder) send(w *wire, changes []change) {
	for _, c := range changes {
		if !c.hasContent() || w.err != nil {
			continue
		}
		content, size, err := f.openAs(c.Name, c.Now.kind())
		w.putFlag(err == nil)
		if err == nil {
			w.putContent(io.LimitReader(content, size))
			_ = content.Close()
		}
	}
}

// openAs opens a file or a link, if it is still of that kind.
func (f *folder) openAs(name string, kind uint32) (content io.ReadCloser, size int64, err error) {
	if err := f.requireReal(path.Dir(name)); err != nil {
		return nil, 0, err
	}
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, 0, err
	}
	if kind == kindFile && !info.Mode().IsRegular() {
		return nil, 0, errChanged
	}
	content, err = f.open(name, kind)
	return content, info.Size(), err
}

// source says whether the side that sends a change is trusted.
type source int

const (
	fromWorker source = iota
	fromSandbox
)

// receive applies one change, with its content from the wire, and returns the resulting version.
// The file is replaced atomically, and only if it still has the version that the change replaces.
func (f *folder) receive(w *wire, c change, limit int64, from source) (entry, error) {
	if c.hasContent() {
		defer os.Remove(f.staging)
		start, err := f.stage(w, &c.Now, limit)
		if err != nil {
			return absent, err
		}
		if from == fromSandbox && marksRepository(c.Name, start) {
			return absent, errUnwanted
		}
	}
	if c.Now == absent && isMissing(f.requireReal(path.Dir(c.Name))) {
		return absent, nil
	}
	if err := f.makeFolder(path.Dir(c.Name)); err != nil {
		return absent, err
	}
	return c.Now, f.replace(c)
}

// stage writes a content to f.staging, fills in its size and sum, and returns its first bytes.
func (f *folder) stage(w *wire, e *entry, limit int64) (start []byte, err error) {
	if !w.flag() {
		return nil, errChanged
	}
	sum := sha256.New()
	first := new(headBuffer)
	to := io.MultiWriter(sum, first)
	if e.kind() == kindLink {
		e.Size, err = w.content(to, maxText)
		e.Sum = string(sum.Sum(nil))
		if err != nil {
			return nil, err
		}
		return first.Bytes(), os.Symlink(first.String(), f.staging)
	}
	file, openErr := os.OpenFile(f.staging, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	e.Size, err = w.content(io.MultiWriter(to, file), limit)
	e.Sum = string(sum.Sum(nil))
	return first.Bytes(), cmp.Or(openErr, err, file.Chmod(fs.FileMode(e.Mode).Perm()), file.Close())
}

// headBuffer keeps the start of what is written to it.
type headBuffer struct{ bytes.Buffer }

func (o *headBuffer) Write(p []byte) (int, error) {
	o.Buffer.Write(p[:min(len(p), maxText-o.Len())])
	return len(p), nil
}

// makeFolder makes name a real folder. A file or a link that is in the way is set aside.
func (f *folder) makeFolder(name string) error {
	if err := f.requireReal(name); !isMissing(err) {
		return err
	}
	if err := f.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	found := table{}
	f.lookUp([]string{name}, found)
	f.parentsMade++
	return f.replace(change{Name: name, Was: found[name], Now: entry{Mode: kindFolder}, Contested: found[name] != absent})
}

func (f *folder) replace(c change) error {
	dir, err := f.root.OpenFile(path.Dir(c.Name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	current := f.version(dir, c.Name)
	delete(f.real, c.Name)
	switch {
	case c.Was == absent && current != absent && !f.hasExactName(c.Name):
		return errCaseCollision
	case current == c.Now:
		return nil
	case current != c.Was:
		return errChanged
	}
	if err := f.vacate(c); err != nil || c.Now == absent {
		return err
	}
	if c.Now.kind() != kindFolder {
		return unix.Renameat(unix.AT_FDCWD, f.staging, int(dir.Fd()), path.Base(c.Name))
	}
	err = f.root.Mkdir(c.Name, 0o755)
	f.real[c.Name] = err == nil
	return err
}

func (f *folder) hasExactName(name string) bool {
	found := table{}
	f.lookUp([]string{name}, found)
	return len(found) > 0
}

// vacate removes or sets aside the old version of a name, unless the rename of the new version can replace it.
func (f *folder) vacate(c change) error {
	switch {
	case c.Was == absent:
		return nil
	case c.Contested:
		return f.setAside(c)
	case c.Was.kind() != kindFolder && c.hasContent():
		return nil
	}
	err := f.root.Remove(c.Name)
	switch {
	case !errors.Is(err, unix.ENOTEMPTY):
		return err
	case c.Now == absent:
		return nil // The folder holds new or ignored files, so it stays.
	}
	return f.setAside(c)
}

// hiddenConflicts is where conflicting versions of ignored files are kept. The folder has a .gitignore that
// ignores all of it.
const hiddenConflicts = ownPrefix + "-conflicts/"

// setAside renames the current version of a file, so that a conflict loses nothing.
func (f *folder) setAside(c change) error {
	parent, base := path.Split(c.Name)
	if c.Ignored {
		parent = hiddenConflicts
		if err := cmp.Or(f.root.MkdirAll(parent, 0o700), f.root.WriteFile(parent+".gitignore", []byte("*\n"), 0o600)); err != nil {
			return err
		}
	}
	f.real = map[string]bool{".": true}
	f.setAsides++
	base = strings.ToValidUTF8(base[:min(len(base), 200)], "")
	return f.root.Rename(c.Name, fmt.Sprintf("%s%s.conflict-%s", parent, base, strings.ToLower(rand.Text()[:8])))
}

// receiveAll applies the worker's changes in the sandbox. It returns the resulting versions.
func (f *folder) receiveAll(w *wire, changes []change) (made table, failure error) {
	made = table{}
	for _, c := range changes {
		now, err := f.receive(w, c, math.MaxInt64, fromWorker)
		switch {
		case w.err != nil:
			return made, w.err
		case err == nil:
			made[c.Name] = now
		case !errors.Is(err, errChanged) && failure == nil:
			failure = fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return made, failure
}
