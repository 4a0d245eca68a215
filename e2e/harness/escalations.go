package harness

import (
	"os"
	"strings"
	"testing"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/plugins/notify"
)

// StartAsking starts a session that runs andon ask with these args, and waits for the question.
// Once it has an answer, the session prints "[EXIT-CODE ANSWER]".
func StartAsking(a *Andon, args ...string) (s *Session, escalationID string) {
	s = CreateScript(a, `answer=$(andon ask "$@"); echo "[$? $answer]"; cat`, args...)
	return s, AwaitWaiting(s, 1)[0].ID
}

// AwaitWaiting waits until exactly count of a session's escalations wait for the user, and returns them.
func AwaitWaiting(s *Session, count int) []api.Waiting {
	return s.Await("have escalations open", func(now api.Session) bool { return len(now.Waiting) == count }).Waiting
}

// ReplyWith returns the response that answers a question with this text.
func ReplyWith(text string) api.Response {
	return api.Response{Answer: api.Answer{Decision: api.Reply, Text: text}}
}

// SaveNotices is a line of config that makes the notify plugin save each notice for AwaitNotices.
const SaveNotices = "notify = 'cat >> notices'\n"

// AwaitNotices waits for a notice whose message ends with last. It returns all notices so far, and their messages.
func AwaitNotices(t *testing.T, a *Andon, last string) (notices []notify.Notice, messages []string) {
	t.Helper()
	a.Await("a notice of "+last, func() bool {
		text, _ := os.ReadFile(a.Home + "/notices")
		return strings.Contains(string(text), last+`","url"`) && strings.HasSuffix(string(text), "\n")
	})
	for line := range strings.Lines(a.ReadFile(a.Home + "/notices")) {
		notice := Decode[notify.Notice](t, line)
		notices = append(notices, notice)
		messages = append(messages, notice.Message)
	}
	return notices, messages
}
