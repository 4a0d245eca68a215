package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/shellenv"
)

// callerEnvFile is in a session's folder, and has the variables of the shell that started the session.
const callerEnvFile = "environment.json"

// project says whose variables the session may have.
func (r record) project() shellenv.Project {
	if r.Checkout == nil {
		return shellenv.Project{Checkouts: []string{r.Dir}}
	}
	return shellenv.Project{Checkouts: r.Checkout.CopySources(), Subdir: r.Checkout.Subdir}
}

func loadCallerEnv(sessionDir string) (shellenv.Env, error) {
	env := shellenv.Env{}
	err := loadJSON(filepath.Join(sessionDir, callerEnvFile), &env)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the variables that the session was started with: %w", err)
	}
	// An SSH agent's socket does not outlast a reboot.
	if _, err := os.Stat(env["SSH_AUTH_SOCK"]); err != nil {
		delete(env, "SSH_AUTH_SOCK")
	}
	return env, nil
}

// saveCallerEnv keeps the caller's variables for a new session's later runs, jobs and checks.
// A fork starts with those of its origin, and a session that an agent starts with those of that agent.
func (w *Worker) saveCallerEnv(task api.Task, rec record) (err error) {
	env, origin := shellenv.Env{}, task.Start.Parent
	if task.Start.Fork != nil {
		origin = task.Start.Fork.SessionID
	}
	if origin != "" {
		env, err = loadCallerEnv(w.Host.SessionDir(origin))
		if err != nil {
			return err
		}
	}
	if len(task.CallerEnv) > 0 {
		caller := w.inheritable(shellenv.Env(task.CallerEnv).For(rec.project()))
		// What every shell has is left out, so that it follows the core: a key that is replaced there reaches a resumed session.
		common := shellenv.OwnFor(shellenv.Project{})
		maps.DeleteFunc(caller, func(name, value string) bool {
			ours, found := common[name]
			return found && ours == value
		})
		maps.Copy(env, caller)
	}
	if len(env) == 0 {
		return nil
	}
	return saveJSON(filepath.Join(w.Host.SessionDir(task.SessionID), callerEnvFile), env)
}

// shellEnvironment is what the user would have in a shell in the session's project: our variables, with the caller's on top.
func (w *Worker) shellEnvironment(sessionDir string, rec record) (shellenv.Env, error) {
	caller, err := loadCallerEnv(sessionDir)
	env := w.inheritable(shellenv.OwnFor(rec.project()))
	env.Apply(caller)
	return env, err
}
