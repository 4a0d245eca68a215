package tty

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// screenOf returns a screen that shows the text, with the cursor on its last row. A row that ends in ■ is drawn inverse.
func screenOf(text string) agent.Screen {
	rows := strings.Split(text, "\n")
	screen := agent.Screen{CursorY: len(rows) - 1, CursorVisible: true, Faint: make([]string, len(rows)), Inverse: make([]string, len(rows))}
	for y, row := range rows {
		row, inverse := strings.CutSuffix(row, "■")
		screen.Rows = append(screen.Rows, strings.TrimRight(row, " "))
		if inverse {
			screen.Inverse[y] = row
		}
	}
	return screen
}

func dialogIn(text string) *dialog {
	return findDialog(screenOf(text), func(dialog) bool { return false })
}

func TestWhatWaitsForAnAnswerIsADialog(t *testing.T) {
	for _, text := range []string{
		"Overwrite? [y/N] ",
		"Overwrite? (y/n) y",
		"Continue? (yes/no)\n",
		"Run it? [Y/n]\n> ",
		"Run it? (y/n)\n⠋ thinking",
		"Add file to the chat? (Y)es/(N)o/(D)on't ask again [Yes]: ",
		"Press Enter to continue",
		"Do you trust the files in this folder?\n",
		"Usage: none\n\n←/→ to switch · esc to close",
		"Model: small\n\n←/→ tabs · c copy all · esc close",
		"Password: ",
		"Do you want to proceed?\n❯ 1. Yes\n  2. No\n\n esc to cancel",
		"Do you want to proceed?\n  1. Yes\n> 2. No, exit\n",
		"Run rm -rf build?\n> Yes\n  No\n",
		"Run rm -rf build?\n  Yes\n> No\n",
		"Run rm -rf build?\n> 1. Yes\n  2. No\n",
		"╭───────╮\n│ Allow this?  │\n│ ● 1. Once │\n│   2. Always │\n╰───────╯\n",
		"Pick a theme:\n❯ Dark\n  Light\n",
		"Pick a theme:\nDark■\nLight\n",
		"Which?\n 1) left\n 2) right\nChoice: ",
		"Delete it?\n1. Yes\n2. No\n> ",
		"Delete it?\n[ Yes ]   [ No ]",
	} {
		assert.NotNil(t, dialogIn(text), text)
	}
}

func TestAnAgentAtItsPromptShowsNoDialog(t *testing.T) {
	for _, text := range []string{
		"",
		"ready\n",
		"Overwrite? (y/n) y\n> ",
		"Add file to the chat? (Y)es/(N)o [Yes]: y\n\narchitect> ",
		"Type a message, and press Enter to send\n",
		"Do you want me to continue?\n> ",
		"The steps:\n1. read it\n2. fix it\n> ",
		"> hello\nhi there\n> ",
		"Changed:\n* one.go\n* two.go\n",
		"wrote many/notes.txt\n",
	} {
		assert.Nil(t, dialogIn(text), text)
	}
}

func TestAnAnsweredDialogIsOverOnceMoreIsPrinted(t *testing.T) {
	const menu = "Delete it?\n❯ Yes\n  No\n"
	answered := *dialogIn(menu)

	assert.False(t, dialogIn("Delete it?\n  Yes\n❯ No\n").isRemainderOf(answered))
	assert.True(t, dialogIn(menu+"deleted\n").isRemainderOf(answered))
	assert.False(t, dialogIn(menu+"deleted\n"+menu).isRemainderOf(answered), "the same question again")
}

func TestKeysTellWhetherThereIsADraft(t *testing.T) {
	for keys, isDraft := range map[string]bool{
		"half":                     true,
		"sent\r":                   false,
		"sent\rmore":               true,
		"é世\x7f\x7f":               false,
		"ab\x1b[D\x7f\x7f":         true,
		"gone\x15":                 false,
		"gone\x03":                 false,
		"\x1b[A":                   true,
		"\x1b[200~a\r\x1b[201~":    true,
		"\x1b[I\x1b[<0;3;4M\x1b[D": false,
	} {
		assert.Equal(t, isDraft, !draft{}.after(strokesOf(api.Input{Keys: keys})).isEmpty(), "%q", keys)
	}
}

func FuzzADialogIsSeenWhateverIsAboveIt(f *testing.F) {
	f.Add("> hello\n│ ❯ ○ \n1. one■\n\xff")
	f.Fuzz(func(t *testing.T, above string) {
		for _, question := range []string{"Overwrite? [y/N] ", "Do you want to proceed?\n❯ 1. Yes\n  2. No\n\n esc to cancel"} {
			assert.NotNil(t, dialogIn(above+"\n"+question), question)
		}
		assert.Equal(t, dialogIn(above), dialogIn("\n────\n"+above), "an empty row or a rule changes nothing")
	})
}

func FuzzAnyTypedOrPastedTextIsADraftUntilItIsEntered(f *testing.F) {
	f.Add("é世 [A\r\x1b[D")
	f.Fuzz(func(t *testing.T, text string) {
		after := func(keys string) draft { return draft{}.after(strokesOf(api.Input{Keys: keys})) }
		typed := strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return -1
			}
			return r
		}, text)
		assert.Equal(t, draft{length: utf8.RuneCountInString(typed)}, after(typed))

		pasted := pasteStart + strings.ReplaceAll(text, "~", "") + api.PasteEnd
		assert.False(t, after(pasted).isEmpty())
		assert.True(t, after(pasted+"\r").isEmpty())
	})
}
