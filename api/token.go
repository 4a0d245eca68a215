package api

import (
	"regexp"
	"slices"
	"time"
)

// TokenRole says what the user of a token may do, within the token's tenant.
type TokenRole string

// The roles. A named token can have any of them except AgentRole.
const (
	OperatorRole TokenRole = "operator" // anything
	ViewerRole   TokenRole = "viewer"   // read
	WorkerRole   TokenRole = "worker"   // run sessions
	MetricsRole  TokenRole = "metrics"  // read /metrics, which counts every tenant
	AgentRole    TokenRole = "agent"    // a session's own token
)

// SignInCode is a code that a browser can exchange for a token, once.
type SignInCode struct {
	Code string `json:"code"`
}

// Token is a bearer token.
type Token struct {
	Token string `json:"token"`
}

// NewToken asks for a named token.
type NewToken struct {
	Name   string    `json:"name,omitempty" doc:"The holder's name in the event log. By default, the token's id."`
	Role   TokenRole `json:"role" enum:"operator,viewer,worker,metrics"`
	Tenant string    `json:"tenant,omitempty" doc:"By default, the caller's tenant. Only the administrator may name another. A tenant is created with its first token."`
}

// The length limits of names, in bytes.
const (
	maxTokenName  = 63
	maxTenantName = 32
)

var (
	tokenName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]*$`)
	// A tenant's name becomes part of the name of a Kubernetes namespace.
	tenantName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
)

// Validate refuses an invalid role, name or tenant.
func (t NewToken) Validate() error {
	switch {
	case !slices.Contains([]TokenRole{OperatorRole, ViewerRole, WorkerRole, MetricsRole}, t.Role):
		return Invalid(CodeBadRole, "%.60q is not a role", t.Role).WithHint("use operator, viewer, worker or metrics")
	case len(t.Name) > maxTokenName || t.Name != "" && !tokenName.MatchString(t.Name):
		return Invalid(CodeBadName, "%.70q can't be a token's name", t.Name).WithHint("use up to %d letters, digits and . _ @ -", maxTokenName)
	case len(t.Tenant) > maxTenantName || t.Tenant != "" && !tenantName.MatchString(t.Tenant):
		return Invalid(CodeBadTenant, "%.60q can't be a tenant's name", t.Tenant).
			WithHint("use up to %d lower-case letters and digits, with dashes between", maxTenantName)
	}
	return nil
}

// TokenInfo describes a named token. The core stores only this and the token's hash.
type TokenInfo struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      TokenRole `json:"role" enum:"operator,viewer,worker,metrics"`
	Tenant    string    `json:"tenant"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by" doc:"The actor who created the token. For the token in a core.json, it is core."`
}

// IssuedToken is the answer to a NewToken. No other answer contains the token itself.
type IssuedToken struct {
	TokenInfo
	Token string `json:"token"`
}

// TokenList holds the tokens that have not been revoked, oldest first.
type TokenList struct {
	Tokens []TokenInfo `json:"tokens"`
}
