package shellenv

import (
	"path/filepath"
	"slices"
)

// importPaths are the variables that list where a language looks for a project's code.
var importPaths = []string{"PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH"}

// Redirect changes search paths that point into the user's checkout so that they point into a worktree.
// Otherwise an agent's tests and the repo's check would run the code in the user's checkout, and not the
// code in the session's worktree.
func (e Env) Redirect(project Project, worktree string) {
	inWorktree := func(path string) (string, bool) {
		relative, inside := project.relative(path)
		_, isInWorktree := below(worktree, path) // The data folder may be inside the checkout.
		return filepath.Join(worktree, relative), inside && !isInWorktree
	}
	var editable []string
	for _, dir := range e.list("PATH") {
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, source := range editableSources(filepath.Dir(dir)) {
			if redirected, found := inWorktree(source); found {
				editable = append(editable, redirected)
			}
		}
	}
	for _, name := range append([]string{"PATH"}, importPaths...) {
		var folders []string
		for _, dir := range e.list(name) {
			redirected, found := inWorktree(dir)
			if found {
				folders = append(folders, redirected)
			}
			// What git ignores, such as built programs and installed packages, may be only in the user's checkout.
			if !found || name == "PATH" || !exists(redirected) {
				folders = append(folders, dir)
			}
		}
		e.setList(name, folders)
	}
	// Python searches this variable before any editable install.
	e.setList("PYTHONPATH", slices.Concat(e.list("PYTHONPATH"), editable))
}
