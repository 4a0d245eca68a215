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

// A message is its length in four bytes, and then that much JSON.
const (
	lengthSize = 4
	maxMessage = 64 << 20
)

var errTooLarge = api.TooLarge("a message between the core and a worker has %d bytes at most", maxMessage)

type request[A any] struct {
	Method string `json:"method"`
	Args   []A    `json:"args"`
}

type reply[T any] struct {
	Value   T            `json:"value,omitempty"`
	Problem *api.Problem `json:"problem,omitempty"`
	More    bool         `json:"more,omitempty"`
}

func lastReply(value any, err error) reply[any] {
	if err != nil {
		return reply[any]{Value: value, Problem: api.AsProblem(err)}
	}
	return reply[any]{Value: value}
}

func writeMessage(w io.Writer, message any) error {
	buffer := bytes.NewBuffer(make([]byte, lengthSize, 256))
	if err := json.NewEncoder(buffer).Encode(message); err != nil {
		return err
	}
	length := buffer.Len() - lengthSize
	if length > maxMessage {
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
	if length > maxMessage {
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

// socket is a WebSocket as yamux wants it. It joins a frame's header to its body,
// which yamux writes apart, and so saves a system call and a wake-up for each.
type socket struct {
	net.Conn
	ws     *websocket.Conn
	header []byte
}

func newSocket(ws *websocket.Conn) *socket {
	return &socket{Conn: websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws: ws}
}

func (s *socket) Write(p []byte) (int, error) {
	// From yamux's specification: version, type, flags, stream and length.
	const headerSize, typeAt, lengthAt, typeData = 12, 1, 8, 0
	if len(s.header) == 0 && len(p) == headerSize && p[typeAt] == typeData && binary.BigEndian.Uint32(p[lengthAt:]) > 0 {
		s.header = append(s.header, p...)
		return len(p), nil
	}
	frame := append(s.header, p...) //nolint:gocritic // the buffer is kept for the next header
	s.header = frame[:0]
	_, err := s.Conn.Write(frame)
	return len(p), err
}

// Close skips the closing handshake, which would wait for a side that may be dead.
func (s *socket) Close() error { return s.ws.CloseNow() }
