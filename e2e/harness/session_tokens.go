package harness

import (
	"net/http"
	"strings"
	"testing"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// WithClaudeStandIn replaces Claude Code with a script that only stays idle. It is for tests that need
// an agent of a kind that asks for approvals, such as the child of another session.
func WithClaudeStandIn() Option {
	return WithConfig("[agents.claude]\ncommand = ['/bin/sh', '-c', 'andon report idle; exec cat', 'stand-in']\n")
}

// StartWithToken starts a session that asks a question. It returns the session and the session's own token.
func StartWithToken(a *Andon, maySpawn bool) (s *Session, token string) {
	s = a.Create(api.NewSession{MaySpawn: maySpawn, Command: []string{"/bin/sh", "-c", `echo "$ANDON_TOKEN" > token; andon ask 'May I?'; cat`}})
	AwaitWaiting(s, 1)
	return s, strings.TrimSpace(a.ReadFile(s.Path("token")))
}

// AssertSignedOut checks that the core refuses each of these tokens.
func AssertSignedOut(t *testing.T, a *Andon, tokens ...string) {
	t.Helper()
	for _, token := range tokens {
		AssertRefused(t, ErrorOf(client.New(a.URL, token).Info(a.Context())), http.StatusUnauthorized, "unauthorized")
	}
}
