package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/andon/andon/internal/sandbox/engine"
)

// statusOf is that of our container. An admission hook may have added others.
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

// fateOf says why the container that ran after so many restarts does not any more.
func fateOf(pod *corev1.Pod, restarts int32, b engine.Box) string {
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
		return fmt.Sprintf("the pod ran out of memory at %d MiB, and was killed\nraise memory_mib under [runtimes.kubernetes]", b.MemoryMiB)
	}
	return fmt.Sprintf("the pod's container stopped, with code %d", end.ExitCode)
}

// isFromLoad knows the failures of a node that starts many pods at once. Its kubelet tries again.
func isFromLoad(reason, message string) bool {
	says := func(words string) bool { return strings.Contains(message, words) }
	return says("pull QPS exceeded") || reason == "CreateContainerError" && (says("deadline exceeded") || says("failed to reserve container name"))
}

// hopeless gives the reason not to wait for a container to run, if there is one.
func hopeless(pod *corev1.Pod, b engine.Box) error {
	if isOver(pod) {
		return errors.New(fateOf(pod, 0, b) + "\nsee that the cluster has room, and try again")
	}
	status := statusOf(pod)
	var reason, message string
	if waiting := status.State.Waiting; waiting != nil {
		reason, message = waiting.Reason, waiting.Message
	}
	if end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); end != nil && end.Reason == "StartError" {
		reason, message = end.Reason, end.Message
	}
	if isFromLoad(reason, message) {
		return nil
	}
	switch reason {
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
		return fmt.Errorf("can't pull the image %s: %s\ncheck its name, or set pull_secrets under [runtimes.kubernetes] if it is private", b.Image, message)
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError", "StartError":
		return startError(message, b)
	}
	return nil
}

func startError(message string, b engine.Box) error {
	switch {
	case !strings.Contains(message, "executable file not found"):
		return fmt.Errorf("can't start the pod's container: %s\ncheck the image, and the settings under [runtimes.kubernetes]", message)
	case b.Guest == "":
		return fmt.Errorf("the image %s has no andon on its PATH\n"+
			"on Linux, install andon again with CGO_ENABLED=0, then restart the worker (for a core on your own machine, `andon shutdown` and `andon`); "+
			"or build on deploy/agent.Dockerfile, or set guest under [runtimes.kubernetes] to a Linux build", b.Image)
	}
	return fmt.Errorf("the image %s has no sh\nuse one with a shell, such as deploy/agent.Dockerfile builds", b.Image)
}
