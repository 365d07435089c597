package workload

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/rollout"
)

// scenery takes the place of the manager's cache in a rehearsal. It reads each
// thing once, and its claims follow the imagined steps.
type scenery struct {
	client.Client
	nodes      *corev1.NodeList
	claims     map[string]*corev1.PersistentVolumeClaim
	claimIndex client.IndexerFunc
	seenNodes  map[string]*corev1.Node
	seenPods   map[client.ObjectKey]podAnswer
}

type podAnswer struct {
	pod corev1.Pod
	err error
}

func (s *scenery) IndexField(_ context.Context, _ client.Object, _ string, index client.IndexerFunc) error {
	s.claimIndex = index
	return nil
}

func (s *scenery) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if pod, isPod := object.(*corev1.Pod); isPod {
		return s.getPod(ctx, key, pod)
	}
	node, isNode := object.(*corev1.Node)
	if !isNode {
		return s.Client.Get(ctx, key, object, options...)
	}
	if s.seenNodes == nil {
		var all corev1.NodeList
		if err := s.List(ctx, &all); err != nil {
			return err
		}
		s.seenNodes = map[string]*corev1.Node{}
		for i := range all.Items {
			s.seenNodes[all.Items[i].Name] = &all.Items[i]
		}
	}
	// The node of an imagined pod has no labels.
	if seen := s.seenNodes[key.Name]; seen != nil {
		*node = *seen
	}
	return nil
}

func (s *scenery) getPod(ctx context.Context, key client.ObjectKey, pod *corev1.Pod) error {
	answer, seen := s.seenPods[key]
	if !seen {
		if answer.err = s.Client.Get(ctx, key, &answer.pod); s.seenPods == nil {
			s.seenPods = map[client.ObjectKey]podAnswer{}
		}
		s.seenPods[key] = answer
	}
	*pod = answer.pod
	return answer.err
}

func (s *scenery) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	switch list := list.(type) {
	case *corev1.NodeList:
		if s.nodes == nil {
			if err := s.Client.List(ctx, list); err != nil {
				return err
			}
			s.nodes = list
		}
		*list = *s.nodes
		return nil
	case *corev1.PersistentVolumeClaimList:
		return s.listClaims(ctx, list, new(client.ListOptions).ApplyOptions(options))
	default:
		return s.Client.List(ctx, list, options...)
	}
}

func (s *scenery) listClaims(ctx context.Context, list *corev1.PersistentVolumeClaimList, options *client.ListOptions) error {
	if s.claims == nil {
		var all corev1.PersistentVolumeClaimList
		if err := s.Client.List(ctx, &all, client.InNamespace(options.Namespace)); err != nil {
			return err
		}
		s.claims = map[string]*corev1.PersistentVolumeClaim{}
		for i := range all.Items {
			s.claims[all.Items[i].Name] = &all.Items[i]
		}
	}
	for _, claim := range s.claims {
		if options.FieldSelector == nil || slices.Contains(s.claimIndex(claim), options.FieldSelector.Requirements()[0].Value) {
			list.Items = append(list.Items, *claim)
		}
	}
	return nil
}

// change takes a step on a claim, whose volume grows at once.
func (s *scenery) change(step *rollout.Step) {
	if step.Action == rollout.DeleteClaim {
		delete(s.claims, step.Claim.Name)
		return
	}
	claim := step.Claim.DeepCopy()
	step.ClaimEdit(claim)
	if step.Reason == rollout.ClaimTooSmall {
		claim.Status.Capacity = claim.Spec.Resources.Requests
	}
	s.claims[claim.Name] = claim
}
