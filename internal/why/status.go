package why

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/is"
)

const leaseName = "kruise-manager"

// status is what the kinds' statuses have in common.
type status struct {
	ObservedGeneration *int64
	Conditions         []pub.WorkloadCondition
}

func statusOf(object client.Object) status {
	var shape struct{ Status status }
	text, _ := json.Marshal(object) // it was decoded from JSON
	_ = json.Unmarshal(text, &shape)
	return shape.Status
}

func (s status) condition(kind pub.WorkloadConditionType) pub.WorkloadCondition {
	if i := slices.IndexFunc(s.Conditions, func(c pub.WorkloadCondition) bool { return c.Type == kind }); i >= 0 {
		return s.Conditions[i]
	}
	return pub.WorkloadCondition{}
}

// conditions repeats those by which a controller says that all is not well.
func (q *inquiry) conditions(object client.Object) (findings []Finding) {
	for _, c := range statusOf(object).Conditions {
		bad := corev1.ConditionTrue
		switch {
		case c.Type == "Ready":
			bad = corev1.ConditionFalse
		case c.Type != pub.WorkloadWaiting && !strings.Contains(string(c.Type), "Fail"):
			continue
		}
		if c.Status == bad && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Message == c.Message }) {
			findings = append(findings, q.fromCondition(object, c))
		}
	}
	return findings
}

func (q *inquiry) fromCondition(object client.Object, c pub.WorkloadCondition) Finding {
	reason := c.Reason
	if reason == "" || strings.Contains(reason, " ") {
		reason = string(c.Type)
	}
	return q.finding(object, reason, "%s", c.Message).since(c.LastUpdateTime, c.LastTransitionTime)
}

// unobserved tells of a spec that the status does not describe yet.
func (q *inquiry) unobserved(ctx context.Context, object client.Object) []Finding {
	observed := statusOf(object).ObservedGeneration
	if observed == nil || *observed >= object.GetGeneration() {
		return nil
	}
	message := fmt.Sprintf("the status describes generation %d, and the spec is at %d", *observed, object.GetGeneration())
	if *observed < 1 {
		message = "no manager has written its status yet"
	}
	return []Finding{q.finding(object, "NotObserved", "%s", message).because(q.manager(ctx)...)}
}

// manager finds nothing while a manager holds the Lease.
func (q *inquiry) manager(ctx context.Context) []Finding {
	settings, _ := q.Settings(ctx)
	var lease coordinationv1.Lease
	if !q.read(ctx, &lease, settings.Namespace, leaseName) {
		return nil
	}
	renewed := metav1.Time(ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}))
	term := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	if ptr.Deref(lease.Spec.HolderIdentity, "") != "" && q.now.Before(renewed.Add(term)) {
		return nil
	}
	return []Finding{q.finding(&lease, "ManagerDown", "no manager is leading, so nothing moves; running pods are not affected").since(renewed).
		advise("see what keeps the manager from running", "refit status")}
}

// agent finds nothing while a ready agent is on the node.
func (q *inquiry) agent(ctx context.Context, nodeName string) []Finding {
	if down := q.node(ctx, nodeName); len(down) > 0 {
		return down
	}
	settings, _ := q.Settings(ctx)
	var agents corev1.PodList
	if !q.list(ctx, &agents, client.InNamespace(settings.Namespace), client.MatchingFields{"spec.nodeName": nodeName}, client.MatchingLabels{"app.kubernetes.io/name": "refit"}) {
		return nil
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	for i := range agents.Items {
		if pod := &agents.Items[i]; strings.HasPrefix(pod.Labels["app.kubernetes.io/component"], "agent") {
			if is.Ready(pod) {
				return nil
			}
			return []Finding{q.finding(node, "AgentNotReady", "the node's agent is not ready").because(q.pursue(ctx, pod)...)}
		}
	}
	return []Finding{q.finding(node, "AgentMissing", "no refit-agent runs on the node").
		advise("check that the agent's DaemonSet is installed, and tolerates the node's taints", "refit status")}
}

func (q *inquiry) node(ctx context.Context, name string) []Finding {
	var node corev1.Node
	if name == "" || !q.read(ctx, &node, "", name) {
		return nil
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
			return []Finding{q.finding(&node, "NodeNotReady", "%s", c.Message).since(c.LastTransitionTime).
				advise("bring the node back, or delete it if it is gone for good", q.command("kubectl describe", &node))}
		}
	}
	return nil
}

// deletion says what keeps a deleted object from going.
func (q *inquiry) deletion(ctx context.Context, object client.Object) Finding {
	grace := time.Duration(ptr.Deref(object.GetDeletionGracePeriodSeconds(), 0)) * time.Second
	began := metav1.NewTime(object.GetDeletionTimestamp().Add(-grace))
	pod, isPod := object.(*corev1.Pod)
	finalizers := object.GetFinalizers()
	if isPod && (grace > 0 || len(finalizers) == 0) {
		return q.finding(pod, "Terminating", "the kubelet has yet to stop the containers; their grace period is %s", grace).
			since(began).on(pod.Spec.NodeName).because(q.node(ctx, pod.Spec.NodeName)...)
	}
	held := q.finding(object, "HeldByFinalizer", "it is deleted, and waits for %s", strings.Join(finalizers, ", ")).since(began)
	if isPod {
		return held.advise("let the finalizer's controller finish, or, if there is none, remove it", q.dropFinalizers(pod, finalizers))
	}
	return held.because(q.manager(ctx)...)
}

// lastEvent is the newest with one of the reasons, or nil.
func (q *inquiry) lastEvent(ctx context.Context, object client.Object, reasons ...string) (last *corev1.Event) {
	var events corev1.EventList
	q.list(ctx, &events, client.InNamespace(object.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(object.GetUID())})
	for i := range events.Items {
		if event := &events.Items[i]; slices.Contains(reasons, event.Reason) && (last == nil || !event.LastTimestamp.Before(&last.LastTimestamp)) {
			last = event
		}
	}
	return last
}
