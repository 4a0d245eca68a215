package runtime

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// Getenv reads a variable of an environment. The last setting wins.
func Getenv(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// FindProgram looks a program up as a shell in dir with this environment would.
// exec.LookPath alone would search our own PATH.
func FindProgram(name, dir string, env []string) (string, error) {
	from := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if strings.Contains(name, "/") {
		path, err := exec.LookPath(from(name))
		if err != nil {
			return "", api.Invalid(api.CodeMissingProgram, "can't run %s: there is no such file, or it is not executable", name).
				WithHint("check its path and its mode")
		}
		return path, nil
	}
	searched := Getenv(env, "PATH")
	for _, folder := range filepath.SplitList(searched) {
		if path, err := exec.LookPath(from(filepath.Join(folder, name))); err == nil {
			return path, nil
		}
	}
	return "", api.Invalid(api.CodeMissingProgram, "can't find %s on the PATH %s", name, searched).
		WithHint("install it, or give its full path in the config; a new PATH needs a restart of the core or worker")
}
