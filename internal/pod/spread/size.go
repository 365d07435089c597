package spread

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"refit.dev/refit/internal/pod/target"
)

// workload is a target, with how many pods it wants and how it selects them.
type workload struct {
	*target.Workload
	total int
	// unsized says why the total is not known.
	unsized *target.Obstacle
	// selector is nil if it is not known.
	selector labels.Selector
}

// readWorkload is the one rule for the total, in admission and in status.
func (p *Spreads) readWorkload(ctx context.Context, s *spread) (*workload, error) {
	stored, err := p.Targets.Read(ctx, s.Namespace, s.Spec.TargetRef)
	if err != nil {
		return nil, err
	}
	w, source, paths := &workload{Workload: stored}, stored.Object, []string{"spec.replicas"}
	kind := stored.Entry.GroupKind()
	var scale unstructured.Unstructured
	if target.Known(kind) {
		w.selector = specSelector(stored.Object)
	} else if err := p.Client.SubResource("scale").Get(ctx, stored.Unstructured, &scale); err == nil {
		text, _, _ := unstructured.NestedString(scale.Object, "status", "selector")
		if selector, err := labels.Parse(text); err == nil && !selector.Empty() {
			w.selector = selector
		}
	} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("reading the scale of %s: %w", stored.GetName(), err)
	}
	switch filter := s.Spec.TargetFilter; {
	case filter != nil && len(filter.ReplicasPathList) > 0:
		paths = filter.ReplicasPathList
	case kind == target.Job:
		paths = []string{"spec.parallelism"}
	case target.Known(kind):
	case stored.Entry.ReplicasPath != "":
		paths = []string{stored.Entry.ReplicasPath}
	case scale.Object != nil:
		// A scale of 0 leaves the field out.
		replicas, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas")
		w.total, paths = int(replicas), nil
	default:
		w.unsized, paths = target.Obstructed(unknownReplicas,
			"%s has no scale that the manager may read; set targetFilter.replicasPathList, or replicasPath in the allow-list", target.Of(s.Spec.TargetRef)), nil
	}
	for _, path := range paths {
		count, ok := integerAt(source, path)
		if w.total += count; !ok {
			w.unsized = target.Obstructed(unknownReplicas, "%s has no integer at %q; correct the path", target.Of(s.Spec.TargetRef), path)
		}
	}
	return w, nil
}

func (w *workload) limits(s *spread) ([]int, error) {
	if w.unsized != nil && hasPercentages(s) {
		return nil, w.unsized
	}
	return limitsOf(s, w.total)
}

func specSelector(object map[string]any) labels.Selector {
	var written metav1.LabelSelector
	tree, found, _ := unstructured.NestedMap(object, "spec", "selector")
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(tree, &written) != nil {
		return nil
	}
	selector, _ := metav1.LabelSelectorAsSelector(&written) // It is nil on an error.
	return selector
}

// integerAt follows a path such as spec.groups.1.replicas. An empty one gives 0.
func integerAt(value any, path string) (int, bool) {
	if path == "" {
		return 0, true
	}
	for step := range strings.SplitSeq(path, ".") {
		switch node := value.(type) {
		case map[string]any:
			value = node[step]
		case []any:
			at, err := strconv.Atoi(step)
			if err != nil || at < 0 || at >= len(node) {
				return 0, false
			}
			value = node[at]
		default:
			return 0, false
		}
	}
	count, ok := value.(int64)
	return int(min(max(count, 0), math.MaxInt32)), ok
}
