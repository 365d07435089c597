package cron

import (
	"encoding/json"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/podtemplate"
)

type outcome int

const (
	active outcome = iota
	succeeded
	failed
)

// child is what a cron needs to know of one of its jobs.
type child struct {
	corev1.ObjectReference
	outcome     outcome
	terminating bool
	// scheduled is zero if the job does not say.
	scheduled, started time.Time
}

// childKind is all that differs between the kinds of template.
type childKind struct {
	schema.GroupVersionKind
	new     func() client.Object
	newList func() client.ObjectList
	// template is the cron's template of this kind, or nil.
	template func(*v1beta1.CronJobTemplate) any
	progress func(client.Object) (outcome, *metav1.Time)
}

func newKind[J any, P interface {
	*J
	client.Object
}, T any](kind schema.GroupVersionKind, list client.ObjectList, template func(*v1beta1.CronJobTemplate) *T, progress func(P) (outcome, *metav1.Time)) *childKind {
	return &childKind{
		GroupVersionKind: kind,
		new:              func() client.Object { return P(new(J)) },
		newList:          func() client.ObjectList { return list.DeepCopyObject().(client.ObjectList) },
		progress:         func(object client.Object) (outcome, *metav1.Time) { return progress(object.(P)) },
		template: func(choice *v1beta1.CronJobTemplate) any {
			if chosen := template(choice); chosen != nil {
				return chosen
			}
			return nil
		},
	}
}

var (
	jobs = newKind(batchv1.SchemeGroupVersion.WithKind("Job"), &batchv1.JobList{},
		func(t *v1beta1.CronJobTemplate) *pub.BatchJobTemplate { return t.JobTemplate }, jobProgress)
	broadcastJobs = newKind(v1beta1.GroupVersion.WithKind("BroadcastJob"), &v1beta1.BroadcastJobList{},
		func(t *v1beta1.CronJobTemplate) *pub.BroadcastJobTemplate { return t.BroadcastJobTemplate }, broadcastProgress)
	pullJobs = newKind(v1beta1.GroupVersion.WithKind("ImageListPullJob"), &v1beta1.ImageListPullJobList{},
		func(t *v1beta1.CronJobTemplate) *pub.ImageListPullJobTemplate { return t.ImageListPullJobTemplate }, pullProgress)
)

func jobProgress(j *batchv1.Job) (outcome, *metav1.Time) {
	for _, condition := range j.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return succeeded, j.Status.StartTime
		case condition.Type == batchv1.JobFailed:
			return failed, j.Status.StartTime
		}
	}
	return active, j.Status.StartTime
}

func broadcastProgress(j *v1beta1.BroadcastJob) (outcome, *metav1.Time) {
	switch {
	case job.Find(j.Status.Conditions, pub.BroadcastJobComplete) != nil:
		return succeeded, j.Status.StartTime
	case job.Find(j.Status.Conditions, pub.BroadcastJobFailed) != nil:
		return failed, j.Status.StartTime
	default:
		return active, j.Status.StartTime
	}
}

func pullProgress(j *v1beta1.ImageListPullJob) (outcome, *metav1.Time) {
	switch {
	case j.Status.CompletionTime == nil:
		return active, j.Status.StartTime
	case j.Status.Succeeded == j.Status.Desired:
		return succeeded, j.Status.StartTime
	default:
		return failed, j.Status.StartTime
	}
}

// kindOf is nil for a cron without a template.
func kindOf(cron *v1beta1.AdvancedCronJob) *childKind {
	for _, k := range []*childKind{jobs, broadcastJobs, pullJobs} {
		if k.template(&cron.Spec.Template) != nil {
			return k
		}
	}
	return nil
}

func (k *childKind) reference(object client.Object) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: k.GroupVersion().String(), Kind: k.Kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}
}

func (k *childKind) observe(object client.Object) child {
	c := child{ObjectReference: k.reference(object), terminating: object.GetDeletionTimestamp() != nil, started: object.GetCreationTimestamp().Time}
	c.scheduled, _ = time.Parse(time.RFC3339, object.GetAnnotations()[pub.ScheduledAtAnnotation])
	var started *metav1.Time
	if c.outcome, started = k.progress(object); started != nil {
		c.started = started.Time
	}
	return c
}

// childName is fixed by the time, so that no time can start twice at once.
func childName(cron *v1beta1.AdvancedCronJob, due time.Time) string {
	return fmt.Sprintf("%s-%d", cron.Name, due.Unix())
}

// build leaves the spec as JSON, so that fields of a newer Kubernetes survive.
func (k *childKind) build(cron *v1beta1.AdvancedCronJob, due time.Time) (*unstructured.Unstructured, error) {
	var template struct {
		Metadata pub.CronJobMetadata `json:"metadata"`
		Spec     podtemplate.Tree    `json:"spec"`
	}
	encoded, err := json.Marshal(k.template(&cron.Spec.Template))
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(encoded, &template)
	}
	if err != nil {
		return nil, fmt.Errorf("reading spec.template: %w", err)
	}
	object := &unstructured.Unstructured{Object: podtemplate.Tree{"spec": template.Spec}}
	object.SetGroupVersionKind(k.GroupVersionKind)
	object.SetNamespace(cron.Namespace)
	object.SetName(childName(cron, due))
	object.SetLabels(template.Metadata.Labels)
	object.SetAnnotations(labels.Merge(template.Metadata.Annotations, labels.Set{pub.ScheduledAtAnnotation: due.UTC().Format(time.RFC3339)}))
	object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(cron, v1beta1.GroupVersion.WithKind(kind))})
	return object, nil
}
