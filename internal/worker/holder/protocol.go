package holder

import (
	"encoding/json"
	"io"
	"net"
)

// request is the one line of JSON that a worker sends on a connection. A holder
// can be older than its worker, so requests are only ever added.
type request struct {
	Watch    bool   `json:"watch,omitempty"` // answered with each runtime.State
	Stop     bool   `json:"stop,omitempty"`
	Signal   string `json:"signal,omitempty"`
	AwaitRaw bool   `json:"await_raw,omitempty"`
}

type response struct {
	Error string `json:"error,omitempty"`
	Raw   bool   `json:"raw,omitempty"`
}

func (h *holder) serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go h.answer(conn)
	}
}

func (h *holder) answer(conn net.Conn) {
	defer conn.Close()
	var asked request
	if json.NewDecoder(conn).Decode(&asked) != nil {
		return
	}
	var answer response
	switch {
	case asked.Watch:
		h.sendStates(conn)
		return
	case asked.Stop:
		h.stop()
	case asked.Signal != "":
		if err := signalForeground(asked.Signal); err != nil {
			answer.Error = err.Error()
		}
	case asked.AwaitRaw:
		answer.Raw = awaitRawMode(slowStart)
	default:
		answer.Error = "this session was started by an older andon, which can't do that; stop it and resume it"
	}
	_ = json.NewEncoder(conn).Encode(answer) // The worker may have gone.
}

func (h *holder) sendStates(conn net.Conn) {
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		close(gone)
	}()
	for {
		state, changed := h.state.watch()
		if json.NewEncoder(conn).Encode(state) != nil {
			return
		}
		select {
		case <-changed:
		case <-gone:
			return
		}
	}
}
