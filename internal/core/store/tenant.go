package store

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

type tenantKey struct{}

// WithTenant confines every Read and Update under ctx to one tenant: another's
// sessions, events and all that is made of them are not there.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// TenantOf is empty for the core's own work, which sees every tenant.
func TenantOf(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}

// Within narrows the core's own view to one tenant. A tenant's view stays as it is.
func (v View) Within(tenant string) View {
	v.conn.tenant = cmp.Or(v.conn.tenant, tenant)
	return v
}

// acrossTenants is for the few facts that are no one tenant's.
func (c conn) acrossTenants() conn { return conn{pipeline: c.pipeline} }

// sees reports whether a tenant's rows are there for this view.
func (v View) sees(tenant string) bool { return v.conn.tenant == "" || v.conn.tenant == tenant }

// ownerOf reads whose a session is or was. It is empty for an id that was never used.
func (v View) ownerOf(sessionID string) (tenant string, err error) {
	_, err = v.conn.acrossTenants().one(`SELECT tenant FROM events WHERE session_id = ? LIMIT 1`, []any{sessionID}, &tenant)
	return tenant, err
}

// tablePatterns find the uses of the log and its projections that confine understands,
// and all that could be or hide one: any other mention, a comment, a second statement.
var tablePatterns = sync.OnceValues(func() (understood, suspected *regexp.Regexp) {
	names := "(events|" + strings.Join(projectionNames(), "|") + ")"
	return regexp.MustCompile(`\b(INSERT INTO|DELETE FROM|UPDATE|FROM|JOIN)\s+` + names + `\b(?:\s+(?:AS\s+)?([a-z]\w*))?`),
		regexp.MustCompile(`(?i)--|/\*|;|\b` + names + `(?:[^\w.]|$)`)
})

// confine rewrites a statement so that it reads and changes only the rows of
// the tenant in a placeholder. No query has to remember to.
func confine(query, isTenant, tenant string) (string, error) {
	understood, suspected := tablePatterns()
	if suspected.MatchString(understood.ReplaceAllString(query, " ")) {
		return "", fmt.Errorf("can't confine to a tenant: name each table after FROM, JOIN or UPDATE, and write no comment, in %s", query)
	}
	var changed string
	query = understood.ReplaceAllStringFunc(query, func(use string) string {
		parts := understood.FindStringSubmatch(use)
		verb, table, alias := parts[1], parts[2], cmp.Or(parts[3], parts[2])
		switch verb {
		case "INSERT INTO": // The row names its tenant.
			return use
		case "DELETE FROM", "UPDATE":
			changed = alias
			return use
		}
		return fmt.Sprintf("%s (SELECT * FROM %s WHERE %s) %s", verb, table, fmt.Sprintf(isTenant, "tenant", tenant), alias)
	})
	if changed == "" {
		return query, nil
	}
	query, returning := cutOutsideBrackets(query, "RETURNING")
	query, where := cutOutsideBrackets(query, "WHERE")
	condition := cmp.Or(strings.TrimPrefix(where, "WHERE"), "TRUE")
	return fmt.Sprintf("%s WHERE %s AND (%s) %s", query, fmt.Sprintf(isTenant, changed+".tenant", tenant), condition, returning), nil
}

// cutOutsideBrackets cuts a statement before a keyword that is no subquery's.
func cutOutsideBrackets(query, keyword string) (before, from string) {
	depth := 0
	for i, char := range query {
		switch {
		case char == '(':
			depth++
		case char == ')':
			depth--
		case depth == 0 && strings.HasPrefix(query[i:], keyword):
			return query[:i], query[i:]
		}
	}
	return query, ""
}
