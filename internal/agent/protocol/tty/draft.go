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
	recall // it may bring any amount of text
	move
)

var (
	// keySequence is a paste, a control sequence, a key with Alt, or one character.
	keySequence = lazyregexp.New(`(?s)\x1b\[200~.*?(?:\x1b\[201~|$)|\x1b\[M...|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P].*?(?:\a|\x1b\\)|\x1bO.|\x1b[^\x1b]|.`)
	// terminalReport is what a terminal says by itself: of focus, the mouse, or a query.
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

// strokesOf leaves out what no human pressed.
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

// draft is what may be on an agent's input line, as far as keys tell.
type draft struct {
	length  int
	unknown bool // there may be more
	moved   bool // the cursor may not be at its end
}

func (d draft) isEmpty() bool { return d.length == 0 && !d.unknown }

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
			d.unknown = true
		case key == move:
			d.moved = !d.isEmpty()
		}
	}
	return d
}
