package kubernetes

import (
	"context"
	"net/http"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

func (c cluster) policies(method string) *rest.Request {
	return c.rest.Verb(method).AbsPath("/apis/networking.k8s.io/v1").Namespace(c.Namespace).Resource("networkpolicies")
}

// checkIsolation rejects an offline pod that might still have network access.
func (e Engine) checkIsolation(ctx context.Context, c cluster, sb engine.Sandbox) error {
	if !e.config.EnforcesNetworkPolicy {
		return api.Failure(codeKubernetes, "a pod is offline only if the cluster enforces a NetworkPolicy, and no API says whether it does").
			WithHint("if yours does, set enforces_network_policy = true under [runtimes.kubernetes]")
	}
	var list networkingv1.NetworkPolicyList
	if err := send(ctx, c.policies(http.MethodGet), nil, &list); err != nil {
		return err
	}
	for _, policy := range list.Items {
		if policy.Name == sb.Name && policy.Labels[ownerLabel] != sb.Owner {
			return api.Failure(codeKubernetes, "a NetworkPolicy named %s exists in %s, and is not ours", sb.Name, c.Namespace).WithHint("remove it")
		}
		// Policies are additive, so no policy can forbid what another allows.
		selector, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
		if len(policy.Spec.Egress)+len(policy.Spec.Ingress) > 0 && (err != nil || selector.Matches(labels.Set(metadata(sb).Labels))) {
			return api.Failure(codeKubernetes, "the pod can't be offline, because the NetworkPolicy %s in %s would let traffic through", policy.Name, c.Namespace).
				WithHint("keep that policy from selecting pods with the label %s", sandboxLabel)
		}
	}
	return nil
}

// isolate creates the network policy that cuts off an offline pod. Attach and exec do not use the pod's network.
func (c cluster) isolate(ctx context.Context, sb engine.Sandbox) error {
	if !sb.Offline {
		return nil
	}
	policy := networkingv1.NetworkPolicy{ObjectMeta: metadata(sb), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{ownerLabel: sb.Owner, sandboxLabel: sb.Name}},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
	}}
	if err := send(ctx, c.policies(http.MethodPost), policy, nil); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func (c cluster) removeIsolation(ctx context.Context, sb engine.Sandbox) error {
	if !sb.Offline {
		return nil
	}
	var list networkingv1.NetworkPolicyList
	ours := labels.Set{ownerLabel: sb.Owner, sandboxLabel: sb.Name}
	if err := send(ctx, c.policies(http.MethodGet).Param("labelSelector", ours.String()), nil, &list); err != nil {
		return err
	}
	for _, policy := range list.Items {
		if err := send(ctx, c.policies(http.MethodDelete).Name(policy.Name), nil, nil); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
