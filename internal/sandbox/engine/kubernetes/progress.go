package kubernetes

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/andon/andon/internal/sandbox/engine"
)

const (
	// reportAfter is how long a step may take before it is reported.
	reportAfter = 2 * time.Second
	// pullTimeoutFactor is how many extra start timeouts a pull gets, because the kubelet reports nothing until a pull
	// is done.
	pullTimeoutFactor = 4
)

// harmlessWarnings are the reasons of warnings that do not delay a pod which has a node.
var harmlessWarnings = []string{"FailedScheduling", "MissingClusterDNS", "DNSConfigForming"}

// waitReporter reports what a pod is waiting for.
type waitReporter struct {
	progress     *engine.Progress
	startTimeout time.Duration

	scheduled bool
	pulling   time.Time // when the pull began
	pulled    bool
}

func (t *waitReporter) report(pod *corev1.Pod, events []corev1.Event, waited time.Duration) {
	if scheduling := conditionOf(pod, corev1.PodScheduled); scheduling.Status == corev1.ConditionFalse {
		// Keep waiting, because the cluster may grow or another pod may end.
		t.progress.Report("The pod can't be scheduled: " + scheduling.Message)
		return
	}
	if pod.Spec.NodeName != "" && !t.scheduled {
		t.scheduled = true
		t.progress.ResetTimeout()
	}
	if waited >= reportAfter {
		t.reportEvents(events, statusOf(pod).Image)
	}
}

func (t *waitReporter) reportEvents(events []corev1.Event, image string) {
	switch {
	case hasEvent(events, "Pulling") && !hasEvent(events, "Pulled"):
		if t.pulling.IsZero() {
			t.pulling = time.Now()
		}
		line := "Pulling " + image
		taken := time.Since(t.pulling)
		if roughly := taken.Truncate(10 * time.Second); roughly > 0 {
			line = fmt.Sprintf("%s, for %s now", line, roughly)
		}
		t.progress.Report(line)
		if taken < pullTimeoutFactor*t.startTimeout {
			t.progress.ResetTimeout()
		}
	case !t.pulling.IsZero() && !t.pulled:
		t.pulled = true
		t.progress.Report("Pulled " + image)
		t.progress.ResetTimeout()
	default:
		for _, event := range slices.Backward(events) {
			if event.Type == corev1.EventTypeWarning && !slices.Contains(harmlessWarnings, event.Reason) {
				t.progress.Report("The pod is waiting: " + event.Message)
				return
			}
		}
	}
}

func hasEvent(events []corev1.Event, reason string) bool {
	return slices.ContainsFunc(events, func(event corev1.Event) bool { return event.Reason == reason })
}

// events returns a pod's events, oldest first. They are optional, so it returns none if they can't be read.
func (c cluster) events(ctx context.Context, pod *corev1.Pod) []corev1.Event {
	var list corev1.EventList
	_ = send(ctx, c.rest.Get().Namespace(c.Namespace).Resource("events").Param("fieldSelector", "involvedObject.uid="+string(pod.UID)), nil, &list)
	return list.Items
}
