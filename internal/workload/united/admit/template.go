package admit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
	"refit.dev/refit/internal/workload/review"
	"refit.dev/refit/internal/workload/united/planner"
)

// standIn is the subset's name and the revision in a dry run.
const standIn = "dry-run"

func (r *checks) checkTemplate(ctx context.Context) {
	var faults field.ErrorList
	if r.template, faults = planner.ParseTemplate(r.Set.Spec.Template); r.template == nil {
		r.Refuse(faults...)
		return
	}
	old, _ := planner.ParseTemplate(r.old.Template)
	if r.templateChanged = !r.template.Equal(old); !r.templateChanged {
		return
	}
	t, path, selector := r.template, r.template.Kind.Path(), r.Set.Spec.Selector
	if old != nil && old.Kind != t.Kind {
		r.Warn(path, fmt.Sprintf("every workload made from %s will be deleted with its pods, without waiting for the new ones to be ready", old.Kind.Field))
	} else if old != nil {
		r.checkFixedFields(old)
	}
	if t.Kind != planner.CloneSet {
		r.Refuse(rolloutvalidation.SelectorMatches(selector, t.Metadata.Labels, path.Child("metadata", "labels"))...)
		if t.Spec["replicas"] != nil {
			r.Refuse(field.Invalid(path.Child("spec", "replicas"), t.Spec["replicas"], "replicas in the template will not be used; remove it, and set spec.replicas"))
		}
	}
	if t.Kind.Stateful() && t.Strategy() == string(pub.RollingUpdate) && within(t.Spec, "updateStrategy", "rollingUpdate")["partition"] != nil {
		r.Refuse(field.Invalid(path.Child("spec", "updateStrategy", "rollingUpdate", "partition"), field.OmitValueType{},
			"partition in the template will not be used; remove it, and set spec.updateStrategy.manualUpdate.partitions"))
	}
	known := r.podFaults(t.Pod, path.Child("spec", "template"))
	r.Refuse(known...)
	r.askAboutWorkload(ctx, known)
}

// podFaults applies the rules that need no server.
func (r *checks) podFaults(pod *podtemplate.Template, path *field.Path) field.ErrorList {
	faults := slices.Concat(pod.ValidateMetadata(path), pod.ValidateLongRunning(path),
		rolloutvalidation.SelectorMatches(r.Set.Spec.Selector, pod.Labels, path.Child("metadata", "labels")))
	if !r.AllowPrivileged {
		faults = append(faults, pod.ValidateUnprivileged(path)...)
	}
	return faults
}

// checkFixedFields refuses what the subsets' own kind would refuse to change.
func (r *checks) checkFixedFields(old *planner.Template) {
	mutable := map[planner.Kind][]string{
		planner.StatefulSet:         {"template", "updateStrategy", "minReadySeconds", "ordinals", "persistentVolumeClaimRetentionPolicy"},
		planner.AdvancedStatefulSet: {"template", "updateStrategy"},
	}[old.Kind]
	if mutable == nil {
		return
	}
	fixed := func(spec review.Tree) review.Tree {
		spec = maps.Clone(spec)
		maps.DeleteFunc(spec, func(key string, _ any) bool { return slices.Contains(mutable, key) })
		return spec
	}
	if differences := podtemplate.Differences(fixed(old.Spec), fixed(r.template.Spec)); len(differences) > 0 {
		r.Refuse(field.Forbidden(old.Kind.Path().Child("spec"), fmt.Sprintf("updates to %s spec for fields other than %s are forbidden; restore %s",
			old.Kind.Field, strings.Join(mutable, ", "), differences[0].Path)))
	}
}

// askAboutWorkload has the kind's own validation judge the template.
func (r *checks) askAboutWorkload(ctx context.Context, known field.ErrorList) {
	path := r.template.Kind.Path()
	workload, err := r.template.Render(r.Set, pub.UnitedSubset{Name: standIn}, standIn)
	var faults field.ErrorList
	if err == nil {
		faults, err = r.server.create(ctx, workload)
	}
	if err != nil {
		r.Warn(path, fmt.Sprintf("not checked by the API server, so a fault in it will show only in the status: %v", err))
	}
	for _, fault := range faults {
		// The selector is the UnitedDeployment's, and has been judged as that.
		if strings.HasPrefix(fault.Field, "spec.selector") || fault.Field == "metadata.name" || fault.Field == "metadata.generateName" {
			continue
		}
		fault.Field = path.String() + "." + fault.Field
		if !slices.ContainsFunc(known, func(other *field.Error) bool { return other.Field == fault.Field }) {
			r.Refuse(fault)
		}
	}
}
