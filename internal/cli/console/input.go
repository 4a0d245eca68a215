package console

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/andon/andon/api"
)

func fromStdin(words []string) bool { return len(words) == 0 || len(words) == 1 && words[0] == "-" }

// ReadMessage is like ReadText for prose, which should read the same however an editor saved it. It accepts a byte
// order mark and CRLF. It drops final newlines, because Enter is pressed after a message anyway.
func ReadMessage(words []string, stdin io.Reader) (string, error) {
	text, err := ReadText(words, transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)))
	return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\r\n"), err
}

// ReadText joins the words, or reads stdin if there are none or only a dash. The text must be UTF-8, and within
// the API's limit.
func ReadText(words []string, stdin io.Reader) (string, error) {
	text := strings.Join(words, " ")
	if fromStdin(words) {
		data, err := io.ReadAll(io.LimitReader(stdin, api.MaxText+1))
		if err != nil {
			return "", fmt.Errorf("can't read stdin: %w", err)
		}
		text = string(data)
	}
	switch {
	case len(text) > api.MaxText:
		return "", api.TooLarge("the text is over the limit of %d bytes", api.MaxText).
			WithHint("put it in a file in the worktree, and send the file's name")
	case !utf8.ValidString(text):
		return "", api.Invalid(api.CodeBadText, "the text is not UTF-8, and would arrive changed").
			WithHint("convert it first, as with iconv")
	}
	return text, nil
}
