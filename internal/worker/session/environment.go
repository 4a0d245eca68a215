package session

import (
	"maps"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/worker/secret"
	"github.com/andon/andon/internal/worker/shellenv"
)

const codeEnvMissing = "env_missing"

// notInherited matches the variables that describe this process, and would be wrong in a
// session: those about its terminal, its git checkout and its own connection to the core.
var notInherited = lazyregexp.New(`^(TMUX|TMUX_PANE|STY|TERM_PROGRAM(_VERSION)?|COLUMNS|LINES|(OLD)?PWD|` +
	`GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)|ANDON_(TOKEN|URL|SESSION|PORT|DESK|BEAD|DATABASE|OPERATOR_TOKEN))$`)

// EnvHook returns environment variables for a run, which override all other variables. It may also
// delete variables from inherited.
type EnvHook func(request SpecRequest, inherited shellenv.Env) map[string]string

// Environment returns the variables for a program that belongs to no session. They are the worker's own
// variables, with the overrides applied.
func (m *Machine) Environment(overrides map[string]string) []string {
	return completeEnvironment(m.keepInheritable(shellenv.Own()), m.binDir(), overrides)
}

// keepInheritable deletes the variables that would be wrong in a session, and returns the rest.
func (m *Machine) keepInheritable(env shellenv.Env) shellenv.Env {
	maps.DeleteFunc(env, func(name, _ string) bool { return notInherited().MatchString(name) })
	m.Agents.RemoveToolEnv(env)
	return env
}

// runEnvironment returns the variables of a run that is not isolated.
func (m *Machine) runEnvironment(request SpecRequest, program agent.Spec) ([]string, error) {
	task, rec := request.Task, request.Record
	if len(task.Env) != len(request.Created.EnvNames) {
		return nil, api.Failure(codeEnvMissing, "the values of the session's env are gone from the data folder").
			WithHint("start a new session")
	}
	env, err := m.shellEnvironment(task.SessionID, rec)
	if err != nil {
		return nil, err
	}
	if rec.OwnsWorktree() {
		env.Redirect(rec.project(), rec.Dir)
	}
	own := request.ownVariables()
	own["PWD"] = filepath.Join(rec.Dir, rec.subdir())
	layers := []map[string]string{program.Env, task.Env, task.Access, own}
	for _, hook := range m.EnvHooks {
		layers = append(layers, hook(request, env))
	}
	return completeEnvironment(env, m.binDir(), layers...), nil
}

// ownVariables returns the variables that Andon sets for every run, isolated or not.
func (r SpecRequest) ownVariables() map[string]string {
	return map[string]string{"ANDON_SESSION": r.Task.SessionID, "ANDON_PORT": strconv.Itoa(r.Record.Port)}
}

// completeEnvironment applies each layer of variables to a shell's variables in order, and adds the
// variables that every program gets.
func completeEnvironment(env shellenv.Env, binDir string, layers ...map[string]string) []string {
	env["COLORTERM"] = "truecolor"
	if env["LC_ALL"]+env["LC_CTYPE"]+env["LANG"] == "" {
		// Programs must know that the terminal is UTF-8.
		env["LANG"] = "C.UTF-8"
		if goruntime.GOOS == "darwin" {
			env["LANG"] = "en_US.UTF-8"
		}
	}
	for _, layer := range layers {
		maps.Copy(env, layer)
	}
	path := append([]string{binDir}, filepath.SplitList(env["PATH"])...)
	env["PATH"] = strings.Join(path, string(filepath.ListSeparator))
	// The runtime sets these.
	delete(env, "TERM")
	delete(env, process.MarkVariable)
	return mergeVariables(env)
}

// mergeVariables returns layers of variables as a sorted list of NAME=value. Later layers win.
func mergeVariables(layers ...map[string]string) []string {
	env := map[string]string{}
	for _, layer := range layers {
		maps.Copy(env, layer)
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// Secrets returns the values to keep out of the log. They are the values of all the given variables, and of the
// worker's own variables that look secret.
func Secrets(given ...map[string]string) []string {
	values := secret.InEnvironment(os.Environ())
	for _, env := range given {
		values = slices.AppendSeq(values, maps.Values(env))
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < secret.MinLength })
}
