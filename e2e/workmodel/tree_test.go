package workmodel_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// slots are all the places that an edit can change. A name with a colon is one
// line of a longer file. Any other is a file of one line, which exists only
// while the slot has a value.
var slots = [...]string{"a:1", "a:2", "a:3", "a:4", "b:1", "b:2", "b:3", "b:4", "c", "d", "e", "f"}

// padding is the number of fixed lines around each slot, so that git never joins the changes of two.
const padding = 4

// tree has the value of each slot. An empty value is a deleted line or file.
// Every other value is written by one step only, and names who wrote it.
type tree [len(slots)]string

func fileOf(slot int) string {
	file, _, _ := strings.Cut(slots[slot], ":")
	return file
}

// parseLine returns the slot and value of a line, or false for padding and anything else.
func parseLine(line string) (slot int, value string, ok bool) {
	name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " = ")
	slot = slices.Index(slots[:], name)
	return slot, value, slot >= 0 && value != ""
}

// render returns the content of each file.
func (t tree) render() map[string]string {
	files := map[string]string{}
	for slot, name := range slots {
		file := fileOf(slot)
		if t[slot] != "" {
			files[file] += name + " = " + t[slot] + "\n"
		}
		if file != name {
			for i := range padding {
				files[file] += fmt.Sprintf("padding %d after %s\n", i, name)
			}
		}
	}
	return files
}

// parseTree is the inverse of render. It fails on anything that render would not write, such as a conflict marker.
func parseTree(files map[string]string) tree {
	var t tree
	for _, content := range files {
		for line := range strings.Lines(content) {
			if slot, value, ok := parseLine(line); ok {
				t[slot] = value
			}
		}
	}
	if !maps.Equal(t.render(), files) {
		fail("damaged files", "%q", files)
	}
	return t
}

// change is what happens to one slot.
type change struct {
	slot     int
	from, to string
}

func (c change) String() string { return fmt.Sprintf("%s %q->%q", slots[c.slot], c.from, c.to) }

func changesBetween(before, after tree) []change {
	var changes []change
	for slot := range slots {
		if before[slot] != after[slot] {
			changes = append(changes, change{slot, before[slot], after[slot]})
		}
	}
	return changes
}

// parsePatches returns the changes that git patches make.
func parsePatches(patches string) []change {
	var removed, added tree
	for line := range strings.Lines(patches) {
		sign := line[0]
		if sign != '+' && sign != '-' || strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ") {
			continue
		}
		slot, value, ok := parseLine(line[1:])
		switch {
		case !ok:
			fail("damaged diff", "%s", patches)
		case sign == '+':
			added[slot] = value
		default:
			removed[slot] = value
		}
	}
	return changesBetween(removed, added)
}

func readFiles(dir string) map[string]string {
	files := map[string]string{}
	for _, entry := range must(os.ReadDir(dir)) {
		if entry.Name() != ".git" {
			files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
		}
	}
	return files
}

// writeSlot writes the one file of t that has the slot.
func writeSlot(dir string, t tree, slot int) {
	path := filepath.Join(dir, fileOf(slot))
	if content, exists := t.render()[fileOf(slot)]; exists {
		check(os.WriteFile(path, []byte(content), 0o600))
		return
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		check(err)
	}
}

// parseConflicts reads a checkout in which a merge has stopped. It returns the
// slots that conflict, and the values of the others.
func parseConflicts(files map[string]string, unmerged []string) (merged tree, conflicts []int) {
	for _, content := range files {
		inConflict := false
		for line := range strings.Lines(content) {
			inConflict = strings.HasPrefix(line, "<<<<<<<") || inConflict && !strings.HasPrefix(line, ">>>>>>>")
			slot, value, ok := parseLine(line)
			if !ok {
				continue
			}
			merged[slot] = value
			if inConflict || slices.Contains(unmerged, slots[slot]) {
				conflicts = append(conflicts, slot)
			}
		}
	}
	slices.Sort(conflicts)
	return merged, slices.Compact(conflicts)
}
