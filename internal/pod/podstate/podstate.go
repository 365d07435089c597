// Package podstate remembers where the pods of a StatefulSet ran, and steers their successors back.
package podstate

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/admission/scope"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/settings"
)

type state = v1beta1.PersistentPodState

// maxWeight is the most that a pod's preferred term may have.
const maxWeight = 100

// States is what admission and the controller share.
type States struct {
	client    client.Client
	targets   *target.Reader
	claimants *target.Claimants[*state]
}

// New starts no watch.
func New(mgr manager.Manager, source settings.Source) *States {
	return &States{
		client: mgr.GetClient(),
		targets: &target.Reader{
			Live: mgr.GetAPIReader(), Mapper: mgr.GetRESTMapper(), BuiltIn: []schema.GroupKind{target.StatefulSet, target.AdvancedStatefulSet},
			List: &settings.Latest[target.AllowList]{Source: source, Key: "PPS_Watch_Custom_Workload_WhiteList"},
		},
		claimants: &target.Claimants[*state]{
			Cache: mgr.GetCache(), Object: &state{}, List: &v1beta1.PersistentPodStateList{},
			Target: func(s *state) pub.TargetReference { return s.Spec.TargetRef },
		},
	}
}

// Source asks for the new pods of each state's target.
func Source() scope.Source {
	return scope.SourceOf(&state{}, &v1beta1.PersistentPodStateList{}, func(s *state) []scope.Interest {
		return []scope.Interest{{Hook: scope.Required, Namespace: s.Namespace, Controller: scope.ControllerOf(s.Spec.TargetRef)}}
	})
}

// Step steers a new pod to where its namesake ran. In doubt it refuses the pod:
// started elsewhere, that would overwrite its record.
func (p *States) Step(ctx context.Context, creation *pods.Creation) error {
	pod := creation.Pod
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || pod.Name == "" {
		return nil
	}
	ref := target.Owner(owner)
	found, err := p.claimants.Of(ctx, pod.Namespace, ref)
	if err == nil && len(found) == 0 {
		return nil
	}
	_, refused := p.targets.Permit(ctx, ref.GroupKind)
	if obstacle, _ := target.Split(refused); obstacle != nil && (obstacle.Reason == target.NotAllowed || len(found) == 0) {
		return nil
	} else if obstacle != nil {
		err = obstacle
	}
	// The cache may lack the record of a pod that was ready only a moment ago.
	var s state
	if err == nil {
		err = p.targets.Live.Get(ctx, client.ObjectKeyFromObject(found[0]), &s)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("the PersistentPodState of %s cannot be applied; try again: %w", ref, err)
	}
	restore(pod, &s)
	return nil
}

func requiredKeys(s *state) []string {
	if s.Spec.RequiredPersistentTopology == nil {
		return nil
	}
	return s.Spec.RequiredPersistentTopology.Keys
}

func restore(pod *corev1.Pod, s *state) {
	recorded := s.Status.PodStates[pod.Name].NodeTopologyLabels
	required := pick(recorded, requiredKeys(s))
	if len(recorded) == 0 || len(required)+len(s.Spec.PreferredPersistentTopology) == 0 {
		return
	}
	for key, value := range required {
		if pod.Spec.NodeSelector == nil {
			pod.Spec.NodeSelector = map[string]string{}
		}
		pod.Spec.NodeSelector[key] = value
	}
	again := pod.Annotations[pub.InjectedPodStateAnnotation] == s.Name
	for _, entry := range s.Spec.PreferredPersistentTopology {
		term := corev1.PreferredSchedulingTerm{Weight: min(entry.Weight, maxWeight)}
		for _, key := range entry.Preference.Keys {
			if value, found := recorded[key]; found {
				term.Preference.MatchExpressions = append(term.Preference.MatchExpressions,
					corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
			}
		}
		if term.Weight < 1 || len(term.Preference.MatchExpressions) == 0 {
			continue
		}
		terms := preferences(pod)
		if !again || !slices.ContainsFunc(*terms, func(t corev1.PreferredSchedulingTerm) bool { return equality.Semantic.DeepEqual(t, term) }) {
			*terms = append(*terms, term)
		}
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pub.InjectedPodStateAnnotation, s.Name)
}

func preferences(pod *corev1.Pod) *[]corev1.PreferredSchedulingTerm {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	return &pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
}

// pick returns the values for those of the keys that have one.
func pick(values map[string]string, keys []string) map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if value, found := values[key]; found {
			picked[key] = value
		}
	}
	return picked
}
