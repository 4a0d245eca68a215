package environ

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
)

// FindProgram returns the path of a program, as a shell in dir with this environment would find it.
// exec.LookPath alone would search the PATH of this process.
func FindProgram(name, dir string, env []string) (string, error) {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if strings.Contains(name, "/") {
		path, err := exec.LookPath(absolute(name))
		if err != nil {
			return "", api.Invalid(api.CodeMissingProgram, "can't run %s: there is no such file, or it is not executable", name).
				WithHint("check its path and its mode")
		}
		return path, nil
	}
	searched := Get(env, "PATH")
	for _, folder := range filepath.SplitList(searched) {
		if path, err := exec.LookPath(absolute(filepath.Join(folder, name))); err == nil {
			return path, nil
		}
	}
	return "", api.Invalid(api.CodeMissingProgram, "can't find %s on the PATH %s", name, searched).
		WithHint("install it, or give its full path in the config; a new PATH needs a restart of the core or worker")
}
