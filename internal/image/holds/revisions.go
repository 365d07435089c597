package holds

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/image/safety"
)

const historyLife = 10 * time.Minute

// revision is a ControllerRevision, or a ReplicaSet.
type revision struct {
	name   string
	number int64
	images []string
}

// history is what one namespace knows of revisions.
type history struct {
	// revisions are by the UID of their workload, the newest first.
	revisions map[types.UID][]revision
	// parents leads from a ReplicaSet to its Deployment.
	parents map[types.UID]types.UID
}

// recentRevisions returns the newest revisions of each workload that has a pod on the node.
func (s *Source) recentRevisions(ctx context.Context, node string, count int, moment time.Time) ([]revision, error) {
	if count == 0 {
		return nil, nil
	}
	pods := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	if err := s.Live.List(ctx, pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return nil, fmt.Errorf("listing the node's pods: %w", err)
	}
	var recent []revision
	seen := sets.New[types.UID]()
	for i := range pods.Items {
		owner := metav1.GetControllerOfNoCopy(&pods.Items[i])
		if owner == nil {
			continue
		}
		known, err := s.history(ctx, pods.Items[i].Namespace, moment)
		if err != nil {
			return nil, fmt.Errorf("reading the revisions of namespace %s: %w", pods.Items[i].Namespace, err)
		}
		if workload := cmp.Or(known.parents[owner.UID], owner.UID); !seen.Has(workload) {
			seen.Insert(workload)
			all := known.revisions[workload]
			recent = append(recent, all[:min(count, len(all))]...)
		}
	}
	return recent, nil
}

func (s *Source) history(ctx context.Context, namespace string, moment time.Time) (*history, error) {
	remembered, _ := s.histories.Get(namespace)
	shared, found := remembered.(*reading[*history])
	if !found {
		shared = &reading[*history]{}
		s.histories.Set(namespace, shared, historyLife)
	}
	return shared.since(moment, func() (*history, error) {
		var sets appsv1.ReplicaSetList
		var stored appsv1.ControllerRevisionList
		if err := cmp.Or(s.Live.List(ctx, &sets, client.InNamespace(namespace)), s.Live.List(ctx, &stored, client.InNamespace(namespace))); err != nil {
			return nil, err
		}
		return historyOf(sets.Items, stored.Items), nil
	})
}

func historyOf(replicaSets []appsv1.ReplicaSet, stored []appsv1.ControllerRevision) *history {
	h := &history{revisions: map[types.UID][]revision{}, parents: map[types.UID]types.UID{}}
	add := func(object client.Object, number int64, spec *corev1.PodSpec) {
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			name := fmt.Sprintf("%s %s/%s, revision %d", owner.Kind, object.GetNamespace(), owner.Name, number)
			h.parents[object.GetUID()] = owner.UID
			h.revisions[owner.UID] = append(h.revisions[owner.UID], revision{name, number, safety.ImagesOf(spec)})
		}
	}
	for _, set := range replicaSets {
		number, _ := strconv.ParseInt(set.Annotations["deployment.kubernetes.io/revision"], 10, 64) // 0, the oldest, if missing
		add(&set, number, &set.Spec.Template.Spec)
	}
	for _, r := range stored {
		var patch struct {
			Spec struct{ Template struct{ Spec corev1.PodSpec } }
		}
		_ = json.Unmarshal(r.Data.Raw, &patch) // another controller's format names no images
		add(&r, r.Revision, &patch.Spec.Template.Spec)
	}
	for _, revisions := range h.revisions {
		slices.SortStableFunc(revisions, func(a, b revision) int { return cmp.Compare(b.number, a.number) })
	}
	return h
}
