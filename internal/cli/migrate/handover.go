package migrate

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// absentAccount is a service account that does not exist, so the server refuses any pod that names it.
const absentAccount = "refit-migration-in-progress"

// barren keeps a set from creating pods. It would, if it saw itself before it saw the pods that are meant for it.
func barren(set *object) *object {
	spec, _ := templateOf(set)["spec"].(tree)
	delete(spec, "serviceAccount")
	_ = unstructured.SetNestedField(set.Object, absentAccount, "spec", "template", "spec", "serviceAccountName") // the server has accepted its shape
	return set
}

// holdField is the field of the spec that keeps the new set from replacing pods, and the value that does.
func (r route) holdField() (name string, value any) {
	if r.to == deployment {
		return "paused", true
	}
	return "updateStrategy", tree{"type": string(pub.OnDelete)}
}

// isHeld does not go by the annotation alone, which an undo copies back from a ReplicaSet.
func (r route) isHeld(set *object) bool {
	field, value := r.holdField()
	return set.GetAnnotations()[heldAnnotation] != "" && equality.Semantic.DeepEqual(specOf(set)[field], value)
}

// heldSet is the new set as it is created. A StatefulSet need not be barren, as its pods' names are taken, and a
// Deployment leaves pods to its ReplicaSet.
func (m *migration) heldSet() *object {
	set := m.Manifest.DeepCopy()
	set.SetAnnotations(labels.Merge(set.GetAnnotations(), map[string]string{heldAnnotation: string(m.source.GetUID())}))
	field, value := m.holdField()
	specOf(set)[field] = value
	if m.to == deployment || m.to.Kind == statefulSet.Kind {
		return set
	}
	return barren(set)
}

// newReplicaSet is the one that the new Deployment adopts. That knows its ReplicaSet by the template, whatever the hash.
func (m *migration) newReplicaSet() *object {
	spec := specOf(m.Manifest.DeepCopy())
	set := &object{Object: tree{"spec": tree{"replicas": spec["replicas"], "selector": spec["selector"], "template": spec["template"]}}}
	set.SetGroupVersionKind(replicaSet)
	set.SetNamespace(m.Namespace)
	set.SetName(m.name + "-" + m.Hash)
	// The server has accepted the shape of both.
	_ = unstructured.SetNestedField(set.Object, m.Hash, "spec", "selector", "matchLabels", appsv1.DefaultDeploymentUniqueLabelKey)
	_ = unstructured.SetNestedField(set.Object, m.Hash, "spec", "template", "metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)
	podLabels, _, _ := unstructured.NestedStringMap(templateOf(set), "metadata", "labels")
	set.SetLabels(podLabels)
	return set
}

// handOver creates the new set held, and lets it go once it has the pods. No hash is worked out here: they differ
// between releases of Kubernetes, so the pods get the one that the new controller itself arrives at.
func (m *migration) handOver(ctx context.Context) error {
	set, err := m.fetch(ctx, m.to, m.name)
	if err != nil {
		return err
	}
	if set != nil && set.GetAnnotations()[heldAnnotation] != string(m.source.GetUID()) {
		return m.checkHandedOver(ctx, set)
	}
	if set == nil && m.to == deployment {
		err = until(ctx, func(ctx context.Context) error {
			return m.relabel(ctx, nil, func(*corev1.Pod) labels.Set { return labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: m.Hash} })
		}, m.adoption(barren(m.newReplicaSet()), m.newReplicaSet()))
		if err != nil {
			return err
		}
	}
	return until(ctx, m.adoption(m.heldSet(), m.Manifest), m.letGo)
}

// checkHandedOver is for a new set that is not held: it was let go, or someone else has made it.
func (m *migration) checkHandedOver(ctx context.Context, set *object) error {
	pods, err := m.pods(ctx)
	for _, pod := range pods {
		if active(pod) && metav1.GetControllerOfNoCopy(pod) == nil {
			return fmt.Errorf("%s was made by someone else, and lacks pod %s; delete either of them", m.Name(set), pod.Name)
		}
	}
	return err
}

// adoption is the step that creates a held set, and gives it its true template once it counts the pods.
func (m *migration) adoption(held, wanted *object) func(context.Context) error {
	return func(ctx context.Context) error {
		set, err := m.fetch(ctx, held.GroupVersionKind(), held.GetName())
		if err == nil && set == nil {
			set = held.DeepCopy()
			err = m.Create(ctx, set)
		}
		if err != nil {
			return err
		}
		if m.to == cloneSet { // it adopts nothing by itself
			if err := m.give(ctx, set); err != nil {
				return err
			}
		}
		counted, _ := counts(set)
		if err := m.awaitCount(ctx, set, counted, "to count"); err != nil {
			return err
		}
		if len(podtemplate.Differences(templateOf(set), templateOf(wanted))) == 0 {
			return nil
		}
		return edit(ctx, m.Client, set, func(set *object) { specOf(set)["template"] = templateOf(wanted) })
	}
}

// letGo marks the pods as up to date, and gives the set its true strategy once it agrees.
func (m *migration) letGo(ctx context.Context) error {
	set, err := m.fetch(ctx, m.to, m.name)
	if err != nil {
		return err
	}
	if set == nil {
		return fmt.Errorf("%s was deleted meanwhile", m.Name(m.Manifest))
	}
	if err := m.observed(set); err != nil {
		return err
	}
	if m.to != deployment {
		wanted, err := m.revisionLabels(ctx, set)
		if err != nil {
			return err
		}
		if err := m.relabel(ctx, set, wanted); err != nil {
			return err
		}
	}
	_, updated := counts(set)
	if err := m.awaitCount(ctx, set, updated, "to see as up to date"); err != nil {
		return err
	}
	return edit(ctx, m.Client, set, func(set *object) {
		field, _ := m.holdField()
		specOf(set)[field] = specOf(m.Manifest)[field]
		unstructured.RemoveNestedField(set.Object, "metadata", "annotations", heldAnnotation)
	})
}

// revisionLabels gives the labels of a pod that is made from the set's present template.
func (m *migration) revisionLabels(ctx context.Context, set *object) (func(*corev1.Pod) labels.Set, error) {
	update := &revision.Revision{ControllerRevision: &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: text(set, "status", "updateRevision")}}}
	value := update.LabelValue()
	switch m.to {
	case cloneSet:
		settings, _ := m.Settings(ctx) // the long and the short form mean the same
		return func(pod *corev1.Pod) labels.Set {
			id, named := strings.CutPrefix(pod.Name, m.name+"-")
			if !named { // the server has shortened the name, to make room for five random characters
				id = pod.Name[max(len(pod.Name)-5, 0):]
			}
			return labels.Merge(planner.RevisionLabels(update, settings.Gates), labels.Set{pub.InstanceIDLabel: id})
		}, nil
	case daemonSet: // its status names no revision
		revisions, err := m.revisions(ctx)
		if err != nil {
			return nil, err
		}
		var newest int64
		for _, r := range revisions {
			if metav1.IsControlledBy(&r, set) && !isBarren(r) && r.Revision > newest {
				newest, value = r.Revision, r.Labels[appsv1.ControllerRevisionHashLabelKey]
			}
		}
	}
	if value == "" {
		return nil, pending(m.Name(set) + " to store its revision")
	}
	return func(*corev1.Pod) labels.Set { return labels.Set{appsv1.ControllerRevisionHashLabelKey: value} }, nil
}

func (m *migration) observed(set *object) error {
	if number(set, "status", "observedGeneration") < set.GetGeneration() {
		return pending("the controller of " + m.Name(set) + " to read its spec")
	}
	return nil
}

// awaitCount is pending until a count of the set's status covers its pods. Only that shows what its controller's cache holds.
func (m *migration) awaitCount(ctx context.Context, set *object, count int64, what string) error {
	if err := m.observed(set); err != nil {
		return err
	}
	pods, err := m.pods(ctx)
	if err != nil {
		return err
	}
	var own int64
	for _, pod := range pods {
		switch owner := metav1.GetControllerOfNoCopy(pod); {
		case !active(pod):
		case owner == nil:
			return pending(fmt.Sprintf("%s to adopt pod %s", m.Name(set), pod.Name))
		case owner.UID == set.GetUID(), m.to == deployment && owner.Kind == replicaSet.Kind && owner.Name == m.name+"-"+m.Hash:
			own++
		}
	}
	if count < own {
		return pending(fmt.Sprintf("%s %s %d more of its pods", m.Name(set), what, own-count))
	}
	return nil
}

// counts reads how many pods a set has, and how many of them are up to date. A DaemonSet does not tell that of
// the pods on nodes that take no new one.
func counts(set *object) (counted, updated int64) {
	if set.GetKind() == daemonSet.Kind {
		kept := number(set, "status", "numberMisscheduled")
		return number(set, "status", "currentNumberScheduled") + kept, number(set, "status", "updatedNumberScheduled") + kept
	}
	return number(set, "status", "replicas"), number(set, "status", "updatedReplicas")
}
