package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// botScript is a stand-in for a terminal agent. It runs the line of its first prompt that starts with RUN.
// It runs the file bot/fix when its work could not land, and bot/go-on when it is told that it was interrupted.
// Those commands can call "gate NAME", which waits for OpenGate, and "finish NAME", which writes NAME.txt and reports done.
const botScript = `gate() { until [ -e "$BOT/gate-$1" ]; do sleep 0.05; done; }
finish() { echo "$1" > "$1.txt"; andon report done; }
stty -icanon
printf '\033[?2004h> '
while IFS= read -r line; do
	case $line in
	"RUN "*) task=${line#RUN } ;;
	*"Your work could not land"*) task='. "$BOT/fix"' ;;
	*"You were interrupted"*) task='. "$BOT/go-on"' ;;
	esac
	case $line in *"[201~") echo taken; eval "$task"; task= ;; esac
done`

// Backlog is an installation for tests of dispatch. It has beads, and an agent named bot: see botScript.
type Backlog struct {
	*Andon
}

// Start starts the core. If the test fails, it logs what the sessions did.
func (r Backlog) Start() {
	r.Restart()
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Log(r.Run("logs", "--tail", "150").Stdout, r.Run("ls").Stdout, r.Run("inbox").Stdout)
		}
	})
}

// SetCheck writes the config file, with the bot and this check.
func (r Backlog) SetCheck(check string) {
	r.WriteFile(r.Config, fmt.Sprintf("[agents.bot]\ncommand = [%q]\nenv = { BOT = %q }\n[[repos]]\npath = %q\ncheck = %q\n",
		WriteScript(r.t, r.Andon, "bot/bot", botScript), r.Path("bot"), r.Repo, check))
}

// OpenGate lets every bot that waits in "gate NAME" go on.
func (r Backlog) OpenGate(gate string) { r.WriteFile(r.Path("bot/gate-"+gate), "") }

// Dispatch runs andon dispatch for the bot, and returns its output.
func (r Backlog) Dispatch(args ...string) string {
	r.t.Helper()
	return r.MustRun(append([]string{"dispatch", "--agent", "bot"}, args...)...)
}

// Events returns the events of these types, of all sessions.
func (r Backlog) Events(types ...string) []api.Event {
	r.t.Helper()
	page, err := r.Client.ReadEvents(r.Context(), api.EventQuery{Types: types})
	require.NoError(r.t, err)
	require.False(r.t, page.More)
	return page.Events
}

// StartedBeads returns the bead of every session that was ever created, oldest first.
func (r Backlog) StartedBeads() (beads []string) {
	r.t.Helper()
	for _, event := range r.Events("session.created") {
		if bead := event.Payload.(api.SessionCreated).Bead; bead != "" {
			beads = append(beads, bead)
		}
	}
	return beads
}

// AwaitSession waits until a bead has a session that meets a condition. The session may have ended.
func (r Backlog) AwaitSession(bead, what string, condition func(api.Session) bool) (found *Session) {
	r.t.Helper()
	r.Await(bead+" to "+what, func() bool {
		sessions, err := r.Client.Sessions(r.Context())
		require.NoError(r.t, err)
		if at := slices.IndexFunc(sessions, func(s api.Session) bool { return s.Bead == bead && condition(s) }); at >= 0 {
			found = r.Session(sessions[at].ID)
		}
		return found != nil
	})
	return found
}

// AwaitRunning waits until a bead has a running session.
func (r Backlog) AwaitRunning(bead string) *Session {
	r.t.Helper()
	return r.AwaitSession(bead, "run", func(s api.Session) bool { return s.Status.Running() })
}

// AwaitFinished waits until a bead has a session whose agent has finished its work.
func (r Backlog) AwaitFinished(bead string) *Session {
	r.t.Helper()
	return r.AwaitSession(bead, "finish", func(s api.Session) bool { return s.Finished })
}

// AwaitLanded waits until a bead has a session that has landed and ended.
func (r Backlog) AwaitLanded(bead string) {
	r.t.Helper()
	r.AwaitSession(bead, "land and stop", func(s api.Session) bool { return s.Landed && s.Status == api.Ended })
}

// AwaitAlert waits until a bead has a session with an open escalation of this title.
func (r Backlog) AwaitAlert(bead, title string) *Session {
	r.t.Helper()
	return r.AwaitSession(bead, "raise the alert: "+title, func(s api.Session) bool {
		return slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.Title == title })
	})
}

// MaxConcurrent returns the largest number of sessions that were between their creation and their landing at one time.
func (r Backlog) MaxConcurrent() (most int) {
	now := 0
	for _, event := range r.Events("session.created", "land.succeeded") {
		now++
		if event.Type == "land.succeeded" {
			now -= 2
		}
		most = max(most, now)
	}
	return most
}

// LandedBeads returns the beads that the commits on main name, oldest first.
func (r Backlog) LandedBeads() []string {
	return strings.Fields(r.Git(r.Repo, "log", "--reverse", "--format=%(trailers:key=Bead,valueonly)", "main"))
}

// StartBacklog starts an installation with these beads. The repository's check fails if there is a file named broken.
func StartBacklog(t *testing.T, beads ...Bead) Backlog {
	t.Helper()
	r := Backlog{Install(t, WithBeads())}
	r.SetCheck(`! ls broken 2>/dev/null || { echo "broken is there"; false; }`)
	if len(beads) > 0 {
		r.Beads.Add(beads...)
	}
	r.Start()
	return r
}

// BotBead returns a bead whose description makes the bot run a shell script.
func BotBead(id string, priority int, script string, blockedBy ...string) Bead {
	return Bead{ID: id, Priority: priority, Description: "A task.\nRUN " + script + "\n", BlockedBy: blockedBy}
}
