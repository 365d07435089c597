package inplace

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
)

// The edits of one update, each a write of its own, in order: Withdraw, Begin,
// Resize; then as Observe calls for them EndGrace or NextBatch, each followed
// by Resize; at last Finish.

// Withdraw takes the pod out of service if the change restarts a container.
func (c *Change) Withdraw(pod *corev1.Pod, now time.Time) {
	if c.containers.owedBy(pod).restartAny(pod) {
		podedit.CloseGate(pod, pub.InPlaceUpdateReady, "StartInPlaceUpdate", "", now)
	}
}

// Begin records the update and, unless a grace period comes first, writes its
// first batch. What an unfinished update still owes is carried over, because
// the change starts from a template that the pod has not fully reached.
func (c *Change) Begin(pod *corev1.Pod, revisionName string, graceSeconds int32, now time.Time) {
	r := record{state: &state{Revision: revisionName, UpdateTimestamp: metav1.NewTime(now)}}
	changes := newContainerChanges()
	if earlier, _ := readRecord(pod); earlier.state != nil && Observe(pod).Stage != Idle {
		changes.merge(earlier.state.next())
		for _, keys := range changes.EnvKeys {
			keys.dropChangedBy(c.metadata)
		}
		r.replaced, r.state.LastContainerStatuses = earlier.replaced, earlier.state.LastContainerStatuses
		r.state.UpdateEnvFromMetadata, r.state.UpdateResources = earlier.state.UpdateEnvFromMetadata, earlier.state.UpdateResources
	}
	changes.merge(c.containers)
	changes = changes.owedBy(pod)
	r.state.UpdateImages = len(changes.Images)+len(r.state.LastContainerStatuses) > 0
	r.state.UpdateEnvFromMetadata = r.state.UpdateEnvFromMetadata || len(changes.EnvKeys) > 0
	r.state.UpdateResources = r.state.UpdateResources || len(changes.Resources) > 0

	if graceSeconds > 0 && !changes.empty() {
		r.grace = &grace{
			Revision: revisionName, Images: changes.Images, EnvKeys: changes.EnvKeys, Resources: changes.Resources,
			MetadataPatch: c.metadata.encode(), UpdateEnvFromMetadata: r.state.UpdateEnvFromMetadata, Seconds: graceSeconds,
		}
	} else {
		r.writeBatch(pod, changes, c.metadata, now)
	}
	r.writeTo(pod)
}

// EndGrace writes what waited for the grace period, unless the pod has since
// been labelled with another revision. It is given the workload's templates.
func EndGrace(templates []*podtemplate.Template) podedit.Edit {
	return func(pod *corev1.Pod, now time.Time) {
		r, _ := readRecord(pod)
		waited := r.grace
		if waited == nil {
			return
		}
		r.grace = nil
		if revision.HashOf(waited.Revision) == revision.HashOf(pod.Labels[appsv1.ControllerRevisionHashLabelKey]) {
			if r.state == nil {
				r.state = &state{Revision: waited.Revision, UpdateTimestamp: metav1.NewTime(now)}
			}
			metadata, _ := decodeMetadata(waited.MetadataPatch, pod, templates) // readRecord has tried it
			r.writeBatch(pod, waited.changes(), metadata, now)
		}
		r.writeTo(pod)
	}
}

// NextBatch writes the batch whose turn has come.
func NextBatch(pod *corev1.Pod, now time.Time) {
	if r, _ := readRecord(pod); r.state != nil {
		r.writeBatch(pod, r.state.next(), metadataChange{}, now)
		r.writeTo(pod)
	}
}

// Resize writes the resources of the latest batch. They were recorded first, so
// a manager that dies before this write loses nothing.
func Resize(pod *corev1.Pod, _ time.Time) {
	r, _ := readRecord(pod)
	if r.state == nil {
		return
	}
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		if resized, ok := r.state.NextResources[container.Name]; ok && slices.Contains(r.state.latestBatch(), container.Name) {
			container.Resources = withResources(container.Resources, resized)
		}
	}
}

// Finish returns the pod to service. The state annotation stays, as history.
func Finish(pod *corev1.Pod, now time.Time) {
	podedit.OpenGate(pod, pub.InPlaceUpdateReady, "", now)
	if r, _ := readRecord(pod); !r.state.next().empty() {
		r.state.NextImages, r.state.NextEnvKeys, r.state.NextResources, r.state.PreCheck = nil, nil, nil, preCheck{}
		r.writeTo(pod)
	}
	delete(pod.Annotations, pub.ReplacedContainersAnnotation)
}

// Restore is the change that leads a pod whose record was destroyed in the
// middle of an update to the template it is labelled with. Keys that the lost
// update would have removed stay.
func Restore(pod *corev1.Pod, template *podtemplate.Template, rules Rules) *Change {
	change := &Change{containers: newContainerChanges()}
	if template == nil {
		return change
	}
	// Labels and finalizers may be hooks that someone has removed on purpose.
	change.metadata = diffMetadata(&metav1.ObjectMeta{}, &metav1.ObjectMeta{Annotations: template.Annotations})
	for key, value := range diffMetadata(&metav1.ObjectMeta{}, &template.ObjectMeta).Labels {
		if _, present := pod.Labels[key]; present {
			change.metadata.Labels[key] = value
		}
	}
	for _, container := range template.Spec.Containers {
		change.containers.Images[container.Name] = container.Image
		if rules.Resize {
			change.containers.Resources[container.Name] = diffResources(corev1.ResourceRequirements{}, container.Resources)
		}
	}
	return change
}
