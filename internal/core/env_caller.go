package core

import (
	"log/slog"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
)

// callerEnvsIn holds the variables of the shells that asked for sessions, until a worker has launched those.
// It is always a folder, and is no part of a backup.
func callerEnvsIn(dataDir string) envFolder { return envFolder(filepath.Join(dataDir, "caller-env")) }

// addCallerEnv gives a start its caller's variables if the worker is the core's own. They describe this machine, and never leave it.
func addCallerEnv(task api.Task, worker api.WorkerInfo, dataDir string) api.Task {
	if task.Start == nil || !worker.BuiltIn {
		return task
	}
	// The built-in worker of a standby may be on another machine.
	if host, _ := os.Hostname(); worker.Name != host {
		return task
	}
	env, err := callerEnvsIn(dataDir).load(task.SessionID)
	if err != nil {
		slog.Error("can't read the variables of a session's caller", "session", task.SessionID, "error", err)
	}
	task.CallerEnv = env
	return task
}
