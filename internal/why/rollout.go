package why

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/budget"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload"
)

// rollout asks the set's own planner. Only the manager knows which of the
// planned writes the server refuses, and that is taken from the status.
func (q *inquiry) rollout(ctx context.Context, set client.Object) ([]Finding, error) {
	return q.rolloutOf(ctx, set, func(rollout.Step) bool { return true })
}

func (q *inquiry) rolloutOf(ctx context.Context, set client.Object, concerns func(rollout.Step) bool) ([]Finding, error) {
	waiting := statusOf(set).condition(pub.WorkloadWaiting)
	rehearsal, err := q.Rehearse(ctx, set)
	if invalid, ok := errors.AsType[*workload.SpecError](err); ok {
		return []Finding{q.finding(set, string(rollout.InvalidSpec), "%s", invalid).since(waiting.LastUpdateTime).advise("correct that field", q.command("kubectl edit", set))}, nil
	} else if err != nil {
		return nil, err
	}
	plan, err := rehearsal.Plan(ctx, rehearsal.Pods(), q.now)
	if err != nil {
		return nil, err
	}
	others := func(step rollout.Step) bool { return !concerns(step) }
	var findings []Finding
	if due := slices.DeleteFunc(slices.Concat(slices.Concat(plan.Stages...), plan.Upkeep), others); len(due) > 0 {
		findings = append(findings, q.dueSteps(ctx, set, waiting, due))
	} else if waiting.Reason == string(rollout.WriteRefused) && concerns(rollout.Step{}) {
		findings = append(findings, q.refusal(ctx, set, waiting))
	}
	for _, queue := range rollout.Queues(slices.DeleteFunc(rollout.OneByOne(plan.Waits), others)) {
		found := q.finding(set, string(queue.Reason), "%s", queue.Describe(queue.Steps[0])).among(queue.Steps)
		if found = found.since(waiting.LastTransitionTime); waiting.Reason == found.Reason {
			found = found.since(waiting.LastUpdateTime)
		}
		findings = append(findings, q.remedy(ctx, found, set, rehearsal.Hooks(), queue))
	}
	if len(findings) == 0 && concerns(rollout.Step{}) {
		return q.unobserved(ctx, set), nil
	}
	return findings, nil
}

// dueSteps says why steps that nothing holds back have not been taken.
func (q *inquiry) dueSteps(ctx context.Context, set client.Object, waiting pub.WorkloadCondition, due []rollout.Step) Finding {
	if down := q.manager(ctx); len(down) > 0 {
		return q.finding(set, "AwaitingManager", "the next step is %s, and no manager takes it", due[0].Action).among(due).because(down...)
	}
	// The condition has the most urgent reason, and tells of two more.
	for part := range strings.SplitSeq(waiting.Message, " | ") {
		held := waiting
		if held.Message = part; strings.Contains(part, rollout.BudgetRefusal) {
			held.Reason = string(rollout.HeldByBudget)
			found := q.fromCondition(set, held).among(due)
			for _, step := range due {
				if step.Pod != nil {
					found = found.because(q.follow(ctx, &policy.PodUnavailableBudget{}, step.Pod.Namespace, budget.LinkOf(step.Pod))...)
					break
				}
			}
			return found
		}
		if waiting.Reason == string(rollout.WriteRefused) {
			return q.refusal(ctx, set, held).among(due)
		}
	}
	return q.finding(set, "InProgress", "the manager is at work; its next step is %s", due[0].Action).among(due)
}

var quotaName = regexp.MustCompile(`(?:exceeded|failed) quota: ([a-z0-9.-]+)`)

// refusal follows a write that the server did not take.
func (q *inquiry) refusal(ctx context.Context, object client.Object, c pub.WorkloadCondition) Finding {
	found := q.fromCondition(object, c)
	var quota corev1.ResourceQuota
	if named := quotaName.FindStringSubmatch(c.Message); named == nil || !q.read(ctx, &quota, object.GetNamespace(), named[1]) {
		return found.advise("mend what the API server names; the write is tried again by itself", "")
	}
	var use []string
	for name, hard := range quota.Status.Hard {
		used := quota.Status.Used[name]
		use = append(use, string(name)+" "+used.String()+" of "+hard.String())
	}
	slices.Sort(use)
	return found.because(q.finding(&quota, "QuotaExceeded", "in use: %s", strings.Join(use, ", ")).
		advise("raise the quota, or ask for less", q.command("kubectl edit", &quota)))
}

// among names the pods of some steps, and their nodes.
func (f Finding) among(steps []rollout.Step) Finding {
	var nodes []string
	for _, step := range steps {
		if step.Pod == nil {
			continue
		}
		name := step.Pod.Name
		if f.Namespace == "" {
			name = step.Pod.Namespace + "/" + name
		}
		f.Pods, nodes = append(f.Pods, name), append(nodes, step.Pod.Spec.NodeName)
	}
	slices.Sort(f.Pods)
	f.Pods = slices.Compact(f.Pods)
	return f.on(nodes...)
}

// keepersOf says what a pod's workload, SidecarSets and budget hold it to.
func (q *inquiry) keepersOf(ctx context.Context, pod *corev1.Pod) (findings []Finding) {
	ask := func(set client.Object, namespace, name string) {
		if q.read(ctx, set, namespace, name) {
			found, err := q.rolloutOf(ctx, set, func(step rollout.Step) bool { return step.Pod != nil && step.Pod.UID == pod.UID })
			q.succeeded(err)
			findings = append(findings, found...)
		}
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && strings.HasPrefix(owner.APIVersion, pub.Group+"/") {
		if set := blankWorkload(owner.Kind); set != nil {
			ask(set, pod.Namespace, owner.Name)
		}
	}
	for _, name := range record.Injected(pod) {
		ask(&v1beta1.SidecarSet{}, "", name)
	}
	if is.Ready(pod) {
		findings = append(findings, q.follow(ctx, &policy.PodUnavailableBudget{}, pod.Namespace, budget.LinkOf(pod))...)
	}
	return findings
}

func blankWorkload(kind string) client.Object {
	return map[string]client.Object{"CloneSet": &v1beta1.CloneSet{}, "StatefulSet": &v1beta1.StatefulSet{}, "DaemonSet": &v1beta1.DaemonSet{}}[kind]
}

func stateSince(pod *corev1.Pod) metav1.Time {
	stamp, _ := time.Parse(time.RFC3339, pod.Annotations[pub.LifecycleTimestampAnnotation]) // a garbled one is no time
	return metav1.NewTime(stamp)
}
