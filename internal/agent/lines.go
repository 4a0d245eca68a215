package agent

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
)

// MaxLine is the longest line of an agent's protocol that is read whole.
const MaxLine = 8 << 20

// Line is one line of an agent's output, without its end.
type Line struct {
	Text []byte
	Cut  int // how many more bytes it had, past MaxLine
}

// Lines splits output at LF alone: U+2028 and CR are text. A line of any length
// takes bounded memory.
func Lines(output io.Reader) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		reader := bufio.NewReaderSize(output, 32<<10)
		for line := (Line{}); ; {
			piece, err := reader.ReadSlice('\n')
			piece = bytes.TrimSuffix(piece, []byte("\n"))
			room := min(len(piece), MaxLine-len(line.Text))
			line.Text, line.Cut = append(line.Text, piece[:room]...), line.Cut+len(piece)-room
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if len(line.Text) > 0 && !yield(line) || err != nil {
				return
			}
			line = Line{}
		}
	}
}

// Salvage gives the fields of a JSON object that is cut or broken, as far as
// they can be read. The one in which it broke is there, and nil.
func Salvage(line []byte) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	object := json.NewDecoder(bytes.NewReader(line))
	if first, _ := object.Token(); first != json.Delim('{') {
		return fields
	}
	for {
		token, _ := object.Token()
		key, isKey := token.(string)
		if !isKey {
			return fields
		}
		var value json.RawMessage
		// A value that ends with the line may be a number that has lost digits.
		if object.Decode(&value) != nil || object.InputOffset() == int64(len(line)) {
			fields[key] = nil
			return fields
		}
		fields[key] = value
	}
}
