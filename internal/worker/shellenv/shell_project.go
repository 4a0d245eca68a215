package shellenv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// shellProject is the project that contains a shell's current folder. The zero value means that the folder is in no project.
type shellProject struct {
	tops      []string // the project's top folder, with and without its links resolved
	fromFiles Env      // the variables whose values match one of the project's env files
}

// ownShellProject is the project that this process was started in. It is read only once, because an env file may change while
// this process keeps the old values.
var ownShellProject = sync.OnceValue(func() shellProject { return Own().findShellProject() })

// RecordOwnProject records which variables this process got from the project that it was started in.
// Call it at the start, before that project's env files can change. OwnFor uses the result.
func RecordOwnProject() { ownShellProject() }

// findShellProject finds the project that contains the shell's current folder. Outside of git, a folder is a project if it has
// an env file. The home folder is never a project, even in git, because what is set there is meant for every project.
func (e Env) findShellProject() shellProject {
	here := e["PWD"]
	if !filepath.IsAbs(here) {
		return shellProject{}
	}
	top := nearestWith(here, ".git")
	if top == "" {
		here = resolved(here) // It may be a link into a checkout.
		top = nearestWith(here, ".git")
	}
	if top == "" || e.containsHome(top) {
		top = here
		if e.containsHome(top) || len(envFiles(top)) == 0 {
			return shellProject{}
		}
	}
	fromFiles := Env{}
	for _, name := range e.setByFiles(here, top) {
		fromFiles[name] = e[name]
	}
	return shellProject{tops: []string{top, resolved(top)}, fromFiles: fromFiles}
}

func (e Env) containsHome(dir string) bool {
	home := e["HOME"]
	if home == "" {
		home, _ = os.UserHomeDir() // If there is no home folder, the result is false.
	}
	_, inside := below(resolved(dir), resolved(home))
	return inside
}

// isWithin reports whether one of the project's checkouts is dir, or is below it.
func (p Project) isWithin(dir string) bool {
	return slices.ContainsFunc(p.Checkouts, func(checkout string) bool {
		_, inside := below(resolved(dir), resolved(checkout))
		return inside
	})
}

// removeForeign removes what belongs to the shell's project, unless that is also the session's project.
func (e Env) removeForeign(from shellProject, project Project) {
	if len(from.tops) == 0 || project.isWithin(from.tops[0]) || project.contains(from.tops[0]) {
		return
	}
	var shared []string
	for _, checkout := range project.Checkouts {
		shared = append(shared, e.setByFiles(filepath.Join(checkout, project.Subdir), checkout)...)
	}
	for name, value := range e {
		fileValue, inFile := from.fromFiles[name] // Undoing direnv or mise may have changed the value after fromFiles was read.
		switch {
		case name == "PWD" || name == "HOME" || strings.HasPrefix(name, "ANDON_") || slices.Contains(shared, name):
		case name != "PATH" && inFile && value == fileValue:
			delete(e, name)
		case from.isMentionedIn(value):
			entries := e.list(name)
			delete(e, name)
			if isSearchPath(name, entries) {
				e.setList(name, slices.DeleteFunc(entries, from.isMentionedIn))
			}
		}
	}
}

// isMentionedIn reports whether a value has a path inside the project, alone or as part of an option or a URL.
func (o shellProject) isMentionedIn(value string) bool {
	const separators = ` :;,="'`
	for _, top := range o.tops {
		parts := strings.Split(value, top)
		for i := 1; i < len(parts); i++ {
			before := strings.TrimRight(parts[i-1], "/")
			word := before[strings.LastIndexAny(before, separators)+1:] // nothing, or a flag such as -I
			starts := word == "" || word[0] == '-' && !strings.Contains(word, "/")
			ends := parts[i] == "" || strings.ContainsAny(parts[i][:1], "/"+separators)
			if starts && ends {
				return true
			}
		}
	}
	return false
}

// isSearchPath reports whether a variable is a list of folders, and not just a value with a colon in it, such as a URL.
func isSearchPath(name string, entries []string) bool {
	if name == "PATH" || slices.Contains(importPaths, name) {
		return true
	}
	return !slices.ContainsFunc(entries, func(entry string) bool { return entry != "" && !filepath.IsAbs(entry) })
}
