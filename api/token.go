package api

import (
	"regexp"
	"slices"
	"time"
)

// TokenRole says what a token's holder may do, within its tenant.
type TokenRole string

// The roles. All but the last can be asked for.
const (
	OperatorRole TokenRole = "operator" // anything
	ViewerRole   TokenRole = "viewer"   // read
	WorkerRole   TokenRole = "worker"   // run sessions
	MetricsRole  TokenRole = "metrics"  // read /metrics, which counts every tenant
	AgentRole    TokenRole = "agent"    // a session's own token
)

// SignInCode can be traded for a token, once.
type SignInCode struct {
	Code string `json:"code"`
}

// Token is a bearer token.
type Token struct {
	Token string `json:"token"`
}

// NewToken asks for a named token.
type NewToken struct {
	Name   string    `json:"name,omitempty" doc:"What the log calls its holder. By default, its id."`
	Role   TokenRole `json:"role" enum:"operator,viewer,worker,metrics"`
	Tenant string    `json:"tenant,omitempty" doc:"By default, the caller's. Only the administrator may name another; its first token makes it."`
}

var (
	tokenName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]*$`)
	// A tenant's name becomes part of a Kubernetes namespace's.
	tenantName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
)

// Validate refuses a role or a name that can't be.
func (t NewToken) Validate() error {
	switch {
	case !slices.Contains([]TokenRole{OperatorRole, ViewerRole, WorkerRole, MetricsRole}, t.Role):
		return Invalid(CodeBadRole, "%.60q is not a role", t.Role).WithHint("use operator, viewer, worker or metrics")
	case len(t.Name) > 63 || t.Name != "" && !tokenName.MatchString(t.Name):
		return Invalid(CodeBadName, "%.70q can't be a token's name", t.Name).WithHint("use up to 63 letters, digits and . _ @ -")
	case len(t.Tenant) > 32 || t.Tenant != "" && !tenantName.MatchString(t.Tenant):
		return Invalid(CodeBadTenant, "%.60q can't be a tenant's name", t.Tenant).WithHint("use up to 32 lower-case letters and digits, with dashes between")
	}
	return nil
}

// TokenInfo is all that is kept of a named token, beside its hash.
type TokenInfo struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      TokenRole `json:"role" enum:"operator,viewer,worker,metrics"`
	Tenant    string    `json:"tenant"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by" doc:"An actor. For the token in a core.json, core."`
}

// IssuedToken is the one answer that holds a named token.
type IssuedToken struct {
	TokenInfo
	Token string `json:"token"`
}

// TokenList holds the tokens in force, oldest first.
type TokenList struct {
	Tokens []TokenInfo `json:"tokens"`
}

// TokenCreated is the audit of a new token. It belongs to no session.
type TokenCreated struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Role TokenRole `json:"role" enum:"operator,viewer,worker,metrics"`
}

// TokenRevoked is the audit of a token's end. It belongs to no session.
type TokenRevoked struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (TokenCreated) EventType() string { return "token.created" }
func (TokenRevoked) EventType() string { return "token.revoked" }
