package worker

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/worker/secret"
	"github.com/andon/andon/internal/worker/shellenv"
)

// notInherited matches what is true of this process and would be false in a
// session: its terminal, its checkout, and its own way to the core.
var notInherited = lazyregexp.New(`^(TMUX|TMUX_PANE|STY|TERM_PROGRAM(_VERSION)?|COLUMNS|LINES|(OLD)?PWD|` +
	`GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)|ANDON_(TOKEN|URL|SESSION|PORT|DESK|BEAD|DATABASE|OPERATOR_TOKEN))$`)

// inheritable removes from a shell's variables those that would be false in a session, and returns the rest.
func (w *Worker) inheritable(env shellenv.Env) shellenv.Env {
	maps.DeleteFunc(env, func(name, _ string) bool { return notInherited().MatchString(name) })
	w.Agents.RemoveToolEnv(env)
	return env
}

// environment is what the user would have in the shell that started us, with
// each layer of settings over it.
func (w *Worker) environment(layers ...map[string]string) []string {
	return completeEnvironment(w.inheritable(shellenv.Own()), w.binDir(), layers...)
}

// completeEnvironment puts each layer of settings over a shell's variables, and adds what every session has.
func completeEnvironment(env shellenv.Env, binDir string, layers ...map[string]string) []string {
	env["COLORTERM"] = "truecolor"
	if env["LC_ALL"]+env["LC_CTYPE"]+env["LANG"] == "" {
		// The terminal is UTF-8, and programs must know.
		env["LANG"] = "C.UTF-8"
		if goruntime.GOOS == "darwin" {
			env["LANG"] = "en_US.UTF-8"
		}
	}
	for _, layer := range layers {
		maps.Copy(env, layer)
	}
	env["PATH"] = strings.Join(append([]string{binDir}, filepath.SplitList(env["PATH"])...), string(filepath.ListSeparator))
	// The runtime sets these.
	delete(env, "TERM")
	delete(env, process.MarkVariable)
	return variables(env)
}

// variables lists layers of variables, of which the later win.
func variables(layers ...map[string]string) []string {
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

// environmentOf is the environment of a session's agent, and of its jobs.
func (w *Worker) environmentOf(task api.Task, session api.SessionCreated, program agent.Spec, rec record) ([]string, error) {
	if len(task.Env) != len(session.EnvNames) {
		return nil, errors.New("the values of the session's env are gone from the data folder\nstart a new session")
	}
	env, err := w.shellEnvironment(w.Host.SessionDir(task.SessionID), rec)
	if err != nil {
		return nil, err
	}
	if rec.Checkout != nil && rec.Checkout.Owned {
		env.Redirect(rec.project(), rec.Dir)
	}
	beads := w.beadsEnvironment(task.SessionID, session.Bead, rec.Checkout)
	if beads != nil {
		delete(env, "BEADS_DIR") // The session must use the database that we do.
	}
	own := map[string]string{"ANDON_SESSION": task.SessionID, "ANDON_PORT": strconv.Itoa(rec.Port), "PWD": filepath.Join(rec.Dir, rec.subdir())}
	return completeEnvironment(env, w.binDir(), program.Env, task.Env, task.Access, own, beads), nil
}

// secrets lists the values that were given for a session, and those of ours that look secret.
func secrets(given ...map[string]string) []string {
	values := secret.InEnvironment(os.Environ())
	for _, env := range given {
		values = slices.AppendSeq(values, maps.Values(env))
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < secret.MinLength })
}

// binDir holds only a link to our binary, so that putting it on a PATH hides nothing else.
func (w *Worker) binDir() string { return filepath.Join(w.Host.DataDir, "bin") }

func (w *Worker) linkExecutable() error {
	link := filepath.Join(w.binDir(), "andon")
	if target, _ := os.Readlink(link); target == w.Host.Executable || link == w.Host.Executable {
		return nil
	}
	if err := os.MkdirAll(w.binDir(), 0o700); err != nil {
		return err
	}
	return renameio.Symlink(w.Host.Executable, link)
}
