// Package shellenv fits a shell's variables to a session. A shell that stands in one project often
// has variables that are wrong for any other, and paths that lead to the user's own checkout.
package shellenv

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Env is a set of variables. PWD says where its shell stands.
type Env map[string]string

// Own returns the variables of this process.
func Own() Env {
	env := Env{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	if here, err := os.Getwd(); err == nil {
		env["PWD"] = here
	}
	return env
}

// Project is where a session's work comes from. The zero Project is no project at all.
type Project struct {
	Checkouts []string // the user's own, best first
	Subdir    string   // where in them the session was started
}

// For returns the variables without those that were set for another project.
func (e Env) For(project Project) Env { return e.without(e.origin(), project) }

// OwnFor is For on the variables of this process.
func OwnFor(project Project) Env { return Own().without(ownOrigin(), project) }

func (e Env) without(from origin, project Project) Env {
	env := maps.Clone(e)
	env.settleDirenv(project)
	env.undoForeignMise(project)
	env.deactivateForeign(project)
	env.removeForeign(from, project)
	return env
}

// Apply puts a caller's variables on top. Programs that only the old PATH has are still found.
func (e Env) Apply(caller Env) {
	old := e.list("PATH")
	maps.Copy(e, caller)
	e.setList("PATH", slices.Concat(e.list("PATH"), old))
}

func (e Env) list(name string) []string { return filepath.SplitList(e[name]) }

// setList leaves out the folders that come a second time.
func (e Env) setList(name string, folders []string) {
	var unique []string
	for _, folder := range folders {
		if !slices.Contains(unique, folder) {
			unique = append(unique, folder)
		}
	}
	if len(unique) > 0 {
		e[name] = strings.Join(unique, string(filepath.ListSeparator))
	}
}

// relative returns a path as seen from the first of the project's checkouts that holds it.
func (p Project) relative(path string) (_ string, inside bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	for _, spelling := range []string{path, resolved(path)} {
		for _, checkout := range p.Checkouts {
			if relative, inside := below(checkout, spelling); inside {
				return relative, true
			}
		}
	}
	return "", false
}

func (p Project) holds(path string) bool {
	_, inside := p.relative(path)
	return inside
}

func below(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// resolved follows the links in a path, as far as the path exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// nearestWith returns the nearest folder at or above dir that has a file of this name, or "".
func nearestWith(dir, name string) string {
	for filepath.IsAbs(dir) {
		if exists(filepath.Join(dir, name)) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
