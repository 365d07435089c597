// Package predownload has a workload's new images pulled onto its nodes ahead
// of the update. It works in the background, so it can neither delay nor fail
// a rollout.
package predownload

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/record"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/revision"
)

// Labels that record, on a revision, what was decided for it.
const (
	CreatedLabel = "apps.kruise.io/pre-predownload-created"
	IgnoredLabel = "apps.kruise.io/image-predownload-ignored"
)

// numberAnnotation is the revision's number when it was decided on, or when a
// job was made for it. A revision that is used again gets a new number.
const numberAnnotation = "refit.dev/predownload-revision"

const jobTTLSeconds = 600

// Order is how the workload orders its pods for an update.
type Order = task.Order

// Rollout is one workload at one moment. Sync copies what it keeps.
type Rollout struct {
	// Object is the workload, and Owner the controller reference to it.
	Object   metav1.Object
	Owner    metav1.OwnerReference
	Selector *metav1.LabelSelector
	History  *revision.History
	Recorder record.EventRecorder

	// Complete says that the current revision is the update revision. The
	// workload's jobs then go, and the fields below are not read.
	Complete bool
	// UpdatedReady is held against Settings.MinUpdatedReady.
	UpdatedReady int32
	// Ignore says that pulling ahead would gain nothing for this revision.
	Ignore bool
	// Images maps container names to the images to pull. Left nil, they are the
	// images that differ between the current and the update revision.
	Images   map[string]string
	Settings Settings
	Order    Order
}

func (r *Rollout) images() map[string]string {
	current := r.History.Current
	if r.Images != nil || current == nil || current.Template == nil {
		return r.Images
	}
	before := map[string]string{}
	for _, container := range current.Template.Spec.Containers {
		before[container.Name] = container.Image
	}
	changed := map[string]string{}
	for _, container := range r.History.Update.Template.Spec.Containers {
		if before[container.Name] != container.Image {
			changed[container.Name] = container.Image
		}
	}
	return changed
}

// due reports whether the update revision is to be decided on now.
func (r *Rollout) due() bool {
	update := r.History.Update
	return update != nil && update.Template != nil && !decided(update.ControllerRevision) && r.UpdatedReady >= r.Settings.MinUpdatedReady
}

func decided(r *appsv1.ControllerRevision) bool {
	return r.Annotations[numberAnnotation] == strconv.FormatInt(r.Revision, 10)
}

func (r *Rollout) jobs() ([]*v1beta1.ImagePullJob, error) {
	if r.Ignore {
		return nil, nil
	}
	order, err := json.Marshal(r.Order)
	if err != nil {
		return nil, err
	}
	update, images := r.History.Update, r.images()
	var jobs []*v1beta1.ImagePullJob
	for _, container := range slices.Sorted(maps.Keys(images)) {
		job := &v1beta1.ImagePullJob{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:       r.Object.GetNamespace(),
				Name:            jobName(update.Name, container),
				Labels:          r.jobLabels(),
				Annotations:     map[string]string{numberAnnotation: strconv.FormatInt(update.Revision, 10), task.OrderAnnotation: string(order)},
				OwnerReferences: []metav1.OwnerReference{r.Owner},
			},
			Spec: pub.ImagePullJobSpec{Image: images[container], ImagePullJobTemplate: r.jobTemplate()},
		}
		jobs = append(jobs, job.DeepCopy())
	}
	return jobs, nil
}

func (r *Rollout) jobLabels() labels.Set {
	return labels.Merge(r.History.Update.Template.Labels, labels.Set{revision.HashLabel: r.History.Update.Hash()})
}

func (r *Rollout) jobTemplate() pub.ImagePullJobTemplate {
	update, settings := r.History.Update, r.Settings.orDefaults()
	updated := []string{update.Name, update.Hash()}
	if len(validation.IsValidLabelValue(update.Name)) > 0 {
		updated = updated[1:] // no pod can bear it
	}
	outdated := &metav1.LabelSelector{}
	if r.Selector != nil {
		r.Selector.DeepCopyInto(outdated)
	}
	outdated.MatchExpressions = append(outdated.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: appsv1.ControllerRevisionHashLabelKey, Operator: metav1.LabelSelectorOpNotIn, Values: updated,
	})
	template := pub.ImagePullJobTemplate{
		PodSelector:      outdated,
		Parallelism:      new(intstr.FromInt32(*settings.Parallelism)),
		PullPolicy:       &pub.PullPolicy{BackoffLimit: new(int32(1)), TimeoutSeconds: &settings.TimeoutSeconds},
		CompletionPolicy: pub.PullCompletionPolicy{Type: pub.CompleteAlways, TTLSecondsAfterFinished: new(int32(jobTTLSeconds))},
		SandboxConfig:    &pub.SandboxConfig{Labels: r.jobLabels(), Annotations: update.Template.Annotations},
	}
	for _, secret := range update.Template.Spec.ImagePullSecrets {
		template.PullSecrets = append(template.PullSecrets, secret.Name)
	}
	return template
}

func jobName(revisionName, container string) string {
	name := revisionName + "-" + container
	if len(name) <= validation.DNS1123SubdomainMaxLength {
		return name
	}
	sum := fnv.New32a()
	sum.Write([]byte(name))
	return fmt.Sprintf("%s-%08x", strings.TrimRight(name[:validation.DNS1123SubdomainMaxLength-9], ".-"), sum.Sum32())
}
