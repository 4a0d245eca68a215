package resumable

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// version must rise with any change to the guest's protocol, since an image can bring a guest of its own.
const version = 1

// A greeting is a line, which may follow what is left of an earlier connection.
const (
	hello  = "andon-hello %d %s %s %d\n"  // the version, the link's id, a nonce, and how much has been received
	answer = "andon-answer %d %s %t %d\n" // the version, that nonce, whether the link is new, and the same
)

// The errors that another connection would not mend.
var (
	ErrForgotten = errors.New("the sandbox has started again, and its programs have ended")
	ErrVersion   = errors.New("the andon in the sandbox is of another release\nset guest in the runtime's config to a Linux build of the worker's release; or leave guest out, and put that build in the image")
)

// Caller is the end that makes the connections.
type Caller struct {
	*Link
	id    string
	known bool
}

// NewCaller makes a link that the other side has never seen.
func NewCaller() *Caller { return &Caller{Link: New(), id: rand.Text()} }

// Greet readies a new connection to carry the link, or closes it.
func (c *Caller) Greet(conn io.ReadWriteCloser, patience time.Duration) (_ *Connection, err error) {
	defer time.AfterFunc(patience, func() { conn.Close() }).Stop()
	greeted, nonce := &Connection{conn: conn, reader: bufio.NewReader(conn)}, rand.Text()
	_, err = fmt.Fprintf(conn, "\n"+hello, version, c.id, nonce, c.progress())
	var theirs int
	var isNew bool
	for echoed := ""; err == nil && echoed != nonce; {
		err = scanLine(greeted.reader, answer, &theirs, &echoed, &isNew, &greeted.peerHas)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("the sandbox's guest does not answer: %w", err)
	case theirs != version:
		err = ErrVersion
	case isNew && c.known:
		err = ErrForgotten
	default:
		c.known = true
		return greeted, nil
	}
	conn.Close()
	return nil, err
}

// scanLine skips to a line of this format.
func scanLine(reader *bufio.Reader, format string, into ...any) error {
	for {
		line, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if _, err := fmt.Fscanf(strings.NewReader(string(line)), format, into...); err == nil {
			return nil
		}
	}
}

// Host is the end that is called. A new link takes the place of the last.
type Host struct {
	Serve func(*Link) // is given each new link, and must not wait

	mu      sync.Mutex
	id      string
	link    *Link
	carrier *Connection
	carried sync.WaitGroup
}

// Answer greets a connection, and has it carry its link in the background.
func (h *Host) Answer(conn io.ReadWriteCloser) {
	greeted := &Connection{conn: conn, reader: bufio.NewReader(conn)}
	var id, nonce string
	if scanLine(greeted.reader, hello, new(int), &id, &nonce, &greeted.peerHas) != nil {
		conn.Close()
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	isNew := id != h.id
	if h.link != nil {
		h.carrier.Close()
		if isNew {
			h.link.Close()
		}
		h.carried.Wait()
	}
	if isNew {
		h.id, h.link = id, New()
		h.Serve(h.link)
	}
	link := h.link
	h.carrier = greeted
	h.carried.Go(func() {
		_, _ = fmt.Fprintf(conn, "\n"+answer, version, nonce, isNew, link.progress()) // If this fails, so does Carry.
		_ = link.Carry(greeted)                                                       // The caller will call again.
	})
}

// Streams puts many streams on a link. One end is the caller, and the other is not.
func Streams(link *Link, caller bool) *yamux.Session {
	settings := yamux.DefaultConfig()
	// The link looks after silence, and a stream must wait out any outage.
	settings.EnableKeepAlive, settings.ConnectionWriteTimeout, settings.StreamOpenTimeout = false, 1000*time.Hour, 0
	settings.MaxStreamWindowSize, settings.AcceptBacklog, settings.LogOutput = 1<<20, 64, io.Discard
	open := yamux.Server
	if caller {
		open = yamux.Client
	}
	streams, _ := open(link, settings) // It fails only on bad settings.
	return streams
}
