package harness

import (
	"crypto/rand"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// Session is a handle on a session. It stays valid across Restart.
type Session struct {
	ID string

	a     *Andon
	typed string // the file where its puppet records input
}

// Session gives a handle on a session that a test made some other way.
func (a *Andon) Session(id string) *Session { return &Session{ID: id, a: a} }

// Create asks for a session, and does not wait for it.
func (a *Andon) Create(request api.NewSession) *Session {
	a.t.Helper()
	session, err := a.Client.CreateSession(a.Context(), request)
	require.NoError(a.t, err)
	return a.Session(session.ID)
}

// NewSession starts an agent in a worktree, and waits until it runs.
func (a *Andon) NewSession(agent, prompt string) *Session {
	a.t.Helper()
	s := a.Create(api.NewSession{Agent: agent, Prompt: prompt})
	s.AwaitRunning()
	return s
}

// Shell starts a shell in a worktree, and waits for its prompt.
func (a *Andon) Shell() *Session {
	a.t.Helper()
	s := a.NewSession("shell", "")
	s.AwaitOutput(Prompt)
	return s
}

// Puppet starts the puppet in a worktree, recording its input, and waits until it is ready.
func (a *Andon) Puppet(flags ...string) *Session {
	a.t.Helper()
	typed := a.Path("typed-" + rand.Text())
	s := a.Create(api.NewSession{Command: append([]string{PuppetPath(a.t), "-record", typed}, flags...)})
	s.typed = typed
	s.Await("start", func(now api.Session) bool { return now.Status.Running() || now.Status == api.Ended })
	s.AwaitOutput("ready")
	return s
}

func (s *Session) Snapshot() api.Snapshot {
	s.a.t.Helper()
	snapshot, err := s.a.Client.Snapshot(s.a.Context(), s.ID)
	require.NoError(s.a.t, err)
	return snapshot
}

// Now gives the session as the core has it.
func (s *Session) Now() api.Session {
	s.a.t.Helper()
	return s.Snapshot().Session
}

// Path names a file in its worktree.
func (s *Session) Path(name string) string {
	s.a.t.Helper()
	worktree := s.Now().Worktree
	require.NotNil(s.a.t, worktree, "the session's worktree")
	return filepath.Join(worktree.Path, name)
}

// Await waits until the session meets a condition. It fails at once if the session ends without.
func (s *Session) Await(what string, condition func(api.Session) bool) (now api.Session) {
	s.a.t.Helper()
	eventually(func() bool {
		now = s.Now()
		return condition(now) || now.Status == api.Ended
	})
	require.True(s.a.t, condition(now), "waited for the session to %s, and it is %+v", what, now)
	return now
}

func (s *Session) AwaitStatus(status api.Status) api.Session {
	s.a.t.Helper()
	return s.Await("be "+string(status), func(now api.Session) bool { return now.Status == status })
}

func (s *Session) AwaitRunning() api.Session {
	s.a.t.Helper()
	return s.Await("run", func(now api.Session) bool { return now.Status.Running() })
}

func (s *Session) Stop() api.Session {
	s.a.t.Helper()
	session, err := s.a.Client.Stop(s.a.Context(), s.ID)
	require.NoError(s.a.t, err)
	return session
}

// Events gives its events of these types or nouns, or all of them.
func (s *Session) Events(types ...string) (events []api.Event) {
	s.a.t.Helper()
	for page := (api.EventPage{More: true}); page.More; {
		var err error
		page, err = s.a.Client.ReadEvents(s.a.Context(), api.EventQuery{SessionID: s.ID, Cursor: page.Cursor, Types: types})
		require.NoError(s.a.t, err)
		events = append(events, page.Events...)
	}
	return events
}

// AwaitEvents waits until it has at least n events of a type, and gives them all.
func (s *Session) AwaitEvents(eventType string, n int) (events []api.Event) {
	s.a.t.Helper()
	s.a.Await(fmt.Sprintf("%d %s events", n, eventType), func() bool {
		events = s.Events(eventType)
		return len(events) >= n
	})
	return events
}

// Type sends exact text.
func (s *Session) Type(text string) {
	s.a.t.Helper()
	s.Input(api.InputLiteral, text)
}

func (s *Session) Input(mode api.InputMode, keys string) {
	s.a.t.Helper()
	require.NoError(s.a.t, s.a.Client.Input(s.a.Context(), s.ID, api.Input{Mode: mode, Keys: keys}))
}

// Typed gives every byte that reached a session made by Puppet.
func (s *Session) Typed() string {
	s.a.t.Helper()
	return s.a.ReadFile(s.typed)
}

// AwaitTyped waits until exactly this has reached the puppet.
func (s *Session) AwaitTyped(want string) {
	s.a.t.Helper()
	eventually(func() bool { return len(s.Typed()) >= len(want) })
	require.Equal(s.a.t, want, s.Typed())
}

// Output gives its raw recording.
func (s *Session) Output() string {
	s.a.t.Helper()
	recording, err := s.a.Client.Recording(s.a.Context(), s.ID, api.RawBytes)
	require.NoError(s.a.t, err)
	defer recording.Close()
	data, err := io.ReadAll(recording)
	require.NoError(s.a.t, err)
	return string(data)
}

// AwaitOutput waits until its recording has this text, and gives the recording.
func (s *Session) AwaitOutput(text string) string {
	s.a.t.Helper()
	return s.a.awaitText(text, s.Output)
}

// Tmux is its own tmux server, for a look that bypasses Andon.
func (s *Session) Tmux() Tmux {
	return Tmux{a: s.a, socket: filepath.Join(s.a.Data, "run", s.ID+".tmux")}
}

func (a *Andon) awaitText(text string, read func() string) (last string) {
	a.t.Helper()
	found := eventually(func() bool {
		last = read()
		return strings.Contains(last, text)
	})
	require.True(a.t, found, "gave up waiting for %q; the last of it is %q", text, last[max(0, len(last)-2000):])
	return last
}
