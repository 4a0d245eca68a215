// Package kubernetes makes each sandbox a pod. It uses client-go's REST client and not
// the clientset, whose registry of every type each andon process would build as it starts.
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
	"github.com/andon/andon/internal/sandbox/engine"
)

const (
	ownerLabel    = "andon.owner"
	boxLabel      = "andon.box"
	containerName = "session"

	// answerLimit bounds a call that a cluster in good health answers at once.
	answerLimit = 30 * time.Second
)

var errForeign = fmt.Errorf("%w, and another's pod has its name", engine.ErrGone)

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

// rights are those that no session can do without, as verb, resource and subresource.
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
		return fmt.Errorf("in the namespace %s, Kubernetes does not let us %s\n%s", c.Namespace, strings.Join(lacking, ", "), rightsAdvice)
	}
	// A dry run meets what else could refuse a pod: a missing namespace, a quota, a security standard.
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

// callOn resolves a box to its cluster, namespace and pod, for a while. A stream that it opens outlasts that.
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

// find gives the box's pod.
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

// poll calls done until it says so or fails: often at first, and less as the wait grows long.
func poll(ctx context.Context, done func(waited time.Duration) (bool, error)) error {
	for start := time.Now(); ; {
		waited := time.Since(start)
		if finished, err := done(waited); finished || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(100*time.Millisecond+waited/20, time.Second)):
		}
	}
}

func isGone(err error) bool { return errors.Is(err, engine.ErrGone) }
