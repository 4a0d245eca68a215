package forecast

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// footprint is the set of paths at which a change could conflict with another. It may have more paths than necessary,
// which costs only an extra merge.
type footprint struct {
	paths   map[string]bool   // true for a changed path, and false for a folder above one
	renames map[string]string // new names, by old name
}

// add adds a changed file. oldName is empty unless the file was renamed.
func (f *footprint) add(oldName, name string) {
	if f.paths == nil {
		f.paths = map[string]bool{}
		f.renames = map[string]string{}
	}
	f.addPath(name)
	if oldName == "" {
		return
	}
	f.renames[oldName] = name
	f.addPath(oldName)
	// Git may infer that the folder was renamed, and then reports a conflict for the other side's new files in it.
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

// folders returns the top folder, and every folder above a changed file.
func (f footprint) folders() []string {
	folders := map[string]bool{".": true}
	for name := range f.paths {
		folders[path.Dir(name)] = true
	}
	return slices.Collect(maps.Keys(folders))
}

// overlaps reports whether both footprints change a path, or one changes a file where the other has a folder.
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

// withRenames returns a copy of f that also has the new names that baseChanges gives to its files.
func (f footprint) withRenames(baseChanges footprint) footprint {
	wider := footprint{paths: maps.Clone(f.paths)}
	for oldName, name := range baseChanges.renames {
		if f.paths[oldName] {
			wider.addPath(name)
		}
	}
	return wider
}
