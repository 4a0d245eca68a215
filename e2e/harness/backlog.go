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

// StartBacklog starts an installation with these beads. The repository's check fails if there is a file named broken.
func StartBacklog(t *testing.T, beads ...Bead) Backlog {
	t.Helper()
	b := Backlog{Install(t, WithBeads())}
	b.SetCheck(`! ls broken 2>/dev/null || { echo "broken is there"; false; }`)
	if len(beads) > 0 {
		b.Beads.Add(beads...)
	}
	b.Start()
	return b
}

// BotBead returns a bead whose description makes the bot run a shell script.
func BotBead(id string, priority int, script string, blockedBy ...string) Bead {
	return Bead{ID: id, Priority: priority, Description: "A task.\nRUN " + script + "\n", BlockedBy: blockedBy}
}

// Start starts the core. If the test fails, it logs what the sessions did.
func (b Backlog) Start() {
	b.Restart()
	b.t.Cleanup(func() {
		if b.t.Failed() {
			b.t.Log(b.Run("logs", "--tail", "150").Stdout, b.Run("ls").Stdout, b.Run("inbox").Stdout)
		}
	})
}

// SetCheck writes the config file, with the bot and this check.
func (b Backlog) SetCheck(check string) {
	b.WriteFile(b.Config, fmt.Sprintf("[agents.bot]\ncommand = [%q]\nenv = { BOT = %q }\n[[repos]]\npath = %q\ncheck = %q\n",
		WriteScript(b.t, b.Andon, "bot/bot", botScript), b.Path("bot"), b.Repo, check))
}

// OpenGate lets every bot that waits in "gate NAME" go on.
func (b Backlog) OpenGate(gate string) { b.WriteFile(b.Path("bot/gate-"+gate), "") }

// Dispatch runs andon dispatch for the bot, and returns its output.
func (b Backlog) Dispatch(args ...string) string {
	b.t.Helper()
	return b.MustRun(append([]string{"dispatch", "--agent", "bot"}, args...)...)
}

// Events returns the events of these types, of all sessions.
func (b Backlog) Events(types ...string) []api.Event {
	b.t.Helper()
	page, err := b.Client.ReadEvents(b.Context(), api.EventQuery{Types: types})
	require.NoError(b.t, err)
	require.False(b.t, page.More)
	return page.Events
}

// StartedBeads returns the bead of every session that was ever created, oldest first.
func (b Backlog) StartedBeads() (beads []string) {
	b.t.Helper()
	for _, event := range b.Events("session.created") {
		if bead := event.Payload.(api.SessionCreated).Bead; bead != "" {
			beads = append(beads, bead)
		}
	}
	return beads
}

// AwaitSession waits until a bead has a session that meets a condition. The session may have ended.
func (b Backlog) AwaitSession(bead, what string, condition func(api.Session) bool) (found *Session) {
	b.t.Helper()
	b.Await(bead+" to "+what, func() bool {
		sessions, err := b.Client.Sessions(b.Context())
		require.NoError(b.t, err)
		if at := slices.IndexFunc(sessions, func(s api.Session) bool { return s.Bead == bead && condition(s) }); at >= 0 {
			found = b.Session(sessions[at].ID)
		}
		return found != nil
	})
	return found
}

// AwaitRunning waits until a bead has a running session.
func (b Backlog) AwaitRunning(bead string) *Session {
	b.t.Helper()
	return b.AwaitSession(bead, "run", func(s api.Session) bool { return s.Status.Running() })
}

// AwaitFinished waits until a bead has a session whose agent has finished its work.
func (b Backlog) AwaitFinished(bead string) *Session {
	b.t.Helper()
	return b.AwaitSession(bead, "finish", func(s api.Session) bool { return s.Finished })
}

// AwaitLanded waits until a bead has a session that has landed and ended.
func (b Backlog) AwaitLanded(bead string) {
	b.t.Helper()
	b.AwaitSession(bead, "land and stop", func(s api.Session) bool { return s.Landed && s.Status == api.Ended })
}

// AwaitAlert waits until a bead has a session with an open escalation of this title.
func (b Backlog) AwaitAlert(bead, title string) *Session {
	b.t.Helper()
	return b.AwaitSession(bead, "raise the alert: "+title, func(s api.Session) bool {
		return slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.Title == title })
	})
}

// MaxConcurrent returns the largest number of sessions that were between their creation and their landing at one time.
func (b Backlog) MaxConcurrent() (most int) {
	now := 0
	for _, event := range b.Events("session.created", "land.succeeded") {
		now++
		if event.Type == "land.succeeded" {
			now -= 2
		}
		most = max(most, now)
	}
	return most
}

// LandedBeads returns the beads that the commits on main name, oldest first.
func (b Backlog) LandedBeads() []string {
	return strings.Fields(b.Git(b.Repo, "log", "--reverse", "--format=%(trailers:key=Bead,valueonly)", "main"))
}
