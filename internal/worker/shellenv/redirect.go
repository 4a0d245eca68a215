package shellenv

import (
	"path/filepath"
	"slices"
)

// importPaths are the variables that list where a language looks for a project's code.
var importPaths = []string{"PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH"}

// Redirect makes search paths that lead into the user's checkout lead into a worktree. Otherwise
// an agent's tests, and the check, would run the user's code and not the work.
func (e Env) Redirect(project Project, worktree string) {
	counterpart := func(path string) (string, bool) {
		relative, inside := project.relative(path)
		_, isThere := below(worktree, path) // The data folder may be inside the checkout.
		return filepath.Join(worktree, relative), inside && !isThere
	}
	var editable []string
	for _, dir := range e.list("PATH") {
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, source := range editableSources(filepath.Dir(dir)) {
			if redirected, found := counterpart(source); found {
				editable = append(editable, redirected)
			}
		}
	}
	for _, name := range append([]string{"PATH"}, importPaths...) {
		var folders []string
		for _, dir := range e.list(name) {
			redirected, found := counterpart(dir)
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
