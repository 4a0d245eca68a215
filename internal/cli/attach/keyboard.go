package attach

import (
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/andon/andon/api"
)

const (
	escapeKey  = "\x1d" // Ctrl-]
	detachKey  = 'd'
	pasteStart = "\x1b[200~"

	// maxInput keeps a request under the body limit even if JSON escapes every byte.
	maxInput = api.MaxBody / 8
)

// readKeyboard sends what the user types to typed, until the user detaches or the terminal closes.
func readKeyboard(terminal io.Reader, typed chan<- api.Input, clipboard *clipboard) {
	k := keyboard{emit: func(mode api.InputMode, keys []byte) {
		input := api.Input{Mode: mode, Keys: string(keys)}
		if mode == api.InputLiteral {
			clipboard.noteInput(input.Keys)
			input.Keys = sessionKeys.Replace(input.Keys)
		}
		typed <- input
	}}
	buffer := make([]byte, 32<<10)
	for {
		n, err := terminal.Read(buffer)
		if detached := k.feed(buffer[:n]); detached || err != nil {
			return
		}
	}
}

// keyboard splits the terminal's input into keys, pastes and the detach chord (Ctrl-] d). A paste is sent as a unit,
// so that the runtime adds the bracketed-paste markers only if the program asked for them.
type keyboard struct {
	emit    func(api.InputMode, []byte)
	pending []byte // bytes that have been read but not yet emitted
	pasting bool
}

func (k *keyboard) feed(data []byte) (detached bool) {
	k.pending = append(k.pending, data...)
	for len(k.pending) > 0 {
		before := len(k.pending)
		switch {
		case k.pasting:
			k.emitPaste()
		case bytes.HasPrefix(k.pending, []byte(pasteStart)):
			k.pending = k.pending[len(pasteStart):]
			k.pasting = true
		case bytes.HasPrefix(k.pending, []byte(escapeKey+string(detachKey))):
			return true
		case bytes.HasPrefix(k.pending, []byte(escapeKey+escapeKey)):
			k.pending = k.pending[1:]
			k.emitPending(api.InputLiteral, 1)
		default:
			k.emitPending(api.InputLiteral, plainPrefixLength(k.pending))
		}
		if len(k.pending) == before {
			break
		}
	}
	return false
}

func (k *keyboard) emitPaste() {
	switch end := bytes.Index(k.pending, []byte(api.PasteEnd)); {
	case end >= 0 && end <= maxInput:
		k.emitPending(api.InputPaste, end)
		k.pending = k.pending[len(api.PasteEnd):]
		k.pasting = false
	case len(k.pending) >= maxInput+len(api.PasteEnd):
		k.emitPending(api.InputPaste, completeRunesLength(k.pending[:maxInput]))
	}
}

func (k *keyboard) emitPending(mode api.InputMode, n int) {
	if n > 0 {
		k.emit(mode, k.pending[:n])
		k.pending = k.pending[n:]
	}
}

// plainPrefixLength returns how many bytes can be sent now: those before the next possible chord or start of a
// paste.
func plainPrefixLength(data []byte) int {
	for i := range data {
		rest := data[i:]
		chord := rest[0] == escapeKey[0] && (i > 0 || len(rest) == 1)
		// ESC and ESC [ are complete keys too, so they must not wait for more bytes.
		marker := len(rest) > 2 && bytes.HasPrefix([]byte(pasteStart), rest[:min(len(rest), len(pasteStart))])
		if chord || marker {
			return i
		}
	}
	return completeRunesLength(data)
}

// completeRunesLength returns the length of data without a final character that is incomplete.
func completeRunesLength(data []byte) int {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

// batchInputs returns first and whatever else has been typed, merged into as few inputs as possible.
func batchInputs(first api.Input, typed <-chan api.Input) []api.Input {
	inputs := []api.Input{first}
	for range len(typed) {
		next := <-typed
		last := &inputs[len(inputs)-1]
		if next.Mode == api.InputLiteral && last.Mode == api.InputLiteral && len(last.Keys)+len(next.Keys) <= maxInput {
			last.Keys += next.Keys
		} else {
			inputs = append(inputs, next)
		}
	}
	return inputs
}
