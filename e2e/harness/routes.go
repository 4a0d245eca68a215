package harness

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// DocumentedRoutes returns every route in the core's OpenAPI file, as "METHOD /path".
// A test that uses it covers a new route without being changed.
func DocumentedRoutes(t *testing.T, a *Andon) []string {
	t.Helper()
	routes := []string{"GET /openapi.json"}
	spec := Decode[struct {
		Paths map[string]map[string]json.RawMessage
	}](t, a.Do(a.Request("GET", "/openapi.json", "")).Body)
	for path, methods := range spec.Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	require.Contains(t, routes, "POST /sessions/{id}/input")
	return routes
}

// RPCReply is a JSON-RPC response.
type RPCReply struct {
	ID     json.RawMessage
	Result json.RawMessage
	Error  struct {
		Code int
		Data api.Problem
	}
}

// RPCCall returns a JSON-RPC request. The params are JSON.
func RPCCall(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": %d, "method": %q, "params": %s}`, id, method, params)
}

// PostRPC sends a JSON-RPC request or batch, with nonce as its idempotency key.
func PostRPC(a *Andon, nonce, body string) Response {
	request := a.Request(http.MethodPost, "/rpc", body)
	request.Header.Set(api.NonceHeader, nonce)
	return a.Do(request)
}

// DialKeyboard opens a session's keyboard WebSocket as a web page of this origin would.
// It returns the connection, which is nil if the core refuses, and the HTTP status.
func DialKeyboard(t *testing.T, a *Andon, s *Session, token, origin string) (*websocket.Conn, int) {
	t.Helper()
	socket, response, _ := websocket.Dial(a.Context(), a.URL+"/api/sessions/"+s.ID+"/keyboard", &websocket.DialOptions{
		Subprotocols: []string{api.KeyboardProtocol, api.TokenProtocol + hex.EncodeToString([]byte(token))},
		HTTPHeader:   http.Header{"Origin": {origin}},
	})
	require.NotNil(t, response)
	if socket != nil {
		assert.Equal(t, api.KeyboardProtocol, socket.Subprotocol(), "the token is never sent back")
		t.Cleanup(func() { _ = socket.CloseNow() })
	}
	return socket, response.StatusCode
}
