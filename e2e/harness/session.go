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
	typed string // the file in which the puppet records its input
}

// Session returns a handle on a session that the test created in some other way, such as with andon new.
func (a *Andon) Session(id string) *Session { return &Session{ID: id, a: a} }

// Create creates a session. It does not wait for the session to start.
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
	s.AwaitOutput(ShellPrompt)
	return s
}

// Puppet starts the puppet in a worktree, and waits until it is ready. See package puppet for the flags.
// Session.Typed returns the input that the puppet has received.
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

// Get fetches the session's present state from the core.
func (s *Session) Get() api.Session {
	s.a.t.Helper()
	return s.Snapshot().Session
}

// Path returns the path of a file in the session's worktree.
func (s *Session) Path(name string) string {
	s.a.t.Helper()
	worktree := s.Get().Worktree
	require.NotNil(s.a.t, worktree, "the session's worktree")
	return filepath.Join(worktree.Path, name)
}

// Await waits until the session meets a condition, and returns its state.
// It fails the test at once if the session ends without meeting it.
func (s *Session) Await(what string, condition func(api.Session) bool) (now api.Session) {
	s.a.t.Helper()
	eventually(func() bool {
		now = s.Get()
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

// Stop stops the session, and waits for it to end.
func (s *Session) Stop() api.Session {
	s.a.t.Helper()
	session, err := s.a.Client.Stop(s.a.Context(), s.ID)
	require.NoError(s.a.t, err)
	return session
}

// Events returns the session's events of these types, or all of its events.
// A type may also be a prefix: "turn" matches "turn.started" and "turn.finished".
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

// AwaitEvents waits until the session has at least n events of a type, and returns all of them.
func (s *Session) AwaitEvents(eventType string, n int) (events []api.Event) {
	s.a.t.Helper()
	s.a.Await(fmt.Sprintf("%d %s events", n, eventType), func() bool {
		events = s.Events(eventType)
		return len(events) >= n
	})
	return events
}

// MessageTexts returns the text of every message in the conversation, oldest first.
func (s *Session) MessageTexts() (texts []string) {
	s.a.t.Helper()
	for _, message := range s.Snapshot().Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

// Type sends text to the session's terminal, exactly as it is.
func (s *Session) Type(text string) {
	s.a.t.Helper()
	s.Input(api.InputLiteral, text)
}

func (s *Session) Input(mode api.InputMode, keys string) {
	s.a.t.Helper()
	require.NoError(s.a.t, s.a.Client.Input(s.a.Context(), s.ID, api.Input{Mode: mode, Keys: keys}))
}

// Typed returns every byte of input that the puppet has received. The session must come from Andon.Puppet.
func (s *Session) Typed() string {
	s.a.t.Helper()
	return s.a.ReadFile(s.typed)
}

// AwaitTyped waits until the puppet has received this input, and nothing else.
func (s *Session) AwaitTyped(want string) {
	s.a.t.Helper()
	eventually(func() bool { return len(s.Typed()) >= len(want) })
	require.Equal(s.a.t, want, s.Typed())
}

// Output returns the raw recording of the session's terminal.
func (s *Session) Output() string {
	s.a.t.Helper()
	recording, err := s.a.Client.Recording(s.a.Context(), s.ID, api.RawBytes)
	require.NoError(s.a.t, err)
	defer recording.Close()
	data, err := io.ReadAll(recording)
	require.NoError(s.a.t, err)
	return string(data)
}

// AwaitOutput waits until the recording contains this text, and returns the recording.
func (s *Session) AwaitOutput(text string) string {
	s.a.t.Helper()
	return awaitText(s.a, text, s.Output)
}

// Tmux returns the session's tmux server, so that a test can see or use the terminal without Andon.
func (s *Session) Tmux() Tmux {
	return Tmux{a: s.a, socket: filepath.Join(s.a.Data, "run", s.ID+".tmux")}
}

// awaitText polls read until its result contains text, and returns that result.
func awaitText(a *Andon, text string, read func() string) (last string) {
	a.t.Helper()
	found := eventually(func() bool {
		last = read()
		return strings.Contains(last, text)
	})
	require.True(a.t, found, "gave up waiting for %q; the last of it is %q", text, last[max(0, len(last)-2000):])
	return last
}
