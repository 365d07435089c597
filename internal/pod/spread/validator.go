package spread

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/podtemplate"
)

// Validator judges the creation and update of spreads.
type Validator struct {
	*Spreads
	Judge   *podtemplate.Judge
	Enabled bool
	// CheckAuthor demands the right to update the target.
	CheckAuthor bool
}

// Handle implements admission.Handler.
func (v Validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	s, old := &spread{}, &spread{}
	if err := target.Decode(request, &v1alpha1.WorkloadSpread{}, s, old); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	s.Namespace = request.Namespace
	update := request.Operation == admissionv1.Update
	// Whatever the gate says and however invalid a stored spread is, its finalizers can go.
	if update && equality.Semantic.DeepEqual(s.Spec, old.Spec) &&
		s.Annotations[pub.SpreadIgnoreMetadataAnnotation] == old.Annotations[pub.SpreadIgnoreMetadataAnnotation] {
		return admission.Allowed("")
	}
	if !v.Enabled {
		return admission.Denied("feature-gate WorkloadSpread is not enabled; turn it on in the chart's featureGates")
	}
	faults := v.Targets.Check(ctx, s.Spec.TargetRef)
	if len(faults) == 0 && v.CheckAuthor {
		if err := v.authorize(ctx, request, s); err != nil {
			return admission.Denied(err.Error())
		}
	}
	if faults = append(faults, check(s)...); update && target.Of(s.Spec.TargetRef) != target.Of(old.Spec.TargetRef) {
		faults = append(faults, field.Forbidden(target.Path, "its group, kind and name are immutable; create another WorkloadSpread"))
	}
	if !update {
		clashes, err := v.claimants.CheckUnique(ctx, v.Live, request, s)
		if faults = append(faults, clashes...); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
	}
	var warnings []string
	if len(s.Spec.Subsets) <= maxSubsets {
		var more field.ErrorList
		more, warnings = v.trySubsets(ctx, s, old, target.WrittenAsAlpha(request))
		faults = append(faults, more...)
	}
	if len(faults) > 0 {
		return admission.Errored(http.StatusBadRequest, faults.ToAggregate())
	}
	return admission.Allowed("").WithWarnings(warnings...)
}

func (v Validator) authorize(ctx context.Context, request admission.Request, s *spread) error {
	ref, user := target.Of(s.Spec.TargetRef), request.UserInfo
	mapping, err := v.Targets.Mapping(s.Spec.TargetRef.GroupVersionKind())
	if err != nil {
		return fmt.Errorf("cannot tell who may update %s: %w", ref, err)
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "update", Namespace: s.Namespace, Group: ref.Group, Resource: mapping.Resource.Resource, Name: ref.Name,
		},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := v.Client.Create(ctx, review); err != nil {
		return fmt.Errorf("cannot tell who may update %s: %w", ref, err)
	}
	if !review.Status.Allowed {
		return fmt.Errorf("%s may not update %s, whose pods this spread would change; ask for that right", user.Username, ref)
	}
	return nil
}

// A trial has the API server judge a pod that new or changed subsets are applied to.
type trial struct {
	Validator
	namespace string
	alpha     bool
	// sample is a pod of the target, or nil.
	sample *corev1.Pod
	claims []podtemplate.Claim
}

func standIn() *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
}

func (v Validator) trySubsets(ctx context.Context, s, old *spread, alpha bool) (field.ErrorList, []string) {
	t := trial{Validator: v, namespace: s.Namespace, alpha: alpha}
	if kind := target.Of(s.Spec.TargetRef).GroupKind; target.Known(kind) && kind != target.AdvancedStatefulSet {
		if w, err := v.Targets.Read(ctx, s.Namespace, s.Spec.TargetRef); err == nil {
			t.sample, t.claims = sampleOf(w)
		}
	}
	faults, warnings := make([]field.ErrorList, len(s.Spec.Subsets)), make([][]string, len(s.Spec.Subsets))
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for i := range s.Spec.Subsets {
		sub, before := &s.Spec.Subsets[i], &subset{}
		if at := positionOf(old, sub.Name); at != nowhere {
			before = old.Spec.Subsets[at].DeepCopy()
		}
		if before.Name, before.MaxReplicas = sub.Name, sub.MaxReplicas; !equality.Semantic.DeepEqual(before, sub) {
			group.Go(func() error {
				faults[i], warnings[i] = t.tryTerms(ctx, sub, subsetsPath.Index(i))
				faults[i] = append(faults[i], t.tryPatch(ctx, sub, subsetsPath.Index(i).Child("patch"))...)
				return nil
			})
		}
	}
	_ = group.Wait() // None fails.
	return slices.Concat(faults...), slices.Concat(warnings...)
}

func sampleOf(w *target.Workload) (*corev1.Pod, []podtemplate.Claim) {
	var spec struct {
		Template             corev1.Pod                     `json:"template"`
		VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
	}
	if tree, _, _ := unstructured.NestedMap(w.Object, "spec"); runtime.DefaultUnstructuredConverter.FromUnstructured(tree, &spec) != nil {
		return nil, nil
	}
	var claims []podtemplate.Claim
	for _, claim := range spec.VolumeClaimTemplates {
		claims = append(claims, podtemplate.Claim{PersistentVolumeClaim: claim})
		// The claim takes the place of a volume of its name.
		spec.Template.Spec.Volumes = slices.DeleteFunc(spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
	}
	return &spec.Template, claims
}

func (t trial) ask(ctx context.Context, pod *corev1.Pod, claims []podtemplate.Claim) (field.ErrorList, []string) {
	text, err := json.Marshal(corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	var template *podtemplate.Template
	if err == nil {
		template, err = podtemplate.Parse(pub.PodTemplate{JSON: text})
	}
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec", "template"), err)}, nil
	}
	return t.Judge.Validate(ctx, t.namespace, template, claims)
}

func (t trial) tryTerms(ctx context.Context, sub *subset, path *field.Path) (faults field.ErrorList, unchecked []string) {
	pod := standIn()
	steer(&pod.Spec, sub)
	required, preferred := "requiredNodeSelector", "preferredNodeSelector"
	if t.alpha {
		required, preferred = required+"Term", preferred+"Terms"
	}
	const affinity = "spec.template.spec.affinity.nodeAffinity."
	relocate := strings.NewReplacer(
		affinity+"requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0]", path.Child(required).String(),
		affinity+"preferredDuringSchedulingIgnoredDuringExecution", path.Child(preferred).String(),
		"spec.template.spec", path.String(), "spec.template", path.String())
	faults, warnings := t.ask(ctx, pod, nil)
	for _, fault := range faults {
		fault.Field = relocate.Replace(fault.Field)
	}
	// The others are about the stand-in.
	for _, warning := range warnings {
		if strings.HasPrefix(warning, "spec.template") {
			unchecked = append(unchecked, relocate.Replace(warning))
		}
	}
	return faults, unchecked
}

func (t trial) tryPatch(ctx context.Context, sub *subset, path *field.Path) field.ErrorList {
	if !hasPatch(sub) {
		return nil
	}
	pod := t.sample
	if pod == nil {
		pod = standIn()
	}
	after, err := patched(pod, sub)
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, "must be a strategic merge patch of a pod: "+err.Error())}
	}
	if t.sample == nil {
		return nil
	}
	faults, _ := t.ask(ctx, after, t.claims)
	for _, fault := range faults {
		fault.Field = strings.Replace(fault.Field, "spec.template", path.String(), 1)
	}
	return faults
}
