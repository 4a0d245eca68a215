package kubernetes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/andon/andon/api"
)

func TestNoTwoTenantsShareANamespace(t *testing.T) {
	long := strings.Repeat("a", 70)
	for _, base := range []string{"andon", long[:40]} {
		tenants := map[string]string{}
		for _, tenant := range []string{api.DefaultTenant, "acme", "Acme", "a-b", "a_b", "a.b", "a--b", "-", "项目", long + "1", long + "2"} {
			namespace := namespaceOf(base, tenant)
			assert.Empty(t, validation.IsDNS1123Label(namespace), namespace)
			assert.NotContains(t, tenants, namespace, tenant)
			tenants[namespace] = tenant
		}
		assert.Equal(t, api.DefaultTenant, tenants[base])
		assert.Equal(t, "acme", tenants[base+"-acme"])
	}
}

func FuzzEachTenantHasAValidNamespaceOfItsOwn(f *testing.F) {
	f.Add("a-b", "a_b")
	f.Add(strings.Repeat("a", 57), strings.Repeat("a", 58))
	f.Fuzz(func(t *testing.T, one, other string) {
		assert.Empty(t, validation.IsDNS1123Label(namespaceOf("andon", one)))
		if one != other && one != "" && other != "" {
			assert.NotEqual(t, namespaceOf("andon", one), namespaceOf("andon", other))
		}
	})
}
