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

	// maxInput keeps a request under the body limit even if JSON spells out every byte.
	maxInput = api.MaxBody / 8
)

// readKeyboard passes on what is typed, until the user detaches or the terminal closes.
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

// keyboard splits the terminal's input into keys, pastes and the detach chord.
// A paste goes as one, so that the runtime brackets it only if the program asked.
type keyboard struct {
	emit    func(api.InputMode, []byte)
	pending []byte // read, and not yet understood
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
			k.pending, k.pasting = k.pending[len(pasteStart):], true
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
		k.pending, k.pasting = k.pending[len(api.PasteEnd):], false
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

// plainPrefixLength gives how many bytes can go now, up to the next that may mean something to us.
func plainPrefixLength(data []byte) int {
	for i := range data {
		rest := data[i:]
		chord := rest[0] == escapeKey[0] && (i > 0 || len(rest) == 1)
		// ESC and ESC [ are keys in their own right, and must not wait for more.
		marker := len(rest) > 2 && bytes.HasPrefix([]byte(pasteStart), rest[:min(len(rest), len(pasteStart))])
		if chord || marker {
			return i
		}
	}
	return completeRunesLength(data)
}

// completeRunesLength gives the length of data without a last character that a read cut in two.
func completeRunesLength(data []byte) int {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

// batchInputs adds what was typed during the last request, in as few inputs as it can.
func batchInputs(first api.Input, typed <-chan api.Input) []api.Input {
	inputs := []api.Input{first}
	for range len(typed) {
		next, last := <-typed, &inputs[len(inputs)-1]
		if next.Mode == api.InputLiteral && last.Mode == api.InputLiteral && len(last.Keys)+len(next.Keys) <= maxInput {
			last.Keys += next.Keys
		} else {
			inputs = append(inputs, next)
		}
	}
	return inputs
}
