package kubernetes

import (
	"context"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/andon/andon/internal/sandbox/engine"
)

const (
	// forceAfter is how long a node has to confirm that a pod is gone. A dead node never confirms it.
	forceAfter    = 45 * time.Second
	abortTimeout  = 10 * time.Second
	removeTimeout = forceAfter + callTimeout
)

func (e Engine) Remove(ctx context.Context, sb engine.Sandbox) error {
	sb.AwaitCreation(ctx, func() bool {
		_, err := e.StopReason(ctx, sb)
		return isGone(err) && !errors.Is(err, errForeign)
	})
	return remove(ctx, sb)
}

func remove(ctx context.Context, sb engine.Sandbox) error {
	c, err := savedCluster(sb)
	if isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, removeTimeout)
	defer cancel()
	pod, err := c.find(ctx, sb)
	if errors.Is(err, errForeign) {
		return c.explain(c.removeIsolation(ctx, sb))
	}
	if err == nil {
		err = c.removePod(ctx, sb, pod)
	}
	if err == nil || isGone(err) {
		err = c.removeIsolation(ctx, sb)
	}
	if err != nil {
		return c.explain(err)
	}
	return sb.ForgetLocation()
}

// removePod returns once the pod is gone. Each request names the pod's UID, so that it can't affect a later pod
// with the same name.
func (c cluster) removePod(ctx context.Context, sb engine.Sandbox, pod *corev1.Pod) error {
	// The work has been copied out, so the pod needs no grace period. But with a grace
	// period of zero, the API would not wait for the node to stop the pod.
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(1)), Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	eviction := policyv1.Eviction{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta: metav1.ObjectMeta{Name: sb.Name}, DeleteOptions: &options,
	}
	// A disruption budget may refuse the eviction, but it should not keep a session from ending.
	if err := send(ctx, c.pods(http.MethodPost).Name(sb.Name).SubResource("eviction").MaxRetries(0), eviction, nil); err != nil {
		if err := c.deletePod(ctx, sb, options); err != nil {
			return err
		}
	}
	if pod.DeletionTimestamp != nil {
		// A kubelet does not shorten a grace period that has begun, and SIGKILL from inside a container does not reach its
		// first process.
		abortCtx, cancel := context.WithTimeout(ctx, abortTimeout)
		_ = c.signal(abortCtx, sb, "SIGABRT") // If this fails, the removal only takes longer.
		cancel()
	}
	return poll(ctx, func(waited time.Duration) (bool, error) {
		switch now, err := c.find(ctx, sb); {
		case isGone(err), err == nil && now.UID != pod.UID:
			return true, nil
		case err != nil, waited < forceAfter:
			return false, err
		}
		options.GracePeriodSeconds = new(int64(0))
		return true, c.deletePod(ctx, sb, options)
	})
}

func (c cluster) deletePod(ctx context.Context, sb engine.Sandbox, options metav1.DeleteOptions) error {
	err := send(ctx, c.pods(http.MethodDelete).Name(sb.Name), options, nil)
	if isMissing(err, "pods") || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
