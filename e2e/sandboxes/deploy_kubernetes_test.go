//go:build heavy

package sandboxes

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/rig"
	"github.com/andon/andon/internal/pgtest"
)

// rigOverlay adapts the manifests to the rig, which has no registry, DNS, routing to Services or storage.
const rigOverlay = `resources: [../deploy, volume.yaml]
images: [{name: registry.example.com/andon, newName: rig.invalid/andon, newTag: test}]
replicas: [{name: worker-default, count: 0}, {name: worker-shop, count: 0}]
`

const rigVolume = `apiVersion: v1
kind: PersistentVolume
metadata: {name: andon-worker}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 50Gi}
  claimRef: {namespace: andon, name: data-worker-default-0}
  hostPath: {path: %q}
`

const rigWorkerPatch = `{"spec": {"replicas": 1, "template": {"spec": {
	"hostAliases": [{"ip": %q, "hostnames": ["andon.invalid"]}],
	"containers": [{"name": "worker", "env": [{"name": "KUBERNETES_SERVICE_HOST", "value": "10.88.0.1"}, {"name": "KUBERNETES_SERVICE_PORT", "value": "6443"}]}]
}}}}`

// deployment is deploy/kubernetes, applied to the rig.
type deployment struct {
	*harness.Andon
	t   *testing.T
	rig rig.Rig
}

func deploy(t *testing.T) deployment {
	t.Helper()
	d := deployment{harness.Install(t), t, rig.Kubernetes(t)}
	output, err := exec.Command(harness.SourcePath(t, "scripts/rigs/andon-image"), d.Command().Path).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, os.CopyFS(d.Path("deploy"), os.DirFS(harness.SourcePath(t, "deploy/kubernetes"))))
	edit := func(file, from, to string) {
		d.WriteFile(d.Path(file), strings.Replace(d.ReadFile(d.Path(file)), from, to, 1))
	}
	edit("deploy/worker/config.toml", "registry.example.com/andon-agent", rig.Git)
	edit("deploy/kustomization.yaml", "# - tenants/shop", "- tenants/shop")
	require.NoError(t, os.Mkdir(d.Path("volume"), 0o700))
	require.NoError(t, os.Chown(d.Path("volume"), 1000, 1000))
	d.WriteFile(d.Path("overlay/kustomization.yaml"), rigOverlay)
	d.WriteFile(d.Path("overlay/volume.yaml"), fmt.Sprintf(rigVolume, d.Path("volume")))

	t.Cleanup(func() {
		if t.Failed() {
			t.Log(d.kubectl("get", "events"), d.kubectl("logs", "--selector=app.kubernetes.io/name=andon", "--tail=50", "--prefix", "--ignore-errors"))
		}
		d.kubectl("delete", "--ignore-not-found", "--kustomize", d.Path("overlay"))
	})
	d.kubectl("apply", "--kustomize", d.Path("overlay"))
	database := harness.Must(url.Parse(pgtest.URL(t)))(t)
	database.Host = d.rig.Forward(t, database.Host)
	cert, key := harness.WriteCertificate(d.Andon, "andon.invalid")
	d.kubectl("create", "secret", "tls", "tls", "--cert="+cert, "--key="+key)
	d.kubectl("create", "secret", "generic", "core", "--from-literal=database="+database.String(), "--from-literal=operator-token="+rand.Text())
	d.kubectl("create", "configmap", "site", "--from-literal=url=https://andon.invalid:7420", "--from-file=ca.crt="+cert)
	return d
}

func (d deployment) kubectl(args ...string) string {
	d.t.Helper()
	if !slices.Contains(args, "--kustomize") {
		args = append([]string{"--namespace=andon"}, args...)
	}
	return d.rig.Run(d.t, args...)
}

// await polls slowly, because kubectl is expensive, and for long enough for the kubelet to start a pod.
func (d deployment) await(what string, condition func() bool) {
	d.t.Helper()
	deadline := time.Now().Add(5 * time.Minute)
	for !condition() {
		require.True(d.t, time.Now().Before(deadline), "gave up waiting for %s", what)
		time.Sleep(2 * time.Second)
	}
}

// awaitLeader waits until both cores run and exactly one is ready, and returns that one.
func (d deployment) awaitLeader() (leader corev1.Pod) {
	d.await("a leader and a standby", func() bool {
		var started, ready int
		for _, pod := range harness.Decode[corev1.PodList](d.t, d.kubectl("get", "pods", "--selector=app.kubernetes.io/component=core", "--output=json")).Items {
			for _, container := range pod.Status.ContainerStatuses {
				if container.Started != nil && *container.Started {
					started++
				}
				if container.Ready {
					leader = pod
					ready++
				}
			}
		}
		return started == 2 && ready == 1
	})
	return leader
}

func (d deployment) andon(core corev1.Pod, args ...string) string {
	d.t.Helper()
	return d.kubectl(append([]string{"exec", core.Name, "--", "andon", "--data=/data/andon"}, args...)...)
}

// permissionsOf lists what a service account may do in a namespace, apart from what every account may do.
func (d deployment) permissionsOf(account, namespace string) (rights []string) {
	list := func(account string) (rights []string) {
		review := `{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview", "spec": {"namespace": "` + namespace + `"}}`
		answer := d.rig.Feed(d.t, review, "--as=system:serviceaccount:andon:"+account, "create", "--raw=/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", "--filename=-")
		for _, rule := range harness.Decode[authorizationv1.SelfSubjectRulesReview](d.t, answer).Status.ResourceRules {
			rights = append(rights, fmt.Sprint(rule.Verbs, rule.Resources))
		}
		return rights
	}
	anyones := list("unbound")
	return slices.DeleteFunc(list(account), func(right string) bool { return slices.Contains(anyones, right) })
}

func TestTheKubernetesManifestsStartAFleetWithMinimalPermissions(t *testing.T) {
	d := deploy(t)
	leader := d.awaitLeader()
	d.await("the Service to lead to the leader alone", func() bool {
		return d.kubectl("get", "endpointslices", "--output=jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].addresses[*]}") == leader.Status.PodIP
	})

	d.kubectl("create", "secret", "generic", "worker-default", "--from-literal=token="+d.andon(leader, "token", "create", "cluster", "--role=worker"))
	d.kubectl("patch", "statefulset", "worker-default", "--patch", fmt.Sprintf(rigWorkerPatch, leader.Status.PodIP))
	d.await("the worker", func() bool { return strings.Contains(d.andon(leader, "workers", "--json"), `"online":true`) })
	d.kubectl("exec", "worker-default-0", "--", "sh", "-c", "git init -q /data/repo && git -C /data/repo -c user.name=Test -c user.email=test@example.invalid commit -q --allow-empty -m Start")

	id := d.andon(leader, "new", "--repo=/data/repo", "--runtime=kubernetes", "--", "sh", "-c", "cat /etc/hostname > made-in; ls /var/run/secrets >> made-in 2>&1; exec cat")
	pod := d.rig.Run(t, "--namespace=andon-sessions", "get", "pods", "--output=jsonpath={.items[*].metadata.name}")
	require.NotEmpty(t, pod)
	d.await("its work", func() bool { return strings.Contains(d.andon(leader, "diff", id), "No such file") })
	assert.Contains(t, d.andon(leader, "diff", id), "+"+pod)
	d.andon(leader, "stop", id)

	needed := []string{
		"[get create delete] [pods]", "[get create] [pods/attach pods/exec]", "[create] [pods/eviction]", "[get] [pods/log]",
		"[list] [events]", "[list create delete] [networkpolicies]",
	}
	for account, own := range map[string]string{"worker-default": "andon-sessions", "worker-shop": "andon-sessions-shop", "default": ""} {
		for _, namespace := range []string{"andon", "andon-sessions", "andon-sessions-shop"} {
			if namespace == own {
				assert.ElementsMatch(t, needed, d.permissionsOf(account, namespace), account)
			} else {
				assert.Empty(t, d.permissionsOf(account, namespace), "%s in %s", account, namespace)
			}
		}
	}

	d.kubectl("delete", "pod", leader.Name)
	sessions := harness.Decode[[]api.Session](t, d.andon(d.awaitLeader(), "ls", "--json"))
	require.Len(t, sessions, 1)
	assert.Equal(t, api.Stopped, sessions[0].EndReason)
}
