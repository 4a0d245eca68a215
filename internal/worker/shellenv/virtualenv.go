package shellenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/lib/copylist"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// quotedPath finds the paths in the module that setuptools writes for an editable install.
var quotedPath = lazyregexp.New(`'(/[^']+)'`)

// deactivateForeign turns off a Python environment that was activated for another project.
func (e Env) deactivateForeign(project Project) {
	if project.contains(e["PWD"]) {
		return
	}
	// A virtualenv may be kept outside its project. Then only the shell's current folder shows which project it belongs to.
	virtualenv := e["VIRTUAL_ENV"]
	if virtualenv != "" && !project.contains(virtualenv) && (project.isInOther(virtualenv) || project.isInOther(e["PWD"])) {
		e.deactivate(virtualenv, "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "PS1")
	}
	// Conda's base environment is active in every shell, whatever its current folder.
	if conda := e["CONDA_PREFIX"]; !project.contains(conda) && project.isInOther(conda) {
		e.deactivate(conda, "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_PROMPT_MODIFIER")
	}
}

func (e Env) deactivate(prefix string, names ...string) {
	e.setList("PATH", slices.DeleteFunc(e.list("PATH"), func(dir string) bool { return dir == filepath.Join(prefix, "bin") }))
	for _, name := range names {
		delete(e, name)
	}
}

// isInOther reports whether a path is in the checkout of some other project. A checkout that contains this project,
// such as a home folder that is kept in git, does not count.
func (p Project) isInOther(path string) bool {
	top := nearestWith(path, ".git")
	return top != "" && !slices.ContainsFunc(p.Checkouts, func(checkout string) bool {
		_, inside := below(resolved(top), checkout)
		return inside
	})
}

// editableSources lists the folders that the editable installs of a Python environment import from.
func editableSources(prefix string) (sources []string) {
	files := os.DirFS(prefix)
	if !copylist.IsVirtualenv(files, ".") {
		return nil
	}
	// The patterns are valid, and a file that can't be read imports nothing.
	lists, _ := fs.Glob(files, "lib/python*/site-packages/*.pth")
	for _, name := range lists {
		text, _ := fs.ReadFile(files, name)
		for line := range strings.Lines(string(text)) {
			sources = append(sources, strings.TrimSpace(line))
		}
	}
	finders, _ := fs.Glob(files, "lib/python*/site-packages/__editable__*_finder.py")
	for _, name := range finders {
		text, _ := fs.ReadFile(files, name)
		for line := range strings.Lines(string(text)) {
			if !strings.HasPrefix(line, "MAPPING") {
				continue
			}
			for _, match := range quotedPath().FindAllStringSubmatch(line, -1) {
				sources = append(sources, filepath.Dir(match[1]))
			}
		}
	}
	return sources
}
