package why

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	eraser "refit.dev/refit/api/eraser/v1"
	refit "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/task"
)

func (q *inquiry) pullJob(ctx context.Context, job *v1beta1.ImagePullJob) []Finding {
	s := job.Status
	if s.StartTime == nil {
		return []Finding{q.finding(job, "NotStarted", "the manager has not taken the job up; it needs the gate ImagePullJobGate").
			since(job.CreationTimestamp).because(q.manager(ctx)...)}
	}
	if s.Succeeded == s.Desired {
		return nil
	}
	found := q.finding(job, "PullsOutstanding", "%d of %d nodes have %s; %d failed", s.Succeeded, s.Desired, job.Spec.Image, s.Failed).since(*s.StartTime)
	nodes := slices.Clone(s.FailedNodes)
	var all v1beta1.NodeImageList
	q.list(ctx, &all)
	for i := range all.Items {
		node := &all.Items[i]
		for id, tag := range task.All(&node.Spec) {
			if phase, _ := id.Outcome(tag, &node.Status, job.UID); task.OwnedBy(tag, job.UID) && phase != pub.PullSucceeded {
				if nodes = append(nodes, node.Name); len(found.Causes) < maxFollowed {
					found = found.because(q.pulls(ctx, node, job.UID)...)
				}
			}
		}
	}
	if len(found.Causes) == 0 {
		if event := q.lastEvent(ctx, job, "PullImageFailed", "PullImageWaiting", "PullJobStalled"); event != nil {
			found = found.because(q.finding(job, event.Reason, "%s", event.Message).since(event.FirstTimestamp))
		}
	}
	return []Finding{found.on(nodes...)}
}

// pulls tells of a node's tasks that have not succeeded: those of one job, or all.
func (q *inquiry) pulls(ctx context.Context, node *v1beta1.NodeImage, job types.UID) (findings []Finding) {
	for id, tag := range task.All(&node.Spec) {
		answer := id.Answer(&node.Status, tag.Version)
		if job != "" && !task.OwnedBy(tag, job) || answer != nil && answer.Phase == pub.PullSucceeded {
			continue
		}
		var found Finding
		switch {
		case answer == nil:
			found = q.finding(node, "AwaitingAgent", "the node's agent has not taken up %s", id).because(q.agent(ctx, node.Name)...)
		case answer.Message != "":
			found = q.finding(node, "Pull"+string(answer.Phase), "%s: %s", id, answer.Message).
				advise("check the image's name, the job's pullSecrets, and that the node reaches the registry", "")
		default:
			found = q.finding(node, "Pull"+string(answer.Phase), "%s is at %d%%", id, answer.Progress).because(q.agent(ctx, node.Name)...)
		}
		findings = append(findings, found.since(ptr.Deref(tag.CreatedAt, metav1.Time{})))
	}
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(a.Message, b.Message) })
	return findings
}

func (q *inquiry) pullList(ctx context.Context, list *v1beta1.ImageListPullJob) (findings []Finding) {
	if list.Status.StartTime == nil {
		return []Finding{q.finding(list, "NotStarted", "the manager has not taken the job up").since(list.CreationTimestamp).because(q.manager(ctx)...)}
	}
	var jobs v1beta1.ImagePullJobList
	q.list(ctx, &jobs, client.InNamespace(list.Namespace))
	for i := range jobs.Items {
		if job := &jobs.Items[i]; metav1.IsControlledBy(job, list) && len(findings) < maxFollowed {
			findings = append(findings, q.pursue(ctx, job)...)
		}
	}
	return findings
}

// cleanupList explains the list's newest job.
func (q *inquiry) cleanupList(ctx context.Context, list *eraser.ImageList) []Finding {
	var jobs eraser.ImageJobList
	q.list(ctx, &jobs)
	own := slices.DeleteFunc(jobs.Items, func(job eraser.ImageJob) bool { return !metav1.IsControlledBy(&job, list) })
	if len(own) > 0 {
		return q.pursue(ctx, new(slices.MaxFunc(own, func(a, b eraser.ImageJob) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })))
	}
	if list.Status.Timestamp == nil {
		return []Finding{q.finding(list, "NotStarted", "no job has been made for the list; it must be named imagelist, and wait for any other job").
			since(list.CreationTimestamp).because(q.manager(ctx)...)}
	}
	return nil
}

func (q *inquiry) cleanupJob(ctx context.Context, job *eraser.ImageJob) []Finding {
	s := job.Status
	if s.Phase == eraser.JobCompleted && s.Failed == 0 {
		return nil
	}
	found := q.finding(job, cmp.Or(string(s.Phase), "NotStarted"), "%d of %d nodes are done; %d failed. %s", s.Succeeded+s.Skipped, s.Desired, s.Failed, s.Message).
		since(job.CreationTimestamp)
	var records refit.NodeCleanupList
	q.list(ctx, &records, client.MatchingLabels{refit.JobLabel: job.Name})
	var nodes []string
	for i := range records.Items {
		if record := &records.Items[i]; record.Status.Phase == refit.CleanupFailed || !record.Status.Phase.Finished() {
			if nodes = append(nodes, record.Spec.NodeName); len(nodes) <= maxFollowed {
				found = found.because(q.cleanup(ctx, record)...)
			}
		}
	}
	return []Finding{found.on(nodes...)}
}

func (q *inquiry) cleanup(ctx context.Context, record *refit.NodeCleanup) []Finding {
	s := record.Status
	phase := cmp.Or(s.Phase, refit.CleanupPending)
	found := q.finding(record, string(phase), "%s", cmp.Or(s.Message, "the node has not finished")).since(record.CreationTimestamp).on(record.Spec.NodeName)
	switch phase {
	case refit.CleanupSucceeded, refit.CleanupSkipped:
		return nil
	case refit.CleanupPreparing:
		return []Finding{found.because(q.manager(ctx)...)}
	case refit.CleanupScanning:
		settings, _ := q.Settings(ctx)
		return []Finding{found.because(q.followPod(ctx, settings.Namespace, ptr.Deref(s.Scan, refit.ScanStatus{}).Pod)...)}
	default:
		return []Finding{found.because(q.agent(ctx, record.Spec.NodeName)...)}
	}
}

func (q *inquiry) imagePolicy(ctx context.Context, p *refit.ImagePolicy) []Finding {
	findings := q.conditions(p)
	selector, err := metav1.LabelSelectorAsSelector(p.Spec.NodeSelector)
	if p.Spec.NodeSelector == nil {
		selector = labels.Everything()
	}
	if len(findings) == 0 || err != nil {
		return append(q.unobserved(ctx, p), findings...)
	}
	nodes, kept := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}, &refit.NodeImagePolicyList{}
	q.list(ctx, nodes, client.MatchingLabelsSelector{Selector: selector})
	q.list(ctx, kept)
	for i := range kept.Items {
		selected := slices.ContainsFunc(nodes.Items, func(node metav1.PartialObjectMetadata) bool { return node.Name == kept.Items[i].Name })
		if selected && len(findings[0].Causes) < maxFollowed {
			findings[0] = findings[0].because(q.keptImages(ctx, &kept.Items[i])...)
		}
	}
	return findings
}

func (q *inquiry) keptImages(ctx context.Context, node *refit.NodeImagePolicy) []Finding {
	switch s := node.Status; {
	case s.ObservedGeneration < node.Generation:
		return []Finding{q.finding(node, "WaitingForAgent", "the node's agent has not reported").because(q.agent(ctx, node.Name)...)}
	case s.Message != "":
		return []Finding{q.finding(node, "AgentFailed", "%s", s.Message)}
	case len(s.Missing) > 0:
		return []Finding{q.finding(node, "ImagesMissing", "the node lacks %s", strings.Join(s.Missing, ", ")).because(q.follow(ctx, &v1beta1.NodeImage{}, "", node.Name)...)}
	}
	return nil
}
