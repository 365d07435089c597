package why

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/is"
)

// united goes on to the subsets' workloads.
func (q *inquiry) united(ctx context.Context, set *v1beta1.UnitedDeployment) ([]Finding, error) {
	subsets, err := q.Subsets(ctx, set)
	if err != nil {
		return nil, err
	}
	findings := q.unobserved(ctx, set)
	for _, subset := range subsets {
		var causes []Finding
		switch subset := subset.(type) {
		case *appsv1.Deployment:
			causes = q.native(ctx, subset, subset.Spec.Selector, subset.Spec.Paused)
		case *appsv1.StatefulSet:
			causes = q.native(ctx, subset, subset.Spec.Selector, false)
		default:
			causes = q.pursue(ctx, subset)
		}
		// The subset's own fields would be written over.
		for i := range causes {
			if verb, isEdit := editOf(q, subset, causes[i].Command); isEdit {
				causes[i].Command = q.command(verb, set)
			}
		}
		if len(causes) > 0 {
			findings = append(findings, q.finding(set, "SubsetWaiting", "subset %s waits", subset.GetLabels()[pub.UnitedSubsetLabel]).because(causes...))
		}
	}
	// The set's condition repeats, in short, what a subset waits for.
	own := slices.DeleteFunc(q.refusals(ctx, set), func(own Finding) bool {
		subset, _, _ := strings.Cut(own.Message, ": ")
		return own.Causes == nil && slices.ContainsFunc(findings, func(f Finding) bool { return f.Message == subset+" waits" })
	})
	return append(own, findings...), nil
}

func editOf(q *inquiry, subset client.Object, command string) (verb string, found bool) {
	for _, verb := range []string{"kubectl edit", "refit rollout resume", "refit rollout promote", "refit rollout undo"} {
		if command == q.command(verb, subset) {
			return verb, true
		}
	}
	return "", false
}

// native explains a subset that Kubernetes' own controller runs.
func (q *inquiry) native(ctx context.Context, subset client.Object, selector *metav1.LabelSelector, paused bool) []Finding {
	findings := q.refusals(ctx, subset)
	if paused {
		findings = append(findings, q.finding(subset, "Paused", "the rollout is paused").advise("resume it", q.command("refit rollout resume", subset)))
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if !q.succeeded(err) {
		return findings
	}
	return append(findings, q.troubledPods(ctx, subset.GetNamespace(), client.MatchingLabelsSelector{Selector: parsed})...)
}

// refusals is conditions, with a quota that one names followed up.
func (q *inquiry) refusals(ctx context.Context, object client.Object) []Finding {
	findings := q.conditions(object)
	for i, found := range findings {
		if quotaName.MatchString(found.Message) {
			findings[i].Causes = q.refusal(ctx, object, pub.WorkloadCondition{Message: found.Message}).Causes
		}
	}
	return findings
}

func (q *inquiry) troubledPods(ctx context.Context, namespace string, which client.ListOption) []Finding {
	var list corev1.PodList
	q.list(ctx, &list, client.InNamespace(namespace), which)
	var troubled []*corev1.Pod
	for i := range list.Items {
		if pod := &list.Items[i]; pod.Status.Phase != corev1.PodSucceeded && (!is.Ready(pod) || pod.DeletionTimestamp != nil) {
			troubled = append(troubled, pod)
		}
	}
	return q.pods(ctx, troubled)
}

func (q *inquiry) followPod(ctx context.Context, namespace, name string) []Finding {
	return q.follow(ctx, &corev1.Pod{}, namespace, name)
}

// job gives a job's own reason, and under it what its pods or its running jobs wait for.
func (q *inquiry) job(ctx context.Context, job client.Object) []Finding {
	var causes []Finding
	switch job := job.(type) {
	case *v1beta1.BroadcastJob:
		causes = q.troubledPods(ctx, job.Namespace, client.MatchingLabels{pub.BroadcastJobUIDLabel: string(job.UID)})
	case *v1beta1.AdvancedCronJob:
		for _, run := range few(job.Status.Active) {
			switch run.Kind {
			case "BroadcastJob":
				causes = append(causes, q.follow(ctx, &v1beta1.BroadcastJob{}, job.Namespace, run.Name)...)
			case "ImageListPullJob":
				causes = append(causes, q.follow(ctx, &v1beta1.ImageListPullJob{}, job.Namespace, run.Name)...)
			default:
				causes = append(causes, q.troubledPods(ctx, job.Namespace, client.MatchingLabels{"batch.kubernetes.io/controller-uid": string(run.UID)})...)
			}
		}
	}
	findings := q.refusals(ctx, job)
	if len(findings) == 0 {
		return slices.Concat(causes, q.manager(ctx))
	}
	findings[0] = findings[0].because(causes...)
	return findings
}
