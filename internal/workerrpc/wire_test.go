package workerrpc

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func readMessage(r io.Reader, into any) error {
	length, err := readLength(r)
	if err != nil {
		return err
	}
	return readBody(r, length, into)
}

func FuzzAMessageIsReadWholeOrNotAtAllAndLeavesTheNextAlone(f *testing.F) {
	f.Add([]byte("piece"), []byte("\x00\x00\x00\x0212345"))
	f.Add([]byte{}, []byte("\x00\x00\x00\x0512"))
	f.Add([]byte{0}, []byte("\xff\xff\xff\xff{}"))
	f.Fuzz(func(t *testing.T, piece, following []byte) {
		var stream bytes.Buffer
		require.NoError(t, writeMessage(&stream, reply[[]byte]{Value: piece, More: true}))
		stream.Write(following)
		in := iotest.HalfReader(&stream)

		var first reply[[]byte]
		require.NoError(t, readMessage(in, &first))
		require.Equal(t, string(piece), string(first.Value))
		var second json.RawMessage
		if readMessage(in, &second) != nil {
			return
		}
		end := lengthSize + int(binary.BigEndian.Uint32(following))
		require.LessOrEqual(t, end, len(following), "a message that was cut short was accepted")
		require.Equal(t, bytes.TrimSpace(following[lengthSize:end]), []byte(second))
		rest, _ := io.ReadAll(in)
		require.Equal(t, following[end:], rest)
	})
}
