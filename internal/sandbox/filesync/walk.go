package filesync

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// The limits on the ignored files that are kept: enough for notes, reports and settings, but not for node_modules.
const (
	maxIgnoredSize  = 64 << 20
	maxIgnoredFiles = 2000
)

const maxRulesSize = 1 << 20

var errTooMany = fmt.Errorf("there are over %d files that git does not ignore", maxEntries)

// walk lists a folder without entering what is ignored.
type walk struct {
	*folder
	scope
	limit    int
	unsummed bool // the files' contents are not read

	found   table
	ignored []string // only the topmost ignored names
}

func (f *folder) scan(s scope) (found table, ignored []string, err error) {
	w := walk{folder: f, scope: s, limit: maxEntries, found: make(table, len(f.lastSums))}
	err = w.enter(".", nil, rules{}.with(s.Exclude, 0))
	return w.found, w.ignored, err
}

func (w *walk) enter(parent string, parts []string, inherited rules) error {
	dir, names, err := w.list(parent)
	if err != nil && parent != "." {
		w.found.set(parent, unreadable(err))
		return nil
	}
	err = cmp.Or(err, w.ctx.Err())
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, isCache := slices.BinarySearch(names, "CACHEDIR.TAG"); isCache && w.NoCaches {
		return nil
	}
	if _, has := slices.BinarySearch(names, ".gitignore"); has && w.Ignoring {
		inherited = inherited.with(w.readRules(dir, parent), len(parts))
	}
	for _, base := range names {
		if isReserved(base) {
			continue
		}
		name := path.Join(parent, base)
		parts := append(parts, base)
		e, now := stat(dir, base)
		switch {
		case e == absent:
			continue
		case inherited.ignore(parts, e.kind() == kindFolder):
			w.ignored = append(w.ignored, name)
			continue
		case len(w.found) >= w.limit:
			return errTooMany
		case len(name) > maxName:
			e = entry{Mode: kindUnreadable}
		case !w.unsummed:
			e = w.withSum(name, e, now)
		}
		w.found.set(name, e)
		if e.kind() == kindFolder {
			if err := w.enter(name, parts, inherited); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) readRules(dir *os.File, parent string) string {
	if e, _ := stat(dir, ".gitignore"); e.kind() != kindFile {
		return ""
	}
	file, err := w.open(path.Join(parent, ".gitignore"), kindFile)
	if err != nil {
		return ""
	}
	defer file.Close()
	var text strings.Builder
	_, _ = io.Copy(&text, io.LimitReader(file, maxRulesSize)) // Like git, continue with whatever could be read.
	return text.String()
}

// tree lists a file, or a folder with everything in it, without sums.
func (f *folder) tree(name string, limit int) (table, error) {
	w := walk{folder: f, limit: limit, unsummed: true, found: table{}}
	if err := f.requireReal(path.Dir(name)); err != nil {
		return nil, err
	}
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	w.found[name] = (entry{Mode: kindFile, Size: info.Size()})
	if info.IsDir() {
		w.found[name] = entry{Mode: kindFolder}
		err = w.enter(name, nil, nil)
	}
	return w.found, err
}

// chooseIgnored chooses the ignored files and folders to keep, smallest first. A folder is kept whole or not at
// all, because half of one would look installed but be broken.
func (f *folder) chooseIgnored(ignored []string) (kept, left table, err error) {
	type candidate struct {
		name  string
		files table
		size  int64
	}
	var candidates []candidate
	kept, left = table{}, table{}
	for _, name := range ignored {
		files, err := f.tree(name, maxIgnoredFiles)
		if err != nil {
			left[name] = entry{Mode: kindUnreadable}
			continue
		}
		c := candidate{name: name, files: files}
		for _, e := range files {
			c.size += cost(e)
		}
		candidates = append(candidates, c)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.size, b.size) })
	var names []string
	var size int64
	for _, c := range candidates {
		if size+c.size > maxIgnoredSize || len(names)+len(c.files) > maxIgnoredFiles {
			left[c.name] = entry{Mode: kindUnreadable}
			continue
		}
		size += c.size
		names = slices.AppendSeq(names, maps.Keys(c.files))
	}
	f.lookUp(names, kept)
	return kept, left, f.ctx.Err()
}
