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

const lineBufferSize = 32 << 10

// Line is one line of an agent's output, without the line break.
type Line struct {
	Text         []byte
	DroppedBytes int // how many bytes past MaxLine were dropped
}

// Lines splits output into lines, and skips empty ones. Only LF ends a line; CR and U+2028 do not.
// A line of any length takes bounded memory.
func Lines(output io.Reader) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		reader := bufio.NewReaderSize(output, lineBufferSize)
		var line Line
		for {
			piece, err := reader.ReadSlice('\n')
			piece = bytes.TrimSuffix(piece, []byte("\n"))
			room := min(len(piece), MaxLine-len(line.Text))
			line.Text = append(line.Text, piece[:room]...)
			line.DroppedBytes += len(piece) - room
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if len(line.Text) > 0 && !yield(line) {
				return
			}
			if err != nil {
				return
			}
			line = Line{}
		}
	}
}

// Salvage returns the fields that can still be read from a truncated or broken JSON object.
// The field in which the object breaks off is included, with a nil value.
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
