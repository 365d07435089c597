// Package preview is `refit plan`: what applying manifests would do to pods.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/manifest"
	"refit.dev/refit/internal/forecast"
	"refit.dev/refit/internal/pod/budget"
)

// Report is the output of `refit plan -o json`.
type Report struct {
	Workloads []Workload `json:"workloads"`
	// Skipped are the objects of kinds that have no rollout.
	Skipped []string `json:"skipped,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Workload is the forecast for one set, or for one subset of a UnitedDeployment.
type Workload struct {
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitempty"`
	Subset    string `json:"subset,omitempty"`
	forecast.Forecast
	Notes []string `json:"notes,omitempty"`
}

// Make previews each object by itself. One that fails does not stop the others.
func Make(ctx context.Context, cluster *access.Cluster, objects []manifest.Object) (Report, error) {
	report := Report{Workloads: []Workload{}}
	var failures []error
	for _, object := range objects {
		kinds := access.RollingKinds()
		i := slices.IndexFunc(kinds, func(kind access.Kind) bool { return kind.GroupKind() == object.GroupVersionKind().GroupKind() })
		if i < 0 {
			report.Skipped = append(report.Skipped, object.String())
			continue
		}
		workloads, err := previewOne(ctx, cluster, kinds[i], object)
		if report.Workloads = append(report.Workloads, workloads...); err != nil {
			failures = append(failures, fmt.Errorf("%s: %s: %w", object.Source, object, err))
		}
	}
	if len(report.Skipped) == len(objects) {
		return report, errors.New("the manifests have no CloneSet, Advanced StatefulSet, Advanced DaemonSet, UnitedDeployment or SidecarSet")
	}
	if _, err := cluster.Settings(ctx); err != nil && len(report.Workloads) > 0 {
		report.Notes = append(report.Notes, "The manager's flags cannot be read, so the default gates are assumed; --feature-gates gives others.")
	}
	return report, errors.Join(failures...)
}

func previewOne(ctx context.Context, cluster *access.Cluster, kind access.Kind, object manifest.Object) ([]Workload, error) {
	switch namespace := object.GetNamespace(); {
	case !kind.Namespaced:
		object.SetNamespace("")
	case namespace == "":
		object.SetNamespace(cluster.Namespace)
	case cluster.NamespaceGiven && namespace != cluster.Namespace:
		return nil, fmt.Errorf("metadata.namespace is %q, and -n says %q: leave one of them out", namespace, cluster.Namespace)
	}
	applied, err := tryApply(ctx, cluster, object.Unstructured)
	if err != nil {
		return nil, err
	}
	if united, ok := applied.(*v1beta1.UnitedDeployment); ok {
		return previewSubsets(ctx, cluster, united)
	}
	workload, err := play(ctx, cluster, applied)
	if err != nil {
		return nil, err
	}
	return []Workload{workload}, nil
}

func play(ctx context.Context, cluster *access.Cluster, set client.Object) (Workload, error) {
	rehearsal, err := cluster.Rehearse(ctx, set)
	if err != nil {
		return Workload{}, err
	}
	course, err := forecast.Play(ctx, rehearsal, time.Now())
	if err != nil {
		return Workload{}, err
	}
	workload := Workload{Object: cluster.Name(set), Namespace: set.GetNamespace(), Forecast: *course}
	pods := rehearsal.Pods()
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return budget.LinkOf(pod) != "" }); i >= 0 && len(course.Waves) > 0 {
		workload.Notes = append(workload.Notes, fmt.Sprintf("PodUnavailableBudget %s may make the waves smaller, or hold them.", budget.LinkOf(pods[i])))
	}
	if _, isSidecar := set.(*v1beta1.SidecarSet); isSidecar {
		lacking := sets.New[client.ObjectKey]()
		for _, pod := range pods {
			if !rehearsal.Standing(pod).Counted {
				lacking.Insert(client.ObjectKeyFromObject(pod))
			}
		}
		for i := range workload.Pods {
			if fate := &workload.Pods[i]; lacking.Has(client.ObjectKey{Namespace: fate.Namespace, Name: fate.Name}) {
				fate.Cause = "the pod lacks these sidecars, and gets them only when it is recreated"
			}
		}
	}
	return workload, nil
}
