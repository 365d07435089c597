package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// prepare makes the plan, or says why there can be none. It stores nothing.
func (m *migration) prepare(ctx context.Context, successor *object) (notes []string, err error) {
	switch owners := m.source.GetOwnerReferences(); {
	case successor != nil:
		return nil, fmt.Errorf("%s exists already; delete the one of the two that you do not want", m.Name(successor))
	case m.source.GetDeletionTimestamp() != nil:
		return nil, errors.New("it is being deleted")
	case len(owners) > 0:
		return nil, fmt.Errorf("it belongs to %s %s, which would make it again; change that, or remove metadata.ownerReferences", owners[0].Kind, owners[0].Name)
	}
	if err := until(ctx, func(ctx context.Context) error {
		if err := m.Get(ctx, client.ObjectKeyFromObject(m.source), m.source); err != nil {
			return err
		}
		return m.observed(m.source)
	}); err != nil {
		return nil, err
	}
	if m.Manifest, notes, err = m.manifestFor(m.source); err != nil {
		return nil, err
	}
	if m.selector, err = selectorOf(m.source); err != nil {
		return nil, err
	}
	switch m.from {
	case deployment:
		m.ReplicaSets, err = m.dependents(ctx, replicaSet)
	case cloneSet:
		m.Hash = revision.HashOf(text(m.source, "status", "updateRevision"))
		m.Revisions, err = m.dependents(ctx, appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))
	}
	if err != nil {
		return nil, err
	}
	pods, err := m.ownPods(ctx)
	if err != nil {
		return nil, err
	}
	for _, check := range []func(context.Context, []*corev1.Pod) error{m.checkAtRest, m.checkLabels, m.checkStorage, m.rehearse} {
		if err := check(ctx, pods); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

func (m *migration) dependents(ctx context.Context, kind schema.GroupVersionKind) (map[string]types.UID, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind)
	err := m.List(ctx, &list, client.InNamespace(m.Namespace), client.MatchingLabelsSelector{Selector: m.selector})
	found := map[string]types.UID{}
	for _, item := range list.Items {
		if metav1.IsControlledBy(&item, m.source) {
			found[item.Name] = item.UID
		}
	}
	return found, err
}

// ownPods lists the old set's active pods. Afterwards they are known by having no owner, so no other pod may be like that.
func (m *migration) ownPods(ctx context.Context) ([]*corev1.Pod, error) {
	pods, err := m.pods(ctx)
	var own []*corev1.Pod
	for _, pod := range pods {
		switch owner := metav1.GetControllerOfNoCopy(pod); {
		case !active(pod):
		case owner == nil:
			return nil, fmt.Errorf("pod %s matches spec.selector and has no owner, so it would be adopted too; delete it or change its labels", pod.Name)
		case m.retires(owner.UID):
			own = append(own, pod)
		}
	}
	return own, err
}

func (m *migration) checkAtRest(_ context.Context, pods []*corev1.Pod) error {
	wanted, key := number(m.source, "spec", "replicas"), appsv1.ControllerRevisionHashLabelKey
	switch m.from {
	case daemonSet, advancedDaemonSet:
		wanted = number(m.source, "status", "desiredNumberScheduled") + number(m.source, "status", "numberMisscheduled")
	case deployment:
		key = appsv1.DefaultDeploymentUniqueLabelKey
	}
	counted, updated := counts(m.source)
	mixed := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return revision.HashOf(pod.Labels[key]) != revision.HashOf(pods[0].Labels[key])
	})
	if counted != wanted || updated != wanted || int64(len(pods)) != wanted || mixed {
		return fmt.Errorf("it is in mid-rollout, with %d pods wanted, %d there and %d up to date; finish or undo the rollout first", wanted, len(pods), updated)
	}
	// A built-in controller would finish nothing that Refit has begun, and Refit would act on a stale mark.
	for _, pod := range pods {
		if _, marked := pod.Labels[pub.SpecifiedDeleteLabel]; marked {
			return fmt.Errorf("pod %s has the label %s; remove it, or delete the pod", pod.Name, pub.SpecifiedDeleteLabel)
		}
		closed := func(gate corev1.PodConditionType) bool {
			return podedit.HasGate(pod, gate) && podedit.Condition(pod, gate).Status != corev1.ConditionTrue
		}
		if facts := rollout.Observe(pod); facts.State != pub.StateNormal || facts.Update.Stage != inplace.Idle || closed(pub.InPlaceUpdateReady) || closed(pub.KruisePodReady) {
			return fmt.Errorf("pod %s is still starting, being updated or held; see refit why pod/%[1]s, and wait for it", pod.Name)
		}
	}
	return nil
}

// checkLabels refuses whatever relies on a label that the pods will lose.
func (m *migration) checkLabels(ctx context.Context, pods []*corev1.Pod) error {
	templateLabels, _, _ := unstructured.NestedStringMap(templateOf(m.source), "metadata", "labels")
	var services corev1.ServiceList
	if err := m.List(ctx, &services, client.InNamespace(m.Namespace)); err != nil {
		return err
	}
	for _, key := range m.rewrittenLabels() {
		if _, ok := templateLabels[key]; ok {
			return fmt.Errorf("spec.template.metadata.labels has %s, which is the controller's to set; remove it", key)
		}
		for _, service := range services.Items {
			selector := labels.SelectorFromSet(service.Spec.Selector)
			if _, ok := service.Spec.Selector[key]; ok && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) }) {
				return fmt.Errorf("service %s selects its pods by %s, which will change; remove that from the Service's spec.selector", service.Name, key)
			}
		}
	}
	return nil
}

// checkStorage refuses StatefulSets that the two controllers would read differently.
func (m *migration) checkStorage(ctx context.Context, pods []*corev1.Pod) error {
	if m.to.Kind != statefulSet.Kind {
		return nil
	}
	settings, unread := m.Settings(ctx)
	needs := func(field string, gate features.Gate) error {
		if unread != nil {
			return fmt.Errorf("spec.%s needs the manager's gate %s, which could not be read: %w", field, gate, unread)
		}
		return fmt.Errorf("spec.%s is ignored while the manager's gate %s is off; switch it on, or remove the field", field, gate)
	}
	if number(m.source, "spec", "ordinals", "start") > 0 && !settings.Gates.Enabled(features.StatefulSetStartOrdinal) {
		return needs("ordinals.start", features.StatefulSetStartOrdinal)
	}
	const retention = "persistentVolumeClaimRetentionPolicy"
	fates, _, _ := unstructured.NestedStringMap(specOf(m.source), retention)
	if slices.Contains(slices.Collect(maps.Values(fates)), string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType)) &&
		!settings.Gates.Enabled(features.StatefulSetAutoDeletePVC) {
		return needs(retention, features.StatefulSetAutoDeletePVC)
	}
	claims, _ := specOf(m.source)["volumeClaimTemplates"].([]any)
	for _, item := range claims {
		claim, _ := item.(tree)
		name, _, _ := unstructured.NestedString(claim, "metadata", "name")
		for _, pod := range pods {
			if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
				return v.Name == name && v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == name+"-"+pod.Name
			}) {
				return fmt.Errorf("pod %s is older than %q in spec.volumeClaimTemplates; replace the pod, or remove that template", pod.Name, name)
			}
		}
	}
	return nil
}

// rehearse has the server judge each kind of write, and takes the manifest as the server would store it.
func (m *migration) rehearse(ctx context.Context, pods []*corev1.Pod) error {
	dry := client.NewDryRunClient(m.Client)
	accepted := m.Manifest.DeepCopy()
	if err := dry.Create(ctx, accepted, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return err
	}
	if fields := lacking("spec", specOf(m.Manifest), specOf(accepted)); len(fields) > 0 {
		return fmt.Errorf("this cluster drops %s from a %s; remove that, or switch on its feature gate", strings.Join(fields, ", "), m.to.GroupKind())
	}
	m.Manifest = clean(accepted)

	touch := func(target client.Object) error {
		return client.IgnoreNotFound(dry.Patch(ctx, target, client.RawPatch(types.MergePatchType, []byte("{}"))))
	}
	created := []*object{m.heldSet()}
	if m.to == deployment {
		created = append(created, barren(m.newReplicaSet()))
	}
	for _, set := range created {
		if err := dry.Create(ctx, set); err != nil {
			return err
		}
		if err := touch(set); err != nil {
			return err
		}
	}
	old, err := m.retirees(ctx)
	if err != nil {
		return err
	}
	for _, set := range old {
		if err := dry.Delete(ctx, set, orphaning); err != nil {
			return err
		}
		if err := touch(set); err != nil {
			return err
		}
	}
	if len(pods) == 0 {
		return nil
	}
	return touch(pods[0])
}
