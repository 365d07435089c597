package budget

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/settings"
)

func targetOf(reference *policy.TargetReference) target.Ref {
	return target.Of(pub.TargetReference(*reference))
}

// workload is what a budget needs to know of one.
type workload struct {
	// gone is also one that is being deleted.
	gone bool
	// uid is empty, and replicas nil, where Refit may not read them.
	uid        types.UID
	replicas   *int32
	controller *metav1.OwnerReference
	// selector is that of the scale subresource.
	selector labels.Selector
}

// watchedKind returns an empty object of a kind that is cached, or nil.
func watchedKind(kind schema.GroupKind) client.Object {
	switch kind {
	case target.Deployment:
		return &appsv1.Deployment{}
	case target.ReplicaSet:
		return &appsv1.ReplicaSet{}
	case target.StatefulSet:
		return &appsv1.StatefulSet{}
	case schema.GroupKind{Kind: "ReplicationController"}:
		return &corev1.ReplicationController{}
	case target.CloneSet:
		return &v1beta1.CloneSet{}
	case target.AdvancedStatefulSet:
		return &v1beta1.StatefulSet{}
	default:
		return nil
	}
}

func describe(object client.Object) workload {
	w := workload{gone: object.GetDeletionTimestamp() != nil, uid: object.GetUID(), controller: metav1.GetControllerOf(object)}
	var replicas *int32
	switch object := object.(type) {
	case *appsv1.Deployment:
		replicas = object.Spec.Replicas
	case *appsv1.ReplicaSet:
		replicas = object.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = object.Spec.Replicas
	case *corev1.ReplicationController:
		replicas = object.Spec.Replicas
	case *v1beta1.CloneSet:
		replicas = object.Spec.Replicas
	case *v1beta1.StatefulSet:
		replicas = object.Spec.Replicas
	default:
		return w
	}
	w.replicas = new(ptr.Deref(replicas, 1))
	return w
}

// Readers are how budgets see the cluster.
type Readers struct {
	// Client reads from the cache, and Live from the API server.
	Client   client.Client
	Live     client.Reader
	Settings settings.Source
}

// directory looks up the workloads of one namespace, each once.
type directory struct {
	Readers
	namespace string
	// watch is told of each cached kind that is read. Without it nothing is cached.
	watch func(schema.GroupKind) error
	found map[target.Ref]workload
}

func (d *directory) lookUp(ctx context.Context, ref target.Ref) (workload, error) {
	w, known := d.found[ref]
	if known {
		return w, nil
	}
	var err error
	if object := watchedKind(ref.GroupKind); object != nil {
		w, err = d.readWatched(ctx, ref, object)
	} else {
		w, err = d.readOther(ctx, ref)
	}
	switch {
	case apierrors.IsNotFound(err):
		w = workload{gone: true}
	case apierrors.IsForbidden(err), meta.IsNoMatchError(err):
		w = workload{}
	case err != nil:
		return w, err
	}
	put(&d.found, ref, w)
	return w, nil
}

// readWatched believes only the API server that a workload is missing, since that lifts a guard.
func (d *directory) readWatched(ctx context.Context, ref target.Ref, object client.Object) (workload, error) {
	key := client.ObjectKey{Namespace: d.namespace, Name: ref.Name}
	if d.watch != nil {
		err := d.Client.Get(ctx, key, object, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return workload{}, err
		}
		if failed := d.watch(ref.GroupKind); err == nil || failed != nil {
			return describe(object), failed
		}
	}
	err := d.Live.Get(ctx, key, object)
	return describe(object), err
}

func (d *directory) readOther(ctx context.Context, ref target.Ref) (workload, error) {
	// The version that a reference names may no longer be served.
	mapping, err := d.Client.RESTMapper().RESTMapping(ref.GroupKind)
	if err != nil {
		return workload{}, err
	}
	blank := func() *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(mapping.GroupVersionKind)
		object.SetNamespace(d.namespace)
		object.SetName(ref.Name)
		return object
	}
	var w workload
	object, scale := blank(), &unstructured.Unstructured{}
	switch err := d.Live.Get(ctx, client.ObjectKeyFromObject(object), object); {
	case err == nil:
		if w = describe(object); d.listed(ctx, ref.GroupKind) {
			w.replicas = replicasIn(object)
			return w, nil
		}
	case !apierrors.IsForbidden(err):
		return w, err
	}
	switch err := d.Client.SubResource("scale").Get(ctx, blank(), scale); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		return w, nil
	case err != nil:
		return w, err
	}
	w.uid, w.replicas = scale.GetUID(), replicasIn(scale)
	text, _, _ := unstructured.NestedString(scale.Object, "status", "selector")
	if selector, err := labels.Parse(text); err == nil && !selector.Empty() {
		w.selector = selector
	}
	return w, nil
}

func replicasIn(object *unstructured.Unstructured) *int32 {
	replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	return new(int32(replicas))
}

// listed reports whether the settings say that the kind has spec.replicas.
// Unreadable settings must not stop a count, which then warns of the unknown total.
func (d *directory) listed(ctx context.Context, kind schema.GroupKind) bool {
	list, _ := settings.Read[struct{ Workloads []schema.GroupKind }](ctx, d.Settings, "PPS_Watch_Custom_Workload_WhiteList")
	return slices.Contains(list.Workloads, kind)
}
