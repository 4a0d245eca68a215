package kubernetes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
)

// standInNode stands in for an API server and a kubelet with room for one pod.
// The pod's image and runtime class decide how its container behaves.
type standInNode struct {
	mu       sync.Mutex
	pod      *corev1.Pod
	policies []networkingv1.NetworkPolicy
}

func (n *standInNode) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := path.Base(r.URL.Path)
	if call == "exec" {
		reportSuccessfulExec(w, r)
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case call == "networkpolicies":
		_ = json.NewEncoder(w).Encode(networkingv1.NetworkPolicyList{Items: n.policies})
	case call == "pods":
		_ = json.NewDecoder(r.Body).Decode(&n.pod)
		n.pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: containerName, State: firstState(n.pod.Spec)}}
	case call == "eviction":
		n.pod = nil
	case n.pod == nil:
		status := apierrors.NewNotFound(corev1.Resource("pods"), call).Status()
		status.Kind, status.APIVersion = "Status", "v1"
		w.WriteHeader(http.StatusNotFound)
		_ = json.NewEncoder(w).Encode(status)
	default:
		_ = json.NewEncoder(w).Encode(n.pod)
	}
}

func reportSuccessfulExec(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"v5.channel.k8s.io"}})
	if err != nil {
		return
	}
	const statusChannel = "\x03"
	_ = conn.Write(r.Context(), websocket.MessageBinary, []byte(statusChannel+`{"status":"Success"}`))
	_ = conn.Close(websocket.StatusNormalClosure, "")
}

func firstState(spec corev1.PodSpec) corev1.ContainerState {
	switch session := spec.Containers[0]; {
	case session.Image == "private" && !slices.Contains(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: "login"}):
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "pull access denied"}}
	case session.Image == "broken", spec.RuntimeClassName != nil && *spec.RuntimeClassName == "broken":
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "RunContainerError", Message: "OCI runtime create failed"}}
	case session.Image == "distroless" && session.Command[0] == "sh":
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "StartError", Message: `exec: "sh": executable file not found in $PATH`}}
	}
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
}

// useMemory kills the container if its memory limit is lower than mib.
func (n *standInNode) useMemory(mib int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pod.Spec.Containers[0].Resources.Limits.Memory().Value() < mib<<20 {
		n.pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled"}}
	}
}

func (n *standInNode) setPolicies(policies ...networkingv1.NetworkPolicy) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.policies = policies
}

type hintFixture struct {
	Engine
	t       *testing.T
	sandbox engine.Sandbox
	node    standInNode
}

func newHintFixture(t *testing.T, image string) *hintFixture {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("KUBECONFIG", filepath.Join(dir, "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBERNETES_MASTER", "")
	f := &hintFixture{t: t}
	server := httptest.NewServer(&f.node)
	t.Cleanup(server.Close)
	f.config.Kubeconfig = filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(f.config.Kubeconfig, fmt.Appendf(nil, `{
		"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": %q}}]
	}`, server.URL), 0o600))
	f.sandbox = engine.Sandbox{Name: "test", Owner: "test", Folder: dir, SandboxSettings: config.SandboxSettings{Image: image, MemoryMiB: 128, StartLimitSeconds: 300}}
	return f
}

func (f *hintFixture) start() error { return f.Start(f.t.Context(), f.sandbox, func(string) {}) }

func (f *hintFixture) stopReason() string {
	f.t.Helper()
	stopReason, err := f.StopReason(f.t.Context(), f.sandbox)
	require.NoError(f.t, err)
	return stopReason
}

func (f *hintFixture) requireStarts() {
	f.t.Helper()
	require.NoError(f.t, f.start())
	require.Empty(f.t, f.stopReason())
}

func TestAPodOfAPrivateImageStartsOncePullSecretsIsSet(t *testing.T) {
	f := newHintFixture(t, "private")
	require.ErrorContains(t, f.start(), "set pull_secrets under [runtimes.kubernetes]")

	f.config.PullSecrets = []string{"login"}

	f.requireStarts()
}

func TestAPodStartsOnceItsImageHasAShell(t *testing.T) {
	f := newHintFixture(t, "distroless")
	f.sandbox.Guest = filepath.Join(t.TempDir(), "andon")
	require.NoError(t, os.WriteFile(f.sandbox.Guest, []byte("a stand-in"), 0o600))
	require.ErrorContains(t, f.start(), "has no sh\nuse one with a shell")

	f.sandbox.Image = "agent"

	f.requireStarts()
}

func TestAPodThatRanOutOfMemoryIsReplacedByOneWithTheRaisedLimit(t *testing.T) {
	f := newHintFixture(t, "agent")
	f.requireStarts()
	f.node.useMemory(200)
	require.Contains(t, f.stopReason(), "raise memory_mib under [runtimes.kubernetes]")
	require.NoError(t, f.Remove(t.Context(), f.sandbox))

	f.sandbox.MemoryMiB = 256

	f.requireStarts()
	f.node.useMemory(200)
	require.Empty(t, f.stopReason())
}

func TestAPodStartsOnceKubeconfigAndContextAreSet(t *testing.T) {
	f := newHintFixture(t, "agent")
	kubeconfig := f.config.Kubeconfig
	f.config.Kubeconfig = ""
	require.ErrorContains(t, f.Check(), "set kubeconfig under [runtimes.kubernetes]")

	f.config.Kubeconfig, f.config.Context = kubeconfig, "misspelled"
	require.ErrorContains(t, f.start(), "check kubeconfig and context")

	f.config.Context = "c"
	f.requireStarts()
}

func TestAnOfflinePodStartsOnceThePolicyInItsHintIsOutOfTheWay(t *testing.T) {
	f := newHintFixture(t, "agent")
	f.sandbox.Offline, f.config.EnforcesNetworkPolicy = true, true
	open := networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{Egress: []networkingv1.NetworkPolicyEgressRule{{}}}}
	f.node.setPolicies(networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Name: f.sandbox.Name}}, open)
	require.ErrorContains(t, f.start(), "is not ours\nremove it")

	f.node.setPolicies(open)
	require.ErrorContains(t, f.start(), "keep that policy from selecting pods with the label andon.box")

	open.Spec.PodSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "andon.box", Operator: metav1.LabelSelectorOpDoesNotExist}}
	f.node.setPolicies(open)
	f.requireStarts()
}

func TestAPodStartsOnceTheImageOrTheSettingThatStoppedItIsFixed(t *testing.T) {
	const failure = "can't start the pod's container: OCI runtime create failed\ncheck the image, and the settings under [runtimes.kubernetes]"
	f := newHintFixture(t, "broken")
	require.ErrorContains(t, f.start(), failure)

	f.sandbox.Image = "agent"
	f.config.RuntimeClass = "broken"
	require.ErrorContains(t, f.start(), failure)

	f.config.RuntimeClass = ""
	f.requireStarts()
}
