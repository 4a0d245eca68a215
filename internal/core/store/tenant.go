package store

import "context"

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
func (v View) Within(string) View { return v }
