package kubernetes

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/andon/andon/internal/worker/runtime/box"
)

const (
	// quietFor is how long a step may take before it is worth a line.
	quietFor = 2 * time.Second
	// pullLimits is how many start limits a pull gets on top, since the kubelet says nothing until it is done.
	pullLimits = 4
)

// teller says what a pod is waiting for.
type teller struct {
	cluster  cluster
	patience *box.Patience
	limit    time.Duration

	looked    time.Duration // into the wait, when it last read the events
	scheduled bool
	pulling   time.Time // since when
	pulled    bool
}

func (t *teller) tell(ctx context.Context, pod *corev1.Pod, waited time.Duration) {
	if scheduling := conditionOf(pod, corev1.PodScheduled); scheduling.Status == corev1.ConditionFalse {
		// It is not hopeless: the cluster may grow, or another pod may end.
		t.patience.Tell("The pod can't be scheduled: " + scheduling.Message)
		return
	}
	if pod.Spec.NodeName != "" && !t.scheduled {
		t.scheduled = true
		t.patience.Renew()
	}
	if waited-t.looked < quietFor {
		return
	}
	t.looked = waited
	t.tellOf(t.cluster.events(ctx, pod), statusOf(pod).Image)
}

func (t *teller) tellOf(events []corev1.Event, image string) {
	has := func(reason string) bool {
		return slices.ContainsFunc(events, func(event corev1.Event) bool { return event.Reason == reason })
	}
	switch {
	case has("Pulling") && !has("Pulled"):
		if t.pulling.IsZero() {
			t.pulling = time.Now()
		}
		line, taken := "Pulling "+image, time.Since(t.pulling)
		if roughly := taken.Truncate(10 * time.Second); roughly > 0 {
			line = fmt.Sprintf("%s, for %s now", line, roughly)
		}
		t.patience.Tell(line)
		if taken < pullLimits*t.limit {
			t.patience.Renew()
		}
	case !t.pulling.IsZero() && !t.pulled:
		t.pulled = true
		t.patience.Tell("Pulled " + image)
		t.patience.Renew()
	default:
		for _, event := range slices.Backward(events) {
			if event.Type == corev1.EventTypeWarning && event.Reason != "FailedScheduling" {
				t.patience.Tell("The pod is waiting: " + event.Message)
				return
			}
		}
	}
}

// events gives those of a pod, oldest first. They only explain, so we do without any that we may not read.
func (c cluster) events(ctx context.Context, pod *corev1.Pod) []corev1.Event {
	var list corev1.EventList
	_ = send(ctx, c.rest.Get().Namespace(c.Namespace).Resource("events").Param("fieldSelector", "involvedObject.uid="+string(pod.UID)), nil, &list)
	return list.Items
}
