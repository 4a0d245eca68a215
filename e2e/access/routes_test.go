package access

import "net/http"

// audience says which roles may call a route, within their own tenant.
type audience int

const (
	forAnyone audience = iota
	forEveryRole
	forPeople // operators and viewers
	forOperators
	forAdministrator
	forWorkers
)

// route is an API route, who may call it, and a valid request for it.
type route struct {
	pattern     string // as written in the OpenAPI file
	who         audience
	query, body string
	// outsider is the HTTP status that an operator of another tenant gets for the same request.
	outsider int
}

// These are values for route.outsider. Whatever the status, the response must contain none of the tenant's data.
const (
	hidden  = http.StatusNotFound
	ownView = 0 // the request succeeds, and applies to the outsider's own tenant
)

// routes lists every route, in an order in which the tenant's own operator can call them all.
// A word in braces is a placeholder that tenant.fill replaces. {id} is the id of the kind of thing
// that the path starts with, so in /races/{id} it is {races}.
var routes = []route{
	{"GET /health", forAnyone, "", "", ownView},
	{"GET /ready", forAnyone, "", "", ownView},
	{"GET /openapi.json", forAnyone, "", "", ownView},
	{"POST /auth/exchange", forAnyone, "", `{"code": "{code}"}`, ownView},
	{"GET /info", forEveryRole, "", "", ownView},
	{"POST /auth/codes", forPeople, "", "", ownView},
	{"DELETE /auth/token", forPeople, "", "", ownView},

	{"GET /sessions", forPeople, "", "", ownView},
	{"GET /events", forPeople, "", "", ownView},
	{"GET /search", forPeople, "q=confidential", "", ownView},
	{"GET /escalations", forPeople, "", "", ownView},
	{"GET /rules", forPeople, "", "", ownView},
	{"GET /races", forPeople, "", "", ownView},
	{"GET /workers", forPeople, "", "", ownView},
	{"GET /usage", forPeople, "", "", ownView},
	{"GET /dispatch", forPeople, "", "", ownView},
	{"GET /tokens", forOperators, "", "", ownView},
	{"GET /repo", forPeople, "repo={repo}", "", http.StatusServiceUnavailable},
	{"GET /beads", forPeople, "repo={repo}", "", http.StatusServiceUnavailable},
	{"POST /rpc", forPeople, "", `[{"jsonrpc": "2.0", "id": 1, "method": "listSessions"}, {"jsonrpc": "2.0", "id": 2, "method": "readEvents"},
		{"jsonrpc": "2.0", "id": 3, "method": "getSnapshot", "params": {"id": "{sessions}"}},
		{"jsonrpc": "2.0", "id": 4, "method": "sendMessage", "params": {"id": "{sessions}", "text": "hello"}}]`, ownView},

	{"GET /sessions/{id}", forPeople, "", "", hidden},
	{"GET /sessions/{id}/events", forPeople, "", "", hidden},
	{"GET /sessions/{id}/stream", forPeople, "", "", hidden},
	{"GET /sessions/{id}/recording", forPeople, "", "", hidden},
	{"GET /sessions/{id}/playback", forPeople, "", "", hidden},
	{"GET /sessions/{id}/status", forPeople, "", "", hidden},
	{"GET /sessions/{id}/diff", forPeople, "", "", hidden},
	{"GET /sessions/{id}/land", forPeople, "", "", hidden},
	{"GET /sessions/{id}/comments", forPeople, "", "", hidden},
	{"GET /sessions/{id}/checkpoints", forPeople, "", "", hidden},
	{"GET /sessions/{id}/commands/{job}", forPeople, "", "", hidden},
	{"GET /sessions/{id}/files/{path}", forOperators, "", "", hidden},
	{"GET /sessions/{id}/keyboard", forOperators, "", "", hidden},
	{"GET /races/{id}", forPeople, "", "", hidden},

	{"POST /escalations/{id}/respond", forOperators, "", `{"decision": "answer", "text": "yes"}`, hidden},
	{"DELETE /rules/{id}", forOperators, "", "", hidden},
	{"PATCH /sessions/{id}", forOperators, "", `{"approvals": "auto"}`, hidden},
	{"POST /sessions/{id}/input", forOperators, "", `{"keys": "a"}`, hidden},
	{"POST /sessions/{id}/resize", forOperators, "", `{"cols": 90, "rows": 30}`, hidden},
	{"POST /sessions/{id}/messages", forOperators, "", `{"text": "hello"}`, hidden},
	{"PUT /sessions/{id}/files/{path}", forOperators, "", `{}`, hidden},
	{"POST /sessions/{id}/commands", forOperators, "", `{"command": ["true"]}`, hidden},
	{"POST /sessions/{id}/comments", forOperators, "", `{"path": "a", "line": 1, "text": "b"}`, hidden},
	{"PUT /sessions/{id}/comments/{comment}", forOperators, "", `{"path": "a", "line": 1, "text": "b"}`, hidden},
	{"DELETE /sessions/{id}/comments/{comment}", forOperators, "", "", hidden},
	{"POST /sessions/{id}/review", forOperators, "", "", hidden},
	{"POST /sessions/{id}/checkpoints", forOperators, "", "", hidden},
	{"POST /sessions/{id}/fork", forOperators, "", `{"command": ["true"]}`, hidden},
	{"POST /sessions/{id}/rewind", forOperators, "", `{"checkpoint": "1"}`, hidden},
	{"POST /sessions/{id}/land", forOperators, "", "", hidden},
	{"POST /races/{id}/pick", forOperators, "", `{"session_id": "{entrant}"}`, hidden},
	{"POST /sessions/{id}/cancel", forOperators, "", "", hidden},
	{"POST /sessions/{id}/resume", forOperators, "", "", hidden},
	{"DELETE /sessions/{id}", forOperators, "", "", hidden},
	{"POST /sessions/{id}/stop", forOperators, "", "", hidden},

	{"PUT /workers/{worker}/drain", forOperators, "", `{"draining": true}`, hidden},
	{"DELETE /workers/{worker}", forOperators, "", "", hidden},
	{"POST /sessions", forOperators, "", `{"repo": "{repo}", "command": ["true"]}`, ownView},
	{"POST /races", forOperators, "", `{"repo": "{repo}", "entrants": [{"command": ["true"]}, {"command": ["true"]}]}`, ownView},
	{"PUT /dispatch", forOperators, "", `{"repo": "{repo}", "enabled": false}`, ownView},
	{"POST /prune", forOperators, "", `{"older_than_seconds": 0}`, ownView},
	{"POST /tokens", forOperators, "", `{"role": "viewer", "tenant": "shop"}`, http.StatusForbidden},
	{"DELETE /tokens/{id}", forOperators, "", "", hidden},

	{"GET /workers/link", forWorkers, "", "", ownView},
	{"GET /metrics", forAdministrator, "", "", ownView},
	{"GET /backup", forAdministrator, "", "", ownView},
	{"POST /shutdown", forAdministrator, "", "", ownView},
}
