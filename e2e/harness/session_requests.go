package harness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// Script returns a request for a session that runs a shell script. The args become $1, $2 and so on.
func Script(script string, args ...string) api.NewSession {
	return api.NewSession{Command: append([]string{"sh", "-c", script, "sh"}, args...)}
}

// InPlace changes a request so that its session runs in the repository itself, with no worktree.
func InPlace(request api.NewSession) api.NewSession {
	request.Worktree = new(false)
	return request
}

// StartSession creates a session and waits until it runs.
func StartSession(a *Andon, request api.NewSession) *Session {
	s := a.Create(request)
	s.AwaitRunning()
	return s
}

// RunSession creates a session, waits until it ends, and requires the exit code 0.
func RunSession(t *testing.T, a *Andon, request api.NewSession) *Session {
	t.Helper()
	s := a.Create(request)
	ended := s.AwaitStatus(api.Ended)
	require.Equal(t, new(0), ended.ExitCode, ended.Error)
	return s
}

// CreateScript creates a session that runs a shell script. It does not wait for the session to start.
func CreateScript(a *Andon, script string, args ...string) *Session {
	return a.Create(api.NewSession{Command: append([]string{"/bin/sh", "-c", script, "script"}, args...)})
}

// RunTitledScript runs a shell script in a session with this title, and waits until it ends with any exit code.
func RunTitledScript(a *Andon, title, script string) {
	a.Create(api.NewSession{Title: title, Command: []string{"/bin/sh", "-c", script}}).AwaitStatus(api.Ended)
}

// Resume asks the core to resume a session. It does not wait for the session to start.
func Resume(t *testing.T, a *Andon, s *Session) {
	t.Helper()
	_, err := a.Client.Resume(a.Context(), s.ID)
	require.NoError(t, err)
}

// AwaitJob waits until a job ends, and returns it with the end of its output.
func AwaitJob(t *testing.T, a *Andon, job api.Job) api.Job {
	t.Helper()
	a.Await("the job to end", func() bool {
		var err error
		job, err = a.Client.Job(a.Context(), job.SessionID, job.ID, client.JobTail)
		require.NoError(t, err)
		return job.State != api.JobRunning
	})
	return job
}

// SaveEnvironment is a shell command that saves its environment for EnvironmentOf.
const SaveEnvironment = "env -0 > environment"

// EnvironmentOf returns the environment variables of a session that ran SaveEnvironment.
func EnvironmentOf(a *Andon, s *Session) map[string]string {
	env := map[string]string{}
	for variable := range strings.SplitSeq(a.ReadFile(s.Path("environment")), "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return env
}
