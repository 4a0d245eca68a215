package kubernetes

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

// statusOf returns the status of the session's container. An admission hook may have added other containers.
func statusOf(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == containerName {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// isOver reports whether the pod will never run again.
func isOver(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// stopReasonOf returns why the container that was running at this restart count has stopped, or "" if it has not.
func stopReasonOf(pod *corev1.Pod, restarts int32, sb engine.Sandbox) string {
	if isOver(pod) {
		if why := cmp.Or(pod.Status.Message, conditionOf(pod, corev1.DisruptionTarget).Message); why != "" {
			return "the pod was evicted: " + why
		}
		return "the pod was deleted"
	}
	status := statusOf(pod)
	end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	switch {
	case status.RestartCount < restarts, status.RestartCount == restarts && (status.State.Running != nil || end == nil):
		return ""
	case end == nil:
		return "the pod's container was restarted"
	case end.Reason == "OOMKilled":
		return fmt.Sprintf("the pod ran out of memory at %d MiB, and was killed\nraise memory_mib under [runtimes.kubernetes]", sb.MemoryMiB)
	}
	return fmt.Sprintf("the pod's container stopped, with code %d", end.ExitCode)
}

// isCausedByBusyNode reports whether a failure comes from a node that is starting
// many pods at once. The node's kubelet retries after such a failure.
func isCausedByBusyNode(reason, message string) bool {
	says := func(words string) bool { return strings.Contains(message, words) }
	return says("pull QPS exceeded") || reason == "CreateContainerError" && (says("deadline exceeded") || says("failed to reserve container name"))
}

// permanentFailure returns an error if there is no point in waiting for the container to run.
func permanentFailure(pod *corev1.Pod, sb engine.Sandbox) error {
	if isOver(pod) {
		return api.Failure(codeKubernetes, "%s", stopReasonOf(pod, 0, sb)).WithHint("see that the cluster has room, and try again")
	}
	status := statusOf(pod)
	var reason, message string
	if waiting := status.State.Waiting; waiting != nil {
		reason, message = waiting.Reason, waiting.Message
	}
	if end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); end != nil && end.Reason == "StartError" {
		reason, message = end.Reason, end.Message
	}
	if isCausedByBusyNode(reason, message) {
		return nil
	}
	switch reason {
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
		return api.Failure(codeKubernetes, "can't pull the image %s: %s", sb.Image, message).
			WithHint("check its name, or set pull_secrets under [runtimes.kubernetes] if it is private")
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError", "StartError":
		return startError(message, sb)
	}
	return nil
}

func startError(message string, sb engine.Sandbox) error {
	switch {
	case !strings.Contains(message, "executable file not found"):
		return api.Failure(codeKubernetes, "can't start the pod's container: %s", message).
			WithHint("check the image, and the settings under [runtimes.kubernetes]")
	case sb.Guest == "":
		return api.Failure(codeKubernetes, "the image %s has no andon on its PATH", sb.Image).
			WithHint("on Linux, install andon again with CGO_ENABLED=0, then " + engine.RestartHint + "; " +
				"or build on deploy/agent.Dockerfile, or set guest under [runtimes.kubernetes] to a Linux build")
	}
	return api.Failure(codeKubernetes, "the image %s has no sh", sb.Image).WithHint("use one with a shell, such as deploy/agent.Dockerfile builds")
}
