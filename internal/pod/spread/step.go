package spread

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/admission/scope"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/settings"
)

const (
	// maxOwners bounds the walk from a pod to its workload, as references can form a loop.
	maxOwners = 8
	// ownerMemory lets the pods of one burst share a lookup.
	ownerMemory = 5 * time.Second
	// longestPrefix is what a Deployment is sure to keep of its name in that of a ReplicaSet.
	longestPrefix = 242
)

// Spreads is what admission and the controller share.
type Spreads struct {
	Client    client.Client
	Live      client.Reader
	Targets   *target.Reader
	claimants *target.Claimants[*spread]
	desks     desks
	// owners holds the controller reference of a workload, by its UID.
	owners *utilcache.Expiring
}

// New starts no watch.
func New(mgr manager.Manager, source settings.Source) *Spreads {
	return &Spreads{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), owners: utilcache.NewExpiring(), desks: desks{waiting: map[client.ObjectKey][]ticket{}},
		Targets: &target.Reader{
			Live: mgr.GetAPIReader(), Mapper: mgr.GetRESTMapper(),
			BuiltIn: []schema.GroupKind{target.Deployment, target.ReplicaSet, target.StatefulSet, target.Job, target.CloneSet, target.AdvancedStatefulSet},
			List:    &settings.Latest[target.AllowList]{Source: source, Key: "WorkloadSpread_Watch_Custom_Workload_WhiteList"},
		},
		claimants: &target.Claimants[*spread]{
			Cache: mgr.GetCache(), Object: &spread{}, List: &v1beta1.WorkloadSpreadList{},
			Target: func(s *spread) pub.TargetReference { return s.Spec.TargetRef },
		},
	}
}

// Source asks for the new pods of each spread's target.
func Source() scope.Source {
	return scope.SourceOf(&spread{}, &v1beta1.WorkloadSpreadList{}, func(s *spread) []scope.Interest {
		interest := scope.Interest{Hook: scope.Required, Namespace: s.Namespace}
		if s.Spec.TargetFilter != nil {
			interest.Labels = s.Spec.TargetFilter.Selector
		}
		switch ref := target.Of(s.Spec.TargetRef); {
		case ref.Name == "":
			return nil
		case ref.GroupKind == target.Deployment && len(ref.Name) <= longestPrefix:
			interest.Deployment = ref.Name
		case ref.GroupKind == target.Deployment, !target.Known(ref.GroupKind):
			interest.OwnerPrefix = prefixOf(s)
		default:
			interest.Controller = scope.ControllerOf(s.Spec.TargetRef)
		}
		return []scope.Interest{interest}
	})
}

func prefixOf(s *spread) string {
	return s.Spec.TargetRef.Name[:min(len(s.Spec.TargetRef.Name), longestPrefix)]
}

// Step puts a new pod into a subset.
func (p *Spreads) Step(ctx context.Context, creation *pods.Creation) error {
	pod := creation.Pod
	if creation.DryRun || !is.Active(pod) || metav1.GetControllerOfNoCopy(pod) == nil {
		return nil
	}
	s, err := p.spreadOf(ctx, pod)
	if s != nil {
		if err = p.admit(ctx, s, pod); err != nil {
			err = fmt.Errorf("WorkloadSpread %s: %w", s.Name, err)
		}
	}
	// No retry would help the pod, and the spread's status tells what to mend.
	if obstacle, _ := target.Split(err); obstacle != nil {
		creation.Warn("the pod is not spread: " + err.Error())
		return nil
	}
	return err
}

func (p *Spreads) admit(ctx context.Context, s *spread, pod *corev1.Pod) error {
	if m := membershipOf(pod); m.Name == s.Name && positionOf(s, m.Subset) != nowhere {
		return nil
	}
	if len(s.Spec.Subsets) == 1 && s.Spec.Subsets[0].MaxReplicas == nil {
		return inject(pod, s, 0, "")
	}
	var uid string
	if pod.Name == "" {
		uid = string(uuid.NewUUID())
	}
	seated := p.apply(ctx, client.ObjectKeyFromObject(s), applicant{version: versionOf(pod), key: cmp.Or(pod.Name, uid)})
	if seated.err != nil || seated.position == nowhere {
		return client.IgnoreNotFound(seated.err)
	}
	if seated.spread.Spec.Subsets[seated.position].MaxReplicas == nil {
		uid = ""
	}
	return inject(pod, seated.spread, seated.position, uid)
}

// above lists the spreads whose targets may stand above the owner. It needs no
// lookup: controllers name what they create after themselves.
func (p *Spreads) above(ctx context.Context, namespace string, owner *metav1.OwnerReference) ([]*spread, error) {
	all, err := p.claimants.Indirect(ctx, namespace)
	return slices.DeleteFunc(all, func(s *spread) bool {
		return !strings.HasPrefix(owner.Name, prefixOf(s)) ||
			target.Of(s.Spec.TargetRef).GroupKind == target.Deployment && target.Owner(owner).GroupKind != target.ReplicaSet
	}), err
}

// spreadOf returns the spread of the pod's nearest workload that has one for it, or nil.
func (p *Spreads) spreadOf(ctx context.Context, pod *corev1.Pod) (*spread, error) {
	owner := metav1.GetControllerOfNoCopy(pod)
	above, err := p.above(ctx, pod.Namespace, owner)
	for depth := 0; owner != nil && err == nil && depth < maxOwners; depth++ {
		ref := target.Owner(owner)
		var found []*spread
		if found, err = p.claimants.Of(ctx, pod.Namespace, ref); len(found) > 0 && filterOf(found[0]).Matches(labels.Set(pod.Labels)) {
			if _, err := p.Targets.Permit(ctx, ref.GroupKind); err != nil {
				return nil, err
			}
			return found[0], nil
		}
		if above = slices.DeleteFunc(above, func(s *spread) bool { return target.Of(s.Spec.TargetRef) == ref }); len(above) == 0 || err != nil {
			break
		}
		owner, err = p.controllerOf(ctx, pod.Namespace, owner)
	}
	if err != nil {
		return nil, fmt.Errorf("looking for the pod's WorkloadSpread; try again: %w", err)
	}
	return nil, nil
}

// controllerOf is nil at the top, and at a kind that is not to be read.
func (p *Spreads) controllerOf(ctx context.Context, namespace string, owner *metav1.OwnerReference) (*metav1.OwnerReference, error) {
	if remembered, ok := p.owners.Get(owner.UID); ok {
		controller, _ := remembered.(*metav1.OwnerReference)
		return controller, nil
	}
	kind := target.Reference(owner).GroupVersionKind()
	if !target.Known(kind.GroupKind()) {
		list, _ := p.Targets.List.Get(ctx) // The controller reports a bad one.
		if list == nil || !slices.ContainsFunc(list.Workloads, func(e target.Entry) bool {
			return e.GroupKind() == kind.GroupKind() || slices.Contains(e.SubResources, kind.GroupKind())
		}) {
			return nil, nil
		}
	}
	var stored metav1.PartialObjectMetadata
	mapping, err := p.Targets.Mapping(kind)
	if err == nil {
		stored.SetGroupVersionKind(mapping.GroupVersionKind)
		err = p.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: owner.Name}, &stored)
	}
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || meta.IsNoMatchError(err) || err == nil && stored.UID != owner.UID {
		return nil, nil
	}
	controller := metav1.GetControllerOf(&stored)
	if controller != nil {
		p.owners.Set(owner.UID, controller, ownerMemory)
	}
	return controller, err
}
