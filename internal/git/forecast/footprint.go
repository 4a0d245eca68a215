package forecast

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// footprint is where a change could meet another. It errs on the wide side, which costs only a merge.
type footprint struct {
	paths   map[string]bool   // true for what was changed, and false for the folders above that
	renames map[string]string // new names, by old
}

// add adds a file. oldName is empty unless it was renamed.
func (f *footprint) add(oldName, name string) {
	if f.paths == nil {
		f.paths, f.renames = map[string]bool{}, map[string]string{}
	}
	f.addPath(name)
	if oldName == "" {
		return
	}
	f.renames[oldName] = name
	f.addPath(oldName)
	// git may see a renamed folder in this, and then objects to the other side's new files in it.
	for dir := path.Dir(oldName); dir != "." && !strings.HasPrefix(name, dir+"/"); dir = path.Dir(dir) {
		f.addPath(dir)
	}
}

func (f footprint) addPath(name string) {
	f.paths[name] = true
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, has := f.paths[dir]; has {
			return
		}
		f.paths[dir] = false
	}
}

// folders gives those above the changed files, and the top.
func (f footprint) folders() []string {
	folders := map[string]bool{".": true}
	for name := range f.paths {
		folders[path.Dir(name)] = true
	}
	return slices.Collect(maps.Keys(folders))
}

// overlaps is also true where one has a file and the other a folder.
func (f footprint) overlaps(other footprint) bool {
	if len(other.paths) < len(f.paths) {
		return other.overlaps(f)
	}
	for name, ours := range f.paths {
		if theirs, shared := other.paths[name]; shared && (ours || theirs) {
			return true
		}
	}
	return false
}

// withRenames adds the names that drift has given to f's files.
func (f footprint) withRenames(drift footprint) footprint {
	wider := footprint{paths: maps.Clone(f.paths)}
	for oldName, name := range drift.renames {
		if f.paths[oldName] {
			wider.addPath(name)
		}
	}
	return wider
}
