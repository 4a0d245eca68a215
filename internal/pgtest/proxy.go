package pgtest

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link stands between a client and a database, and can fail as a network does.
type Link struct {
	URL string // the database, through the link

	mu                   sync.Mutex
	dropAsks, dropAnswer bool
	trigger              []byte
	fault                func(sent []byte, at int) []byte
	conns                []net.Conn
	closed               bool
}

// NewLink makes a link that lasts for the test.
func NewLink(tb testing.TB, databaseURL string) *Link {
	tb.Helper()
	target, err := url.Parse(databaseURL)
	require.NoError(tb, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	through := *target
	through.Host = listener.Addr().String()
	l := &Link{URL: through.String()}

	var running sync.WaitGroup
	tb.Cleanup(func() {
		listener.Close()
		l.locked(func() { l.closed = true })
		l.Mend()
		running.Wait()
	})
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target.Host)
			if err != nil {
				client.Close()
				continue
			}
			l.locked(func() {
				l.conns = append(l.conns, client, server)
				if l.closed {
					l.hangUp()
				}
			})
			running.Go(func() { carry(client, server, l.ask) })
			running.Go(func() { carry(server, client, l.answer) })
		}
	})
	return l
}

// Cut drops all traffic from now on, and tells neither side.
func (l *Link) Cut() { l.locked(func() { l.dropAsks, l.dropAnswer = true, true }) }

// CutAt cuts the link in the middle of the next message that has some text.
func (l *Link) CutAt(text string) {
	l.when(text, func(sent []byte, at int) []byte {
		l.dropAsks, l.dropAnswer = true, true
		return sent[:at]
	})
}

// DropAnswersFrom lets the next message that has some text through, and from then on no answer.
func (l *Link) DropAnswersFrom(text string) {
	l.when(text, func(sent []byte, _ int) []byte {
		l.dropAnswer = true
		return sent
	})
}

// Mend ends every connection, and carries new ones whole.
func (l *Link) Mend() {
	l.locked(func() {
		l.hangUp()
		l.dropAsks, l.dropAnswer, l.fault = false, false, nil
	})
}

func (l *Link) hangUp() {
	for _, conn := range l.conns {
		conn.Close()
	}
	l.conns = nil
}

func (l *Link) when(text string, fault func([]byte, int) []byte) {
	l.locked(func() { l.trigger, l.fault = []byte(text), fault })
}

func (l *Link) locked(fn func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fn()
}

// A filter gives what gets through of some bytes, and whether a hang-up would.
type filter func([]byte) (passed []byte, whole bool)

func (l *Link) ask(sent []byte) ([]byte, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropAsks {
		return nil, false
	}
	if at := bytes.Index(sent, l.trigger); l.fault != nil && at >= 0 {
		sent, l.fault = l.fault(sent, at), nil
	}
	return sent, true
}

func (l *Link) answer(sent []byte) ([]byte, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dropAnswer {
		return nil, false
	}
	return sent, true
}

func carry(from, to net.Conn, pass filter) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		passed, whole := pass(buffer[:n])
		_, _ = to.Write(passed) // The other direction's read meets the same end.
		if err != nil {
			if whole {
				to.Close()
			}
			return
		}
	}
}
