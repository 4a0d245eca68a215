package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/andon/andon/api"
)

// ErrNoDesk is returned by CallDesk when the program is not running in a session.
var ErrNoDesk = errors.New("this is not inside a session (" + api.DeskVariable + " is not set)")

// CallDesk reports a status to, or asks a question through, the controller of the session that
// this program runs in. ("Desk" is an older name for the controller.) It uses a local socket,
// so it works without a core. Ending ctx withdraws the call. A refusal is an *api.Problem.
func CallDesk(ctx context.Context, call api.DeskCall) (reply api.DeskReply, err error) {
	socket := os.Getenv(api.DeskVariable)
	if socket == "" {
		return reply, ErrNoDesk
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return reply, fmt.Errorf("can't reach this session, which may have ended: %w", err)
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopWatching()

	encoder := json.NewEncoder(conn)
	encoder.SetEscapeHTML(false) // Escaping could push a hook's payload past the size limit.
	err = encoder.Encode(call)
	if err == nil {
		err = json.NewDecoder(conn).Decode(&reply)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return reply, ctx.Err()
	case err != nil:
		return reply, fmt.Errorf("this session did not answer, and may have ended: %w", err)
	case reply.Problem != nil:
		return reply, reply.Problem
	}
	return reply, nil
}
