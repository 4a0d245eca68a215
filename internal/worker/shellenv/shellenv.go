// Package shellenv adapts a shell's environment variables for a session. A shell whose current folder is in one project
// often has variables that are wrong for any other project, and paths that lead to the user's own checkout.
// It runs in the worker. Start reading at Env.For and Env.Redirect.
package shellenv

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Env is a set of variables. PWD is the current folder of the shell that they come from.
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
	Checkouts []string // the user's own checkouts, in order of preference
	Subdir    string   // the folder in a checkout where the session was started
}

// For returns the variables without those that were set for another project.
func (e Env) For(project Project) Env { return e.withoutForeign(e.findShellProject(), project) }

// OwnFor is like For, for the variables of this process.
func OwnFor(project Project) Env { return Own().withoutForeign(ownShellProject(), project) }

// withoutForeign returns a copy of e without what is foreign, which in this package means set for a project other than the session's.
func (e Env) withoutForeign(from shellProject, project Project) Env {
	env := maps.Clone(e)
	env.undoForeignDirenv(project)
	env.undoForeignMise(project)
	env.deactivateForeign(project)
	env.removeForeign(from, project)
	return env
}

// Apply overrides e with a caller's variables. It appends the old PATH to the caller's PATH, so that
// the programs on both are found.
func (e Env) Apply(caller Env) {
	old := e.list("PATH")
	maps.Copy(e, caller)
	e.setList("PATH", slices.Concat(e.list("PATH"), old))
}

func (e Env) list(name string) []string { return filepath.SplitList(e[name]) }

// setList sets a variable to a list of folders without duplicates. It does nothing if the list is empty.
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

// relative makes a path relative to the first of the project's checkouts that contains it.
func (p Project) relative(path string) (_ string, inside bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	for _, variant := range []string{path, resolved(path)} {
		for _, checkout := range p.Checkouts {
			if relative, inside := below(checkout, variant); inside {
				return relative, true
			}
		}
	}
	return "", false
}

// contains reports whether a path is in one of the project's checkouts.
func (p Project) contains(path string) bool {
	_, inside := p.relative(path)
	return inside
}

// below makes a path relative to dir, and reports whether it is dir or is inside it.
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
