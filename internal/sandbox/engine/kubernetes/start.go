package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

func (e Engine) Start(ctx context.Context, b engine.Box, progress func(string)) error {
	if b.Image == "" {
		return api.Failure(codeKubernetes, "the session has no image").
			WithHint("pass --image, or set image under [runtimes.kubernetes]; deploy/agent.Dockerfile builds one")
	}
	c, err := recall(b)
	if isGone(err) {
		c, err = e.choose(b.Tenant)
	}
	if err != nil {
		return err
	}
	advice := "check the cluster and the settings under [runtimes.kubernetes], where start_limit_seconds allows more time"
	return b.Patiently(ctx, progress, advice, func(ctx context.Context, patience *engine.Patience) error {
		return c.explain(e.start(ctx, c, b, patience))
	})
}

func (e Engine) start(ctx context.Context, c cluster, b engine.Box, patience *engine.Patience) error {
	pod, err := c.find(ctx, b)
	switch {
	case errors.Is(err, errForeign):
		return api.Failure(codeKubernetes, "a pod named %s exists in %s, and is not ours", b.Name, c.Namespace).WithHint("remove it")
	case isGone(err):
	case err != nil:
		return err
	case !isOver(pod):
		return c.bringUp(ctx, b, patience)
	default:
		return fmt.Errorf("%w, with its files: %s", engine.ErrGone, fateOf(pod, c.Restarts, b))
	}
	if b.Offline {
		if err := e.checkFence(ctx, c, b); err != nil {
			return err
		}
	}
	c.Restarts = 0
	c.Delivered = false
	err = e.create(ctx, c, b, patience)
	if err == nil {
		err = c.bringUp(ctx, b, patience)
	}
	if err != nil {
		_ = remove(context.WithoutCancel(ctx), b) // The start's error is the one to report. The location stays for the next Remove.
	}
	return err
}

// create creates the pod and, if necessary, its tenant's namespace. It retries errors that pass by themselves.
func (e Engine) create(ctx context.Context, c cluster, b engine.Box, patience *engine.Patience) error {
	// The default tenant's namespace is for the operator to create.
	triedNamespace := b.Tenant == "" || b.Tenant == api.DefaultTenant
	return poll(ctx, func(waited time.Duration) (bool, error) {
		err := e.submit(ctx, c, b)
		switch {
		case isMissing(err, "namespaces") && !triedNamespace:
			triedNamespace = true
			return false, c.makeNamespace(ctx, b)
		case apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`):
			if waited > quietFor {
				patience.Tell("Waiting for the service account of the namespace " + c.Namespace)
			}
			return false, nil
		case apierrors.IsConflict(err): // Another pod was counted against a quota at the same time.
			return false, nil
		}
		return true, err
	})
}

// submit waits for the cluster's answer even if the start is cancelled, because the cluster might create the pod
// anyway.
func (e Engine) submit(ctx context.Context, c cluster, b engine.Box) error {
	if err := b.Note(c.place); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerLimit)
	defer cancel()
	if err := c.fence(ctx, b); err != nil {
		return err
	}
	return send(ctx, c.pods(http.MethodPost), e.pod(b), nil)
}

// makeNamespace creates a tenant's namespace. It is never removed, because another of the tenant's sessions may be
// starting in it.
func (c cluster) makeNamespace(ctx context.Context, b engine.Box) error {
	namespace := corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: c.Namespace, Labels: map[string]string{ownerLabel: b.Owner}, Annotations: map[string]string{"andon.tenant": b.Tenant},
	}}
	if err := send(ctx, c.rest.Post().Resource("namespaces"), namespace, nil); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// bringUp waits for the pod's container to run, and uploads the guest program.
func (c cluster) bringUp(ctx context.Context, b engine.Box, patience *engine.Patience) error {
	teller := teller{patience: patience, limit: time.Duration(b.StartLimitSeconds) * time.Second}
	// A sandbox without a terminal must wait for the status, because the API refuses its logs until then.
	mayHurry := b.Guest != "" && !c.Delivered && b.TTY
	err := poll(ctx, func(waited time.Duration) (bool, error) {
		pod, err := c.find(ctx, b)
		if isGone(err) {
			return false, api.Failure(codeKubernetes, "the pod was deleted as it started").WithHint("see that the cluster has room, and try again")
		}
		if err != nil {
			return false, err
		}
		if status := statusOf(pod); status.State.Running != nil && !isOver(pod) {
			c.Restarts = status.RestartCount
			return true, c.deliver(ctx, b, patience)
		}
		if err := hopeless(pod, b); err != nil {
			return false, err
		}
		events := c.events(ctx, pod)
		teller.tell(pod, events, waited)
		// The event arrives up to a second before the status. If this early upload fails, the status will show why.
		if mayHurry && hasEvent(events, "Started") {
			mayHurry = false
			return c.deliver(ctx, b, patience) == nil, nil
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	c.Delivered = true
	return b.Note(c.place)
}
