//go:build heavy

package engines

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness/rig"
	"github.com/andon/andon/internal/sandbox/engine"
)

// newNamespace creates a namespace, and returns its name and the line of config that selects it.
func newNamespace(t *testing.T, r rig.Rig) (name, setting string) {
	t.Helper()
	name = "test-" + uniqueName()
	r.Run(t, "create", "namespace", name)
	return name, fmt.Sprintf("namespace = %q", name)
}

// useKubeconfig replaces the fixture's engine with one that uses a changed copy of the rig's kubeconfig.
func (f *fixture) useKubeconfig(change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo), settings ...string) {
	f.t.Helper()
	kubeconfig, err := clientcmd.LoadFromFile(f.rig.Address())
	require.NoError(f.t, err)
	change(kubeconfig.Clusters["rig"], kubeconfig.AuthInfos["admin"])
	file := writeFile(f.t, "kubeconfig", "")
	require.NoError(f.t, clientcmd.WriteToFile(*kubeconfig, file))
	f.engine = engineOf(f.t, f.rig, strings.Replace(f.rig.Config(f.Image, settings...), f.rig.Address(), file, 1))
}

func TestAClusterThatIsDownIsNamedAndLeavesNothingToRemove(t *testing.T) {
	t.Parallel()
	f := newFixture(t, rig.Kubernetes(t), rig.Busybox)
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer down.Close()
	f.useKubeconfig(func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.Server = strings.Replace(down.URL, "http", "https", 1)
	})
	assert.ErrorContains(t, f.engine.Probe(f.ctx), "does not answer")
	f.mustRefuse("does not answer")
}

func TestARefusalByRBACIsNamedAndTheDocumentedRoleIsEnough(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	namespace, setting := newNamespace(t, r)
	r.Run(t, "create", "serviceaccount", "worker", "--namespace", namespace)
	token := r.Run(t, "create", "token", "worker", "--namespace", namespace)
	f := newFixture(t, r, rig.Busybox, "offline = true")
	f.useKubeconfig(func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		*user = clientcmdapi.AuthInfo{Token: token}
	},
		setting, "enforces_network_policy = true")

	assert.ErrorContains(t, f.engine.Probe(f.ctx), "does not let the worker get pods, create pods")
	f.mustRefuse(`cannot get resource "pods"`, "Role")

	r.Feed(t, `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: worker}
rules:
- {apiGroups: [""], resources: [pods], verbs: [get, create, delete]}
- {apiGroups: [""], resources: [pods/attach, pods/exec], verbs: [get, create]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, create, delete]}`, "create", "--namespace", namespace, "-f", "-")
	r.Run(t, "create", "rolebinding", "worker", "--role", "worker", "--serviceaccount", namespace+":worker", "--namespace", namespace)
	f.await("the role to count", func() bool { return f.engine.Probe(f.ctx) == nil })
	console := f.mustStart().console()
	require.NoError(t, f.engine.Signal(f.ctx, f.Sandbox, "SIGUSR1"))
	f.readUntil(console, "got USR1")
}

func TestAPodThatCannotBeScheduledSaysWhyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, rig.Kubernetes(t), rig.Busybox, `node_selector = {disk = "none"}`, "start_limit_seconds = 15")
	f.mustRefuse("can't be scheduled", "didn't match Pod's node affinity/selector")
	assert.Contains(t, strings.Join(f.progress, "\n"), "can't be scheduled", "at once, and not only at the end")
}

func TestPodSettingsThatTheClusterRefusesAreNamed(t *testing.T) {
	t.Parallel()
	for setting, cause := range map[string]string{
		`namespace = "nowhere"`:  "there is no namespace nowhere",
		`runtime_class = "none"`: `RuntimeClass "none" not found`,
	} {
		f := newFixture(t, rig.Kubernetes(t), rig.Busybox, setting)
		assert.ErrorContains(t, f.engine.Probe(f.ctx), cause)
		f.mustRefuse(cause)
	}
}

func TestEachTenantsPodsHaveANamespaceOfTheirOwn(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	f := newFixture(t, r, rig.Busybox)
	f.Tenant = uniqueName()
	f.mustStart()
	assert.Equal(t, "default-"+f.Tenant, r.Run(t, "get", "pods", "-A", "-l", "andon.id="+f.ID, "-o", "jsonpath={.items[*].metadata.namespace}"))
}

func TestAPodMeetsTheRestrictedStandardAndADisruptionBudgetDoesNotKeepIt(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	namespace, setting := newNamespace(t, r)
	r.Run(t, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	r.Run(t, "create", "poddisruptionbudget", "all", "--namespace", namespace, "--selector", "andon.owner=tests", "--min-available", "1")
	f := newFixture(t, r, rig.Busybox, setting, "user = 4321").mustStart()
	assert.Equal(t, "4321", f.shell("touch /andon/file && id -u"))
	r.Run(t, "wait", "pod", f.Name, "--namespace", namespace, "--for", "condition=Ready", "--timeout", timeout.String()) // A disruption budget covers only pods that are ready.

	require.NoError(t, f.engine.Remove(f.ctx, f.Sandbox))
	assert.Empty(t, r.Sandboxes(t, f.ID))
}

func TestAnEvictionIsNamedAndItsGraceIsCutShortByRemoval(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	f := newFixture(t, r, rig.Busybox)
	f.Guest = writeFile(t, "guest", strings.Replace(standInGuest, "trap 'exit 0' TERM", "trap 'echo cut short; sleep 1; exit' ABRT", 1))
	console := f.mustStart().console()
	r.Feed(t, fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, f.Name),
		"create", "--raw", "/api/v1/namespaces/default/pods/"+f.Name+"/eviction", "-f", "-")
	assert.Contains(t, f.awaitStopReason(), "the pod was evicted")
	assert.ErrorIs(t, f.start(), engine.ErrGone)

	removed := make(chan error, 1)
	go func() { removed <- f.engine.Remove(f.ctx, f.Sandbox) }()
	f.readUntil(console, "cut short")
	require.NoError(t, <-removed)
	assert.Empty(t, r.Sandboxes(t, f.ID))
}

// The rig enforces no NetworkPolicy, so this test checks only that Andon creates the right one.
func TestAnOfflinePodGetsAPolicyOrDoesNotStart(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	namespace, setting := newNamespace(t, r)
	newFixture(t, r, rig.Busybox, setting, "offline = true").mustRefuse("enforces_network_policy")

	f := newFixture(t, r, rig.Busybox, setting, "offline = true", "enforces_network_policy = true").mustStart()
	policies := func() string {
		return r.Run(t, "get", "networkpolicies", "--namespace", namespace, "-o", "jsonpath={.items[*].spec}")
	}
	assert.JSONEq(t, fmt.Sprintf(`{"podSelector": {"matchLabels": {"andon.owner": "tests", "andon.box": %q}},
		"policyTypes": ["Ingress", "Egress"]}`, f.Name), policies())
	assert.Equal(t, "pod/"+f.Name, r.Run(t, "get", "pods", "--namespace", namespace, "-l", "andon.owner=tests,andon.box="+f.Name, "-o", "name"))
	require.NoError(t, f.engine.Remove(f.ctx, f.Sandbox))
	assert.Empty(t, policies())

	r.Feed(t, `{"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "open"},
		"spec": {"podSelector": {}, "egress": [{}]}}`, "create", "--namespace", namespace, "-f", "-")
	f.mustRefuse("the NetworkPolicy open")
}

func TestPodsAreReachedThroughAProxyThatRefusesWebSockets(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	admin, err := clientcmd.BuildConfigFromFlags("", r.Address())
	require.NoError(t, err)
	admin.NextProtos = []string{"http/1.1"}
	target, err := url.Parse(admin.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(admin)
	require.NoError(t, err)
	var refused atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.EqualFold(request.Header.Get("Upgrade"), "websocket") {
			refused.Store(true)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)

	f := newFixture(t, r, rig.Busybox)
	f.useKubeconfig(func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		*cluster = clientcmdapi.Cluster{Server: server.URL}
	})
	console := f.mustStart().console()
	require.NoError(t, console.Resize(f.ctx, api.Size{Cols: 90, Rows: 30}))
	f.send(console, `until [ "$(stty size)" = "30 90" ]; do sleep 0.1; done; echo resized`+"\n")
	f.readUntil(console, "resized")
	assert.True(t, refused.Load())
}

func TestAnImagesOwnAndonIsUsedOnlyIfItIsTheSameBuild(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	for theirs, runs := range map[string]string{standInGuest: "/usr/local/bin/andon", standInGuest + "# older": engine.GuestFile} {
		andon := writeFile(t, "andon", theirs)
		require.NoError(t, os.Chmod(andon, 0o755))
		f := newFixture(t, r, rig.Busybox, r.Preinstall(andon)).mustStart()
		assert.Equal(t, runs, f.shell("readlink -f "+engine.GuestFile))
	}
}
