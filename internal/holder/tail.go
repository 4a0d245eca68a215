package holder

import (
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/internal/agent"
)

const (
	tailLength  = 4096
	quotedLines = 8
)

// tail keeps the last bytes of some output, so that a failure can quote them. It is safe for concurrent use.
type tail struct {
	mu    sync.Mutex
	bytes []byte
}

func (t *tail) add(output []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bytes = append(t.bytes, output[max(len(output)-tailLength, 0):]...)
	t.bytes = slices.Delete(t.bytes, 0, max(len(t.bytes)-tailLength, 0))
}

func (t *tail) Write(output []byte) (int, error) {
	t.add(output)
	return len(output), nil
}

// quote returns the last few lines as plain text with the secrets hidden, so that they are safe for the event log.
func (t *tail) quote(secrets []string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.bytes)
	if len(text) == tailLength {
		// The first line may be incomplete, and the remaining half of a secret would not be recognized.
		_, text, _ = strings.Cut(text, "\n")
	}
	text = agent.HideSecrets(strings.ToValidUTF8(ansi.Strip(text), ""), secrets)
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	return strings.Join(lines[max(len(lines)-quotedLines, 0):], "\n")
}
