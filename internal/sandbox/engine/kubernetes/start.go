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

func (e Engine) Start(ctx context.Context, sb engine.Sandbox, progress func(string)) error {
	if sb.Image == "" {
		return api.Failure(codeKubernetes, "the session has no image").
			WithHint("pass --image, or set image under [runtimes.kubernetes]; deploy/agent.Dockerfile builds one")
	}
	c, err := savedCluster(sb)
	if isGone(err) {
		c, err = e.clusterFor(sb.Tenant)
	}
	if err != nil {
		return err
	}
	hint := "check the cluster and the settings under [runtimes.kubernetes], where start_limit_seconds allows more time"
	return sb.WithStartTimeout(ctx, progress, hint, func(ctx context.Context, progress *engine.Progress) error {
		return c.explain(e.start(ctx, c, sb, progress))
	})
}

func (e Engine) start(ctx context.Context, c cluster, sb engine.Sandbox, progress *engine.Progress) error {
	pod, err := c.find(ctx, sb)
	switch {
	case errors.Is(err, errForeign):
		return api.Failure(codeKubernetes, "a pod named %s exists in %s, and is not ours", sb.Name, c.Namespace).WithHint("remove it")
	case isGone(err):
	case err != nil:
		return err
	case !isOver(pod):
		return c.bringUp(ctx, sb, progress)
	default:
		return fmt.Errorf("%w, with its files: %s", engine.ErrGone, stopReasonOf(pod, c.Restarts, sb))
	}
	if sb.Offline {
		if err := e.checkIsolation(ctx, c, sb); err != nil {
			return err
		}
	}
	c.Restarts = 0
	c.GuestUploaded = false
	err = e.create(ctx, c, sb, progress)
	if err == nil {
		err = c.bringUp(ctx, sb, progress)
	}
	if err != nil {
		_ = remove(context.WithoutCancel(ctx), sb) // The start's error is the one to report. The location stays for the next Remove.
	}
	return err
}

// create creates the pod and, if necessary, its tenant's namespace. It retries after temporary errors.
func (e Engine) create(ctx context.Context, c cluster, sb engine.Sandbox, progress *engine.Progress) error {
	// The operator must create the default tenant's namespace.
	triedNamespace := sb.Tenant == "" || sb.Tenant == api.DefaultTenant
	return poll(ctx, func(waited time.Duration) (bool, error) {
		err := e.submit(ctx, c, sb)
		switch {
		case isMissing(err, "namespaces") && !triedNamespace:
			triedNamespace = true
			return false, c.makeNamespace(ctx, sb)
		case apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`):
			if waited > reportAfter {
				progress.Report("Waiting for the service account of the namespace " + c.Namespace)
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
func (e Engine) submit(ctx context.Context, c cluster, sb engine.Sandbox) error {
	if err := sb.SaveLocation(c.location); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	if err := c.isolate(ctx, sb); err != nil {
		return err
	}
	return send(ctx, c.pods(http.MethodPost), e.pod(sb), nil)
}

// makeNamespace creates a tenant's namespace. It is never removed, because another of the tenant's sessions may be
// starting in it.
func (c cluster) makeNamespace(ctx context.Context, sb engine.Sandbox) error {
	namespace := corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: c.Namespace, Labels: map[string]string{ownerLabel: sb.Owner}, Annotations: map[string]string{"andon.tenant": sb.Tenant},
	}}
	if err := send(ctx, c.rest.Post().Resource("namespaces"), namespace, nil); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// bringUp waits for the pod's container to run, and uploads the guest program.
func (c cluster) bringUp(ctx context.Context, sb engine.Sandbox, progress *engine.Progress) error {
	reporter := waitReporter{progress: progress, startTimeout: time.Duration(sb.StartLimitSeconds) * time.Second}
	// A sandbox without a terminal must wait until the pod's status says that it is
	// running, because the API refuses to send its logs before then.
	mayUploadEarly := sb.Guest != "" && !c.GuestUploaded && sb.TTY
	err := poll(ctx, func(waited time.Duration) (bool, error) {
		pod, err := c.find(ctx, sb)
		if isGone(err) {
			return false, api.Failure(codeKubernetes, "the pod was deleted as it started").WithHint("see that the cluster has room, and try again")
		}
		if err != nil {
			return false, err
		}
		if status := statusOf(pod); status.State.Running != nil && !isOver(pod) {
			c.Restarts = status.RestartCount
			return true, c.installGuest(ctx, sb, progress)
		}
		if err := permanentFailure(pod, sb); err != nil {
			return false, err
		}
		events := c.events(ctx, pod)
		reporter.report(pod, events, waited)
		// The event arrives up to a second before the status. If this early upload fails, the status will show why.
		if mayUploadEarly && hasEvent(events, "Started") {
			mayUploadEarly = false
			return c.installGuest(ctx, sb, progress) == nil, nil
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	c.GuestUploaded = true
	return sb.SaveLocation(c.location)
}
