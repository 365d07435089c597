package admit

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/workload/united/planner"
)

const parallelDryRuns = 8

// askAboutSubsets has the API server judge new placements and new patches. Where
// it gives no verdict they pass, and a fault shows in the status.
func (r *checks) askAboutSubsets(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	inherited := sync.OnceValue(func() field.ErrorList { return r.allPodFaults(ctx, r.template.Pod) })
	subsets := r.Set.Spec.Topology.Subsets
	faults := make([]field.ErrorList, len(subsets))
	var group errgroup.Group
	group.SetLimit(parallelDryRuns)
	for i, subset := range subsets {
		group.Go(func() error {
			old, path := r.stored(subset.Name), subsetsPath().Index(i)
			if old == nil {
				faults[i] = r.placementFaults(ctx, subset, path)
			}
			if r.template != nil && subset.Patch != nil && (old == nil || !reflect.DeepEqual(old.Patch, subset.Patch)) {
				faults[i] = append(faults[i], r.patchFaults(ctx, subset, path.Child("patch"), inherited)...)
			}
			return nil
		})
	}
	_ = group.Wait() // the results are in faults
	r.Refuse(slices.Concat(faults...)...)
}

func (r *checks) placementFaults(ctx context.Context, subset pub.UnitedSubset, path *field.Path) field.ErrorList {
	term := subset.NodeSelectorTerm
	if len(term.MatchExpressions)+len(term.MatchFields)+len(subset.Tolerations) == 0 {
		return nil
	}
	pod, faults := planner.ParsePod(corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers:  []corev1.Container{{Name: standIn, Image: standIn}},
		Tolerations: subset.Tolerations,
		Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}},
	}}, path)
	if pod == nil {
		return faults
	}
	faults, _ = r.server.pods.Validate(ctx, r.Set.Namespace, pod, nil)
	relocate := strings.NewReplacer(
		"spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0]", path.Child("nodeSelectorTerm").String(),
		"spec.template.spec.tolerations", path.Child("tolerations").String())
	for _, fault := range faults {
		fault.Field = relocate.Replace(fault.Field)
	}
	return faults
}

// patchFaults blames a patch only for what the template does not have without it.
func (r *checks) patchFaults(ctx context.Context, subset pub.UnitedSubset, path *field.Path, inherited func() field.ErrorList) field.ErrorList {
	patched, err := r.template.PodFor(pub.UnitedSubset{Name: standIn, Patch: subset.Patch}, standIn)
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, strings.Replace(err.Error(), standIn, subset.Name, 1))}
	}
	pod, faults := planner.ParsePod(patched, path)
	if pod == nil {
		return faults
	}
	for _, label := range []string{pub.UnitedSubsetLabel, pub.UnitedRevisionLabel} {
		if value := pod.Labels[label]; value != standIn && (label != pub.UnitedSubsetLabel || value != subset.Name) {
			faults = append(faults, field.Forbidden(path.Child("metadata", "labels").Key(label), "the controller sets this label; leave it as it is"))
		}
	}
	for _, fault := range r.allPodFaults(ctx, pod) {
		if !slices.ContainsFunc(inherited(), func(known *field.Error) bool { return known.Field == fault.Field && known.Type == fault.Type }) {
			fault.Field = path.String() + strings.TrimPrefix(fault.Field, "spec.template")
			faults = append(faults, fault)
		}
	}
	return faults
}

func (r *checks) allPodFaults(ctx context.Context, pod *podtemplate.Template) field.ErrorList {
	faults, _ := r.server.pods.Validate(ctx, r.Set.Namespace, pod, r.template.Claims)
	return append(faults, r.podFaults(pod, field.NewPath("spec", "template"))...)
}
