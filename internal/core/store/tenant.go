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

// WithTenant restricts every Read and Update that uses ctx to one tenant. They can't see or change another
// tenant's events, sessions or other projections.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// TenantOf returns ctx's tenant. It is empty for the core's own work, which sees every tenant.
func TenantOf(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}

// ForTenant restricts an unrestricted view to one tenant. A view that already has a tenant is returned unchanged.
func (v View) ForTenant(tenant string) View {
	v.conn.tenant = cmp.Or(v.conn.tenant, tenant)
	return v
}

// acrossTenants returns a conn without the tenant restriction, for the few queries that must see every tenant.
func (c conn) acrossTenants() conn { return conn{pipeline: c.pipeline} }

// sees reports whether this view may see a tenant's rows.
func (v View) sees(tenant string) bool { return v.conn.tenant == "" || v.conn.tenant == tenant }

// tenantOfSession returns the tenant of a session, even a removed one. It returns "" for an id that was never used.
func (v View) tenantOfSession(sessionID string) (tenant string, err error) {
	_, err = v.conn.acrossTenants().one(`SELECT tenant FROM events WHERE session_id = ? LIMIT 1`, []any{sessionID}, &tenant)
	return tenant, err
}

// tablePatterns returns two patterns. understood matches the uses of the log and its projections that
// restrictToTenant can rewrite. suspected matches anything else that could be or hide such a use: another mention of
// a table, a comment, or a second statement.
var tablePatterns = sync.OnceValues(func() (understood, suspected *regexp.Regexp) {
	names := "(events|" + strings.Join(projectionNames(), "|") + ")"
	return regexp.MustCompile(`\b(INSERT INTO|DELETE FROM|UPDATE|FROM|JOIN)\s+` + names + `\b(?:\s+(?:AS\s+)?([a-z]\w*))?`),
		regexp.MustCompile(`(?i)--|/\*|;|\b` + names + `(?:[^\w.]|$)`)
})

// restrictToTenant rewrites a statement so that it reads and changes only the rows of one tenant. The argument tenant
// is the placeholder for the tenant's name. Every statement passes through here, so no statement needs its own tenant
// check.
func restrictToTenant(query, isTenant, tenant string) (string, error) {
	understood, suspected := tablePatterns()
	if suspected.MatchString(understood.ReplaceAllString(query, " ")) {
		return "", fmt.Errorf("can't confine to a tenant: name each table after FROM, JOIN or UPDATE, and write no comment, in %s", query)
	}
	var changed string
	query = understood.ReplaceAllStringFunc(query, func(use string) string {
		parts := understood.FindStringSubmatch(use)
		verb, table, alias := parts[1], parts[2], cmp.Or(parts[3], parts[2])
		switch verb {
		case "INSERT INTO": // The inserted row has its own tenant column.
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

// cutOutsideBrackets splits a statement before the first occurrence of keyword that is not in a subquery.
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
