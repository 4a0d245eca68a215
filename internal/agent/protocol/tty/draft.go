package tty

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// stroke is what one key does to an input line.
type stroke int

const (
	character stroke = iota
	backspace
	enter
	eraseToStart
	interrupt // Ctrl-C
	escape
	recall // a paste, a completion or a step through the history, which may add any amount of text
	move   // any other key, which may move the cursor
)

var (
	// keySequence matches a paste, a control sequence, a key with Alt, or one character.
	keySequence = lazyregexp.New(`(?s)\x1b\[200~.*?(?:\x1b\[201~|$)|\x1b\[M...|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P].*?(?:\a|\x1b\\)|\x1bO.|\x1b[^\x1b]|.`)
	// terminalReport matches what a terminal sends by itself: focus and mouse events, and answers to queries.
	terminalReport = lazyregexp.New(`^\x1b(\[[IOM<?>]|\[[\d;]*[Rnt]|[\]P].)`)

	strokes = map[string]stroke{
		"\r": enter, "\n": enter, "Enter": enter, "C-m": enter, "C-j": enter,
		"\x7f": backspace, "\b": backspace, "BSpace": backspace, "C-h": backspace,
		"\x15": eraseToStart, "C-u": eraseToStart,
		"\x03": interrupt, "C-c": interrupt, "SIGINT": interrupt,
		"\x1b": escape, "Escape": escape, "C-[": escape,
		"\x1b[A": recall, "\x1bOA": recall, "Up": recall, "\x10": recall, "C-p": recall,
		"\x12": recall, "C-r": recall, "\x19": recall, "C-y": recall, "\t": recall, "Tab": recall,
		"\x1b\r": character, "M-Enter": character, "Space": character,
	}
)

// strokesOf splits input into keys and classifies them. It leaves out the terminal's own reports.
func strokesOf(input api.Input) (pressed []stroke) {
	keys := input.KeyNames()
	switch input.Mode {
	case api.InputPaste:
		return []stroke{recall}
	case api.InputLiteral, "":
		keys = keySequence().FindAllString(input.Keys, -1)
	case api.InputKeys, api.InputSignal:
	}
	for _, key := range keys {
		first, size := utf8.DecodeRuneInString(key)
		switch known, isKnown := strokes[key]; {
		case isKnown:
			pressed = append(pressed, known)
		case strings.HasPrefix(key, pasteStart):
			pressed = append(pressed, recall)
		case size == len(key) && !unicode.IsControl(first):
			pressed = append(pressed, character)
		case input.Mode != api.InputSignal && !terminalReport().MatchString(key):
			pressed = append(pressed, move)
		}
	}
	return pressed
}

// draft is an estimate of the text on an agent's input line, made only from the keys that were pressed.
type draft struct {
	length      int
	mayHaveMore bool // the line may have more text than length
	moved       bool // the cursor may not be at the end of the line
}

func (d draft) isEmpty() bool { return d.length == 0 && !d.mayHaveMore }

// after returns the draft after these keys have been pressed.
func (d draft) after(pressed []stroke) draft {
	for _, key := range pressed {
		switch {
		case key == character:
			d.length++
		case key == backspace && !d.moved:
			d.length = max(0, d.length-1)
		case key == enter, key == interrupt, key == eraseToStart && !d.moved:
			d = draft{}
		case key == recall:
			d.mayHaveMore = true
		case key == move:
			d.moved = !d.isEmpty()
		}
	}
	return d
}
