// Package api is Andon's wire vocabulary: what clients, the core and workers
// say to each other. It imports nothing else of ours.
package api

import "strings"

// Limits that the core enforces. A request past one is refused whole.
const (
	MaxText  = 1 << 20 // bytes in a message or an input
	MaxBody  = 4 << 20 // bytes in a request body
	MaxPage  = 1000    // items in a page
	MaxTitle = 200     // characters in a title
)

// DefaultTenant owns all that names no other.
const DefaultTenant = "default"

// NonceHeader carries the confirm nonce: a change repeated with the same
// nonce acts once and gets the first answer.
const NonceHeader = "Idempotency-Key"

// CoreFileName is the file in the data folder that holds a CoreFile.
const CoreFileName = "core.json"

// CoreFile tells clients on this machine where the core listens.
type CoreFile struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	PID   int    `json:"pid"`
}

// Health is the one answer that needs no token.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// Info describes the core to a signed-in client.
type Info struct {
	Version     string `json:"version"`
	Actor       string `json:"actor" doc:"The name that the log gives this token's holder."`
	DefaultRepo string `json:"default_repo" doc:"Where a session runs when it names no repo."`
	UI          bool   `json:"ui" doc:"Whether the core serves a workspace page."`
}

// ForAgent reports whether the token is a session's own.
func (i Info) ForAgent() bool { return strings.HasPrefix(i.Actor, "agent:") }

// SignInCode can be traded for a token, once.
type SignInCode struct {
	Code string `json:"code"`
}

// Token is a bearer token.
type Token struct {
	Token string `json:"token"`
}
