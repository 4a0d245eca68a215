package cli

import (
	"context"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/resolve"
)

func (a *app) sessions(ctx context.Context) ([]api.Session, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return a.core.Sessions(ctx)
}

func (a *app) sessionsWhere(ctx context.Context, keep func(api.Session) bool) ([]api.Session, error) {
	sessions, err := a.sessions(ctx)
	return slices.DeleteFunc(sessions, func(s api.Session) bool { return !keep(s) }), err
}

// findSession connects to the core, and returns the session whose id starts with prefix.
func (a *app) findSession(ctx context.Context, prefix string) (api.Session, error) {
	if err := a.connect(); err != nil {
		return api.Session{}, err
	}
	return resolve.Session(ctx, a.core, prefix)
}

// findSessions is like findSession for several prefixes. It fails if any is not found.
func (a *app) findSessions(ctx context.Context, prefixes []string) ([]api.Session, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return resolve.Sessions(ctx, a.core, prefixes)
}

// isLaunched reports whether the session's terminal exists. Its setup command may still be running.
func isLaunched(s api.Session) bool { return len(s.Capabilities) > 0 }

func isEnded(s api.Session) bool { return s.Status == api.Ended }

func isShell(s api.Session) bool { return s.Agent == api.DefaultAgent }

// isRunningOrWaiting reports whether a session is running, or needs a person before it can run, as for a dialog at start-up.
func isRunningOrWaiting(s api.Session) bool { return s.Status.Running() || len(s.Waiting) > 0 }

// exitCodeOf returns the exit code for an ended session. It is zero only if the program exited with zero and was not
// stopped or lost.
func exitCodeOf(s api.Session) exitCode {
	if s.ExitCode == nil || *s.ExitCode == 0 && s.EndReason != api.Exited {
		return exitFailure
	}
	return exitCode(*s.ExitCode)
}
