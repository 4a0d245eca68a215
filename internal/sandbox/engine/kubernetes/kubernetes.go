// Package kubernetes runs each sandbox as a pod. It runs in the worker and in bridges. Start with Definition, and
// then Start in start.go.
//
// It uses client-go's REST client and not the clientset, because every andon process would otherwise build the
// clientset's registry of types at startup.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/sandbox/engine"
)

const (
	ownerLabel    = "andon.owner"
	sandboxLabel  = "andon.box"
	containerName = "session"

	codeKubernetes = "kubernetes_failed"

	// callTimeout bounds a call that a healthy cluster answers at once.
	callTimeout = 30 * time.Second
)

var errForeign = fmt.Errorf("%w, and another pod has its name", engine.ErrGone)

// Definition registers the engine as the runtime "kubernetes".
var Definition = engine.Definition{
	Name:       "kubernetes",
	StoredName: "Kubernetes",
	NewConfig:  func() engine.Config { return new(Config) },
}

// Engine runs sandboxes as pods.
type Engine struct{ config Config }

func (e Engine) Settings() config.SandboxSettings { return e.config.SandboxSettings }

func (e Engine) Check() error {
	_, err := e.clusterFor(api.DefaultTenant)
	return err
}

// rights lists the permissions that every session needs, each as a verb, a resource and a subresource.
var rights = [][3]string{
	{"get", "pods"}, {"create", "pods"}, {"delete", "pods"},
	{"create", "pods", "attach"}, {"create", "pods", "exec"}, {"get", "pods", "log"},
}

func (e Engine) Probe(ctx context.Context) error {
	c, err := e.clusterFor(api.DefaultTenant)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var lacking []string
	for _, right := range rights {
		review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: c.Namespace, Verb: right[0], Resource: right[1], Subresource: right[2]},
		}}
		if err := send(ctx, c.rest.Post().AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"), review, &review); err != nil {
			return c.explain(err)
		}
		if !review.Status.Allowed {
			lacking = append(lacking, strings.TrimSuffix(right[0]+" "+right[1]+"/"+right[2], "/"))
		}
	}
	if len(lacking) > 0 {
		return api.Failure(codeKubernetes, "in the namespace %s, Kubernetes does not let the worker %s", c.Namespace, strings.Join(lacking, ", ")).WithHint("%s", rightsHint)
	}
	// A dry run finds whatever else could reject a pod, such as a missing namespace, a quota or a security standard.
	trial := engine.Sandbox{Name: "andon-probe", SandboxSettings: e.config.SandboxSettings}
	trial.Image = "andon-probe"
	return c.explain(send(ctx, c.pods(http.MethodPost).Param("dryRun", "All"), e.pod(trial), nil))
}

func (e Engine) Signal(ctx context.Context, sb engine.Sandbox, name string) error {
	return callOnPod(ctx, sb, func(ctx context.Context, c cluster, _ *corev1.Pod) error {
		return c.signal(ctx, sb, name)
	})
}

func (c cluster) signal(ctx context.Context, sb engine.Sandbox, name string) error {
	return c.exec(ctx, sb, shell(`kill -s "$1" 1`, strings.TrimPrefix(name, "SIG")), nil, io.Discard)
}

func (e Engine) StopReason(ctx context.Context, sb engine.Sandbox) (stopReason string, err error) {
	err = callOnPod(ctx, sb, func(_ context.Context, c cluster, pod *corev1.Pod) error {
		stopReason = stopReasonOf(pod, c.Restarts, sb)
		return nil
	})
	return stopReason, err
}

// callOnPod finds a sandbox's cluster and pod, and runs use with a timeout. A stream that use opens outlives the
// timeout.
func callOnPod(ctx context.Context, sb engine.Sandbox, use func(context.Context, cluster, *corev1.Pod) error) error {
	c, err := savedCluster(sb)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pod, err := c.find(ctx, sb)
	if err == nil {
		err = use(ctx, c, pod)
	}
	return c.explain(err)
}

// find returns the sandbox's pod.
func (c cluster) find(ctx context.Context, sb engine.Sandbox) (*corev1.Pod, error) {
	var pod corev1.Pod
	switch err := send(ctx, c.pods(http.MethodGet).Name(sb.Name), nil, &pod); {
	case isMissing(err, "pods"), isMissing(err, "namespaces"):
		return nil, engine.ErrGone
	case err != nil:
		return nil, err
	}
	if owner, labelled := pod.Labels[ownerLabel]; !labelled || owner != sb.Owner {
		return nil, errForeign
	}
	return &pod, nil
}

// poll calls done until it returns true or an error. The interval grows with the time waited.
func poll(ctx context.Context, done func(waited time.Duration) (bool, error)) error {
	start := time.Now()
	for {
		waited := time.Since(start)
		if finished, err := done(waited); finished || err != nil {
			return err
		}
		if !retry.Sleep(ctx, min(100*time.Millisecond+waited/20, time.Second)) {
			return ctx.Err()
		}
	}
}

func isGone(err error) bool { return errors.Is(err, engine.ErrGone) }
