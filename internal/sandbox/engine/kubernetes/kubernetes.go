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
	boxLabel      = "andon.box"
	containerName = "session"

	codeKubernetes = "kubernetes_failed"

	// callTimeout bounds a call that a healthy cluster answers at once.
	answerLimit = 30 * time.Second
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

func (e Engine) Settings() config.Sandbox { return e.config.Sandbox }

func (e Engine) Check() error {
	_, err := e.choose(api.DefaultTenant)
	return err
}

// rights lists the permissions that every session needs, each as a verb, a resource and a subresource.
var rights = [][3]string{
	{"get", "pods"}, {"create", "pods"}, {"delete", "pods"},
	{"create", "pods", "attach"}, {"create", "pods", "exec"}, {"get", "pods", "log"},
}

func (e Engine) Probe(ctx context.Context) error {
	c, err := e.choose(api.DefaultTenant)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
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
		return api.Failure(codeKubernetes, "in the namespace %s, Kubernetes does not let us %s", c.Namespace, strings.Join(lacking, ", ")).WithHint("%s", rightsAdvice)
	}
	// A dry run finds whatever else could reject a pod, such as a missing namespace, a quota or a security standard.
	trial := engine.Box{Name: "andon-probe", Sandbox: e.config.Sandbox}
	trial.Image = "andon-probe"
	return c.explain(send(ctx, c.pods(http.MethodPost).Param("dryRun", "All"), e.pod(trial), nil))
}

func (e Engine) Signal(ctx context.Context, b engine.Box, name string) error {
	return callOn(ctx, b, func(ctx context.Context, c cluster, _ *corev1.Pod) error {
		return c.signal(ctx, b, name)
	})
}

func (c cluster) signal(ctx context.Context, b engine.Box, name string) error {
	return c.exec(ctx, b, shell(`kill -s "$1" 1`, strings.TrimPrefix(name, "SIG")), nil, io.Discard)
}

func (e Engine) Fate(ctx context.Context, b engine.Box) (fate string, err error) {
	err = callOn(ctx, b, func(_ context.Context, c cluster, pod *corev1.Pod) error {
		fate = fateOf(pod, c.Restarts, b)
		return nil
	})
	return fate, err
}

// callOnPod finds a sandbox's cluster and pod, and runs use with a timeout. A stream that use opens outlives the
// timeout.
func callOn(ctx context.Context, b engine.Box, use func(context.Context, cluster, *corev1.Pod) error) error {
	c, err := recall(b)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	pod, err := c.find(ctx, b)
	if err == nil {
		err = use(ctx, c, pod)
	}
	return c.explain(err)
}

// find returns the sandbox's pod.
func (c cluster) find(ctx context.Context, b engine.Box) (*corev1.Pod, error) {
	var pod corev1.Pod
	switch err := send(ctx, c.pods(http.MethodGet).Name(b.Name), nil, &pod); {
	case isMissing(err, "pods"), isMissing(err, "namespaces"):
		return nil, engine.ErrGone
	case err != nil:
		return nil, err
	}
	if owner, labelled := pod.Labels[ownerLabel]; !labelled || owner != b.Owner {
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
