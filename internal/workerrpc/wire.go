package workerrpc

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"

	"github.com/coder/websocket"

	"github.com/andon/andon/api"
)

var errTooLarge = api.TooLarge("a message between the core and a worker has %d bytes at most", maxMessageSize)

func writeMessage(w io.Writer, message any) error {
	buffer := bytes.NewBuffer(make([]byte, lengthSize, 256))
	if err := json.NewEncoder(buffer).Encode(message); err != nil {
		return err
	}
	length := buffer.Len() - lengthSize
	if length > maxMessageSize {
		return errTooLarge
	}
	binary.BigEndian.PutUint32(buffer.Bytes(), uint32(length))
	_, err := buffer.WriteTo(w)
	return err
}

func readLength(r io.Reader) (int, error) {
	var head [lengthSize]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, err
	}
	length := binary.BigEndian.Uint32(head[:])
	if length > maxMessageSize {
		return 0, errTooLarge
	}
	return int(length), nil
}

func readBody(r io.Reader, length int, into any) error {
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// The layout of a frame header, from yamux's specification.
const (
	yamuxHeaderSize   = 12
	yamuxTypeOffset   = 1
	yamuxLengthOffset = 8
	yamuxTypeData     = 0
)

// socket adapts a WebSocket for yamux. yamux writes a frame's header and its body separately;
// socket joins them into one message, which saves a system call and a wake-up for each frame.
type socket struct {
	net.Conn
	ws     *websocket.Conn
	header []byte // a header that waits for its body
}

func newSocket(ws *websocket.Conn) *socket {
	return &socket{Conn: websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws: ws}
}

func (s *socket) Write(p []byte) (int, error) {
	if len(s.header) == 0 && isHeaderWithBody(p) {
		s.header = append(s.header, p...)
		return len(p), nil
	}
	frame := append(s.header, p...) //nolint:gocritic // the buffer is kept for the next header
	s.header = frame[:0]
	_, err := s.Conn.Write(frame)
	return len(p), err
}

// isHeaderWithBody reports whether p is the header of a data frame that is not empty.
func isHeaderWithBody(p []byte) bool {
	return len(p) == yamuxHeaderSize && p[yamuxTypeOffset] == yamuxTypeData && binary.BigEndian.Uint32(p[yamuxLengthOffset:]) > 0
}

// Close skips the closing handshake, because the other end may be dead and never answer it.
func (s *socket) Close() error { return s.ws.CloseNow() }
