package session

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/shellenv"
)

// callerEnvFile is in a session's folder, and has the variables of the shell that started the session.
const callerEnvFile = "environment.json"

// project returns the project whose variables the session may inherit.
func (r Record) project() shellenv.Project {
	if r.Checkout == nil {
		return shellenv.Project{Checkouts: []string{r.Dir}}
	}
	return shellenv.Project{Checkouts: r.Checkout.CopySources(), Subdir: r.Checkout.Subdir}
}

func loadCallerEnv(sessionDir string) (shellenv.Env, error) {
	env := shellenv.Env{}
	err := jsonfile.Read(filepath.Join(sessionDir, callerEnvFile), &env)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the variables that the session was started with: %w", err)
	}
	// An SSH agent's socket is gone after a reboot.
	if _, err := os.Stat(env["SSH_AUTH_SOCK"]); err != nil {
		delete(env, "SSH_AUTH_SOCK")
	}
	return env, nil
}

// SaveCallerEnv saves the variables of the shell from which the user started a new session, for the session's runs,
// jobs and checks. A fork inherits the variables of its origin. A session that an agent starts inherits the
// variables of that agent's session.
func (m *Machine) SaveCallerEnv(task api.Task, rec Record) (err error) {
	origin := task.Start.Parent
	if task.Start.Fork != nil {
		origin = task.Start.Fork.SessionID
	}
	env := shellenv.Env{}
	if origin != "" {
		env, err = loadCallerEnv(m.SessionDir(origin))
		if err != nil {
			return err
		}
	}
	if len(task.CallerEnv) > 0 {
		caller := m.keepInheritable(shellenv.Env(task.CallerEnv).For(rec.project()))
		// Variables that the worker has too are not saved. So if the user replaces
		// a key and restarts the worker, a resumed session gets the new key.
		shared := shellenv.OwnFor(shellenv.Project{})
		maps.DeleteFunc(caller, func(name, value string) bool {
			sharedValue, found := shared[name]
			return found && sharedValue == value
		})
		maps.Copy(env, caller)
	}
	if len(env) == 0 {
		return nil
	}
	return WriteJSON(filepath.Join(m.SessionDir(task.SessionID), callerEnvFile), env)
}

// shellEnvironment returns what the user would have in a shell in the session's project:
// the worker's variables, overridden by the variables that SaveCallerEnv saved.
func (m *Machine) shellEnvironment(sessionID string, rec Record) (shellenv.Env, error) {
	caller, err := loadCallerEnv(m.SessionDir(sessionID))
	if err != nil {
		return nil, err
	}
	env := m.keepInheritable(shellenv.OwnFor(rec.project()))
	env.Apply(caller)
	return env, nil
}
