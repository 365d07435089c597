package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
)

const frameInterval = 100 * time.Millisecond

// goal is a CloneSet at rest, with all its pods available.
type goal struct {
	// generation must have been seen by the controller.
	generation int64
	// updated is the least number of pods on the new image.
	updated int
}

// reachedBy asks both the status and the pods, which arrive on separate watches.
func (g goal) reachedBy(now snapshot, newImage string) bool {
	status, wanted := now.set.Status, now.wanted()
	ready, updated := 0, 0
	for _, pod := range now.pods {
		if pod.state == stateReady {
			ready++
			if pod.image == newImage {
				updated++
			}
		}
	}
	return status.ObservedGeneration >= max(g.generation, now.set.Generation) &&
		int(status.Replicas) == wanted && int(status.AvailableReplicas) == wanted && int(status.UpdatedAvailableReplicas) >= g.updated &&
		len(now.pods) == wanted && ready == wanted && updated >= g.updated
}

// follow shows a CloneSet until it reaches target or stands still for too long.
func (s *stage) follow(ctx context.Context, r release, view *view, target goal) error {
	// Only counts never seen before are progress, so going in circles ends too.
	seen := map[[5]int32]bool{}
	progressed := time.Now()
	for {
		now, err := observe(ctx, s.watched, r)
		switch {
		case err == nil:
			if now.set.Status.ObservedGeneration >= target.generation {
				view.show(now)
			}
			if target.reachedBy(now, r.newImage) {
				view.conclude(now)
				return nil
			}
			status := now.set.Status
			if counts := [...]int32{status.Replicas, status.ReadyReplicas, status.AvailableReplicas, status.UpdatedReplicas, status.UpdatedAvailableReplicas}; !seen[counts] {
				seen[counts], progressed = true, time.Now()
			}
			if patience := s.patience + ownWaits(now.set); time.Since(progressed) > patience {
				return fmt.Errorf("no progress for %s\n%s", patience, strings.Join(obstacles(now), "\n"))
			}
		// The watch may not have delivered a new set yet.
		case client.IgnoreNotFound(err) != nil || time.Since(progressed) > s.patience:
			return err
		}
		if err := sleep(ctx, frameInterval); err != nil {
			return err
		}
	}
}

// obstacles quotes what the set and the scheduler say about a standstill.
func obstacles(now snapshot) []string {
	var lines []string
	for _, condition := range now.set.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && condition.Type != pub.CloneSetProgressing {
			lines = append(lines, describe(condition))
		}
	}
	if i := slices.IndexFunc(now.pods, func(pod podFacts) bool { return pod.unschedulable != "" }); i >= 0 {
		if verdict := now.pods[i].unschedulable; !strings.Contains(strings.Join(lines, "\n"), verdict) {
			lines = append(lines, fmt.Sprintf("The scheduler says of pod %s: %s", now.pods[i].name, verdict))
		}
	}
	if len(lines) == 0 {
		return []string{"The CloneSet gives no reason: " + now.counts()}
	}
	return lines
}

func describe(condition pub.WorkloadCondition) string {
	if condition.Reason == "" {
		return fmt.Sprintf("%s: %s", condition.Type, condition.Message)
	}
	return fmt.Sprintf("%s (%s): %s", condition.Type, condition.Reason, condition.Message)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
