package console

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/andon/andon/api"
)

func fromStdin(words []string) bool { return len(words) == 0 || len(words) == 1 && words[0] == "-" }

// ReadMessage is ReadText for prose, which reads the same however an editor saved it.
// The newline that ends a file goes too, since a message gets its own Enter.
func ReadMessage(words []string, stdin io.Reader) (string, error) {
	text, err := ReadText(words, transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)))
	return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\r\n"), err
}

// ReadText joins the words, or reads stdin if there are none or just a dash.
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
		return "", fmt.Errorf("the text is over the limit of %d bytes\nput it in a file in the worktree, and send the file's name", api.MaxText)
	case !utf8.ValidString(text):
		return "", errors.New("the text is not UTF-8, and would arrive changed\nconvert it first, as with iconv")
	}
	return text, nil
}
