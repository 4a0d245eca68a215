// Package featuretest lets a test run one feature without a worker or a core.
package featuretest

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// Core is a fake core that accepts every report. It is not safe for concurrent use.
type Core struct {
	// Events has the events of all reports so far.
	Events []api.Payload
	// OnReport, if set, is called before a report is answered.
	OnReport func()
}

// Report records the report's events.
func (c *Core) Report(_ context.Context, _ api.WorkerRef, received api.Report) error {
	c.Events = append(c.Events, received.Events...)
	if c.OnReport != nil {
		c.OnReport()
	}
	return nil
}

// NewDeps returns the Deps of a worker that is ready, with an empty data folder and no runtimes.
func NewDeps(t *testing.T) (feature.Deps, *Core) {
	t.Helper()
	core := &Core{}
	host := runtime.Host{DataDir: t.TempDir()}
	sessions := session.NewRegistry(host)
	lifetime := feature.NewLifetime()
	lifetime.Begin(t.Context())
	lifetime.MarkReady()
	t.Cleanup(lifetime.Wait)
	return feature.Deps{
		Machine:  session.NewMachine(host, map[string]runtime.Runtime{}, nil),
		Sessions: sessions,
		Reporter: report.New(core, sessions),
		Lifetime: lifetime,
	}, core
}

// OpenSession returns the session "s", and saves rec as its record unless rec is empty.
func OpenSession(t *testing.T, deps feature.Deps, rec session.Record) *session.Session {
	t.Helper()
	s, err := deps.Sessions.Open("s")
	require.NoError(t, err)
	require.NoError(t, s.Update(func(r *session.Record) { *r = rec }))
	return s
}

// NewRepo creates a git repository with one empty commit, and returns its folder.
func NewRepo(t *testing.T) string {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	require.NoError(t, exec.Command("sh", "-ec", `cd "$0"; git init -q
		git -c user.name=Test -c user.email=test@example.com -c maintenance.auto=false commit -q --allow-empty -m first`, dir).Run())
	return dir
}
