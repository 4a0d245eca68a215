// Package api defines the types that Andon's clients, core and workers send to
// each other as JSON. Every process uses it, and it imports no other Andon package.
// The core is Andon's server, and a worker is a process that runs sessions for it. docs/glossary.md defines
// the other terms. Start reading at Session, Event and Problem. Every type of event is in events.go.
package api

// Limits that the core enforces. A request that exceeds one is refused, not shortened.
const (
	MaxText   = 1 << 20 // bytes in a message or an input
	MaxBody   = 4 << 20 // bytes in a request body
	MaxValues = 50_000  // items in all of a body's arrays and objects
	MaxPage   = 1000    // items in a page
	MaxTitle  = 200     // characters in a title
)

// DefaultTenant is the tenant of everything that is not assigned to another.
const DefaultTenant = "default"

// NonceHeader is the HTTP header for a request's idempotency key. A write request that
// is repeated with the same key takes effect only once, and gets the first response
// again. Wherever a name in this package says "nonce", it means an idempotency key.
const NonceHeader = "Idempotency-Key"

// CoreFileName is the file in the data folder that holds a CoreFile.
const CoreFileName = "core.json"

// CoreFile tells clients on this machine where the core listens.
type CoreFile struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	PID   int    `json:"pid"`
}

// Health is the answer to a liveness or readiness check. These requests need no token.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// Info describes the core to a signed-in client.
type Info struct {
	Version       string    `json:"version"`
	Actor         string    `json:"actor" doc:"The caller's name in the event log."`
	Role          TokenRole `json:"role" enum:"operator,viewer,worker,metrics,agent"`
	Tenant        string    `json:"tenant"`
	Administrator bool      `json:"administrator" doc:"Whether the caller is an operator of the default tenant."`
	URL           string    `json:"url" doc:"Where browsers reach the core."`
	DefaultRepo   string    `json:"default_repo" doc:"Where a session runs when it names no repo. Only the default tenant has one."`
	DefaultAgent  string    `json:"default_agent,omitempty" doc:"The config's default_agent, for a client to choose when its user names none."`
	UI            bool      `json:"ui" doc:"Whether the core serves a workspace page."`
}

// ForAgent reports whether the caller is an agent, which uses the token of its own session.
func (i Info) ForAgent() bool { return i.Role == AgentRole }
