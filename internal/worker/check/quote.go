package check

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// maxQuotedOutput is how much of a failed check's output goes into the log, and to the agent.
const maxQuotedOutput = 16 << 10

var controlCharacters = lazyregexp.New(`[\x00-\x08\x0b-\x1f\x7f-\x9f]`)

// quoteEnd returns the end of a file as plain text, without the secrets.
func quoteEnd(path string, secrets []string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	// Far more is read than is kept, because a secret that is cut in two would not be recognized.
	raw, err := io.ReadAll(io.NewSectionReader(file, max(length-api.MaxText, 0), api.MaxText))
	return quote(string(raw), secrets), err
}

// quote turns output into plain text of limited length. It hides the secrets only after it has removed
// escape sequences and control characters, since removing those could join the two halves of a secret.
func quote(output string, secrets []string) string {
	text := controlCharacters().ReplaceAllString(ansi.Strip(strings.ToValidUTF8(output, "")), "")
	text = strings.TrimSpace(agent.HideSecrets(strings.ToValidUTF8(text, ""), secrets))
	if len(text) > maxQuotedOutput {
		text = "…" + strings.ToValidUTF8(text[len(text)-maxQuotedOutput:], "")
	}
	return text
}
