package harness

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// GatedCheck is a setting for ConfigureRepo. Its check appends the list of files that it sees
// to a.Path("checks"), and passes once a.Path("gate") exists.
const GatedCheck = `check = 'echo $(ls) >> "$HOME/../checks"; until [ -e "$HOME/../gate" ]; do sleep 0.02; done'`

// CrashingGit is a script that wraps the real git, and kills the core or worker that calls it.
// The file a.Path("fuse") holds "WHEN COMMAND", and applies once, to the next git call that has COMMAND:
//
//	before  kill the caller, and do not run the command
//	after   run the command, and then kill the caller
//	during  kill the caller, and run the command once a.Path("gate") exists
//	alone   run the command, and then kill only this git
const CrashingGit = `PATH=${PATH#*:}; top=$HOME/..
{ read -r when at < "$top/fuse"; } 2>/dev/null || exec git "$@"
case " $* " in *" $at"*) rm "$top/fuse" ;; *) exec git "$@" ;; esac
[ "$when" != alone ] || { git "$@"; kill -9 $$; }
[ "$when" != after ] || git "$@"
kill -9 $PPID
[ "$when" = during ] || exit 1
until [ -e "$top/gate" ]; do sleep 0.02; done
exec git "$@"`

// QueueLanding asks the core to land a session. It does not wait for the outcome.
func QueueLanding(t *testing.T, a *Andon, s *Session, request api.NewLanding) {
	t.Helper()
	Must(a.Client.Land(a.Context(), s.ID, request))(t)
}

// AwaitLandingEnd waits until a session's latest landing has succeeded or failed, and returns it.
func AwaitLandingEnd(a *Andon, s *Session) (landing api.Landing) {
	a.Await("the landing to end", func() bool {
		landing = *s.Get().Landing
		return !landing.UnderWay()
	})
	return landing
}

// RequireLanded is AwaitLandingEnd for a landing that must succeed.
func RequireLanded(t *testing.T, a *Andon, s *Session) api.Landing {
	t.Helper()
	landing := AwaitLandingEnd(a, s)
	require.Equal(t, api.Landed, landing.State, "%+v", Payloads[api.LandFailed](s))
	return landing
}

// FailToLand asks for a landing, and checks that it fails for this reason, leaves main unchanged and cleans up.
func FailToLand(t *testing.T, a *Andon, s *Session, request api.NewLanding, reason api.LandFailure) api.LandFailed {
	t.Helper()
	before := a.Git(a.Repo, "rev-parse", "main")
	QueueLanding(t, a, s, request)
	require.Equal(t, api.LandRefused, AwaitLandingEnd(a, s).State)
	failures := Payloads[api.LandFailed](s)
	last := failures[len(failures)-1]
	require.Equal(t, reason, last.Reason, last.Output)
	assert.Equal(t, before, a.Git(a.Repo, "rev-parse", "main"))
	AssertNoLandingLeftovers(t, a)
	return last
}

// AssertNoLandingLeftovers checks that no landing has left a ref, a worktree, a socket or a git lock.
func AssertNoLandingLeftovers(t *testing.T, a *Andon) {
	t.Helper()
	assert.Empty(t, a.Git(a.Repo, "for-each-ref", "refs/andon/taken"))
	for _, pattern := range []string{"data/worktrees/*/*-check*", "repo/.git/worktrees/*-check*", "data/sessions/*-*", "data/run/*-*", "repo/.git/*.lock", "repo/.git/refs/heads/*.lock"} {
		assert.Empty(t, Must(filepath.Glob(a.Path(pattern)))(t))
	}
}
