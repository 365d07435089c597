package admit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/history"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
	"refit.dev/refit/internal/settings"
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9-]{1,63}$`)

// Validator judges creations and updates.
type Validator struct {
	Live client.Reader
	// Cached waits for a cache to which IndexClaims has been applied.
	Cached func(context.Context) (client.Reader, error)
	Judge  *podtemplate.Judge
	// Namespace is the manager's.
	Namespace       string
	AllowPrivileged bool
	// PatchesByDefault admits the metadata patches of a set that no whitelist rule applies to.
	PatchesByDefault bool
}

// verdict gathers the answer to one request.
type verdict struct {
	*Validator
	set *spec.Set
	// old is nil on creation, and when the stored set cannot be read.
	old      *spec.Set
	faults   field.ErrorList
	warnings []string
}

func (v *verdict) refuse(faults ...*field.Error) { v.faults = append(v.faults, faults...) }

func (v *verdict) warn(fault *field.Error) {
	v.warnings = append(v.warnings, fault.Field+": "+fault.Detail)
}

// Handle implements admission.Handler.
func (val *Validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	v := verdict{Validator: val}
	object, faults := decode(request.Object.Raw, request.Kind.Version)
	if v.faults = faults; object != nil {
		if _, text, err := withDefaults(request.OldObject.Raw); err == nil {
			if stored, _ := decode(text, request.Kind.Version); stored != nil {
				if sameWishes(stored, object) { // However invalid a stored set is, its finalizers can go.
					return admission.Allowed("")
				}
				if old := spec.Compile(stored); old.Fault == nil {
					v.old = old
				}
			}
		}
		v.set = spec.Compile(object)
		if err := v.check(ctx); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
	}
	if len(v.faults) == 0 {
		return admission.Allowed("").WithWarnings(v.warnings...)
	}
	status := apierrors.NewInvalid(schema.GroupKind{Group: pub.Group, Kind: "SidecarSet"}, request.Name, v.faults).Status()
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &status, Warnings: v.warnings}}
}

func decode(raw []byte, version string) (*v1beta1.SidecarSet, field.ErrorList) {
	set, alpha := &v1beta1.SidecarSet{}, &v1alpha1.SidecarSet{}
	var err error
	if version != v1alpha1.GroupVersion.Version {
		err = kjson.UnmarshalCaseSensitivePreserveInts(raw, set)
	} else if err = kjson.UnmarshalCaseSensitivePreserveInts(raw, alpha); err == nil {
		err = alpha.ConvertTo(set)
	}
	if err != nil {
		return nil, podtemplate.ShapeErrors[v1beta1.SidecarSet](raw, nil, err)
	}
	return set, nil
}

// sameWishes counts labels only where a whitelist rule may select by them.
func sameWishes(a, b *v1beta1.SidecarSet) bool {
	return equality.Semantic.DeepEqual(a.Spec, b.Spec) && spec.IsCanary(a) == spec.IsCanary(b) && spec.Base(a) == spec.Base(b) &&
		(len(a.Spec.PatchPodMetadata) == 0 || equality.Semantic.DeepEqual(a.Labels, b.Labels))
}

// check returns an error only if it could not find something out.
func (v *verdict) check(ctx context.Context) error {
	written := &v.set.Spec
	if !namePattern.MatchString(v.set.Name) {
		v.refuse(field.Invalid(field.NewPath("metadata", "name"), v.set.Name, "must be at most 63 letters, digits and hyphens"))
	}
	v.refuse(rolloutvalidation.Selector(written.Selector, spec.Path("selector"))...)
	if written.NamespaceSelector != nil {
		v.refuse(rolloutvalidation.Selector(written.NamespaceSelector, spec.Path("namespaceSelector"))...)
	}
	for _, problem := range content.IsLabelValue(written.CustomVersion) {
		v.refuse(field.Invalid(spec.Path("customVersion"), written.CustomVersion, "becomes a label of the revision: "+problem))
	}
	if v.set.Fault != nil {
		text, err := json.Marshal(written.SidecarSetContent)
		v.refuse(podtemplate.ShapeErrors[spec.Content](text, spec.Path(), v.set.Fault)...)
		return err
	}
	v.refuse(checkStrategy(v.set)...)
	v.refuse(checkContent(v.set.Latest.Content)...)
	for _, fault := range misspellings(v.set) {
		v.warn(fault)
	}
	v.checkUpdate()
	v.askServer(ctx)
	for _, check := range []func(context.Context) error{v.checkCanary, v.checkPinAndWhitelist, v.checkConflicts} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (v *verdict) checkUpdate() {
	var known field.ErrorList
	if v.old != nil {
		known = podBlockers(v.old.Latest.Content)
		v.refuse(checkContainerChanges(v.old.Latest.Containers, v.set.Latest.Containers)...)
	}
	// OpenKruise admits these, so a stored set that has one must stay editable.
	for _, fault := range podBlockers(v.set.Latest.Content) {
		if slices.ContainsFunc(known, func(k *field.Error) bool { return k.Error() == fault.Error() }) {
			v.warn(fault)
		} else {
			v.refuse(fault)
		}
	}
}

// askServer has the containers and volumes judged as a pod's.
func (v *verdict) askServer(ctx context.Context) {
	latest := v.set.Latest
	text, _ := json.Marshal(v.set.Spec.SidecarSetContent) // It was decoded from JSON.
	unknown, _ := kjson.UnmarshalStrict(text, &spec.Content{}, kjson.DisallowUnknownFields)
	for _, complaint := range unknown {
		v.warnings = append(v.warnings, fmt.Sprintf("spec: %v is not injected", complaint))
	}
	if v.old != nil && equality.Semantic.DeepEqual(v.old.Spec.SidecarSetContent, v.set.Spec.SidecarSetContent) {
		return
	}
	raw, err := pub.NewPodTemplate(corev1.PodTemplateSpec{Spec: asPod(latest.Content)})
	var template *podtemplate.Template
	if err == nil {
		template, err = podtemplate.Parse(raw)
	}
	if err != nil {
		v.refuse(field.Invalid(spec.Path(), field.OmitValueType{}, err.Error()))
		return
	}
	faults, warnings := v.Judge.Validate(ctx, v.Namespace, template, nil)
	if !v.AllowPrivileged {
		faults = append(faults, template.ValidateUnprivileged(spec.Path("template"))...)
	}
	relocate := strings.NewReplacer("spec.template.spec.", "spec.", "spec.template", "spec")
	for _, fault := range faults {
		fault.Field = relocate.Replace(fault.Field)
		v.refuse(fault)
	}
	for _, warning := range warnings {
		// The namespace's Pod Security level says nothing about those of the selected pods.
		if !strings.HasPrefix(warning, "would violate PodSecurity") {
			v.warnings = append(v.warnings, relocate.Replace(warning))
		}
	}
}

func (v *verdict) checkCanary(ctx context.Context) error {
	if !spec.IsCanary(v.set) {
		return nil
	}
	name, path := spec.Base(v.set), field.NewPath("metadata", "annotations").Key(pub.SidecarSetBaseAnnotation)
	if v.set.Spec.UpdateStrategy.Type != pub.SidecarNotUpdate {
		v.refuse(field.Forbidden(spec.Path("updateStrategy", "type"), "a canary never updates pods; state NotUpdate"))
	}
	if v.old != nil && v.old.Annotations[pub.SidecarSetBaseAnnotation] != name {
		v.refuse(field.Forbidden(path, "cannot be added or changed on a canary; create another set"))
	}
	if !namePattern.MatchString(name) || name == v.set.Name {
		v.refuse(field.Invalid(path, name, "must name another SidecarSet, which this canary displaces"))
		return nil
	}
	var base v1beta1.SidecarSet
	switch err := v.Live.Get(ctx, client.ObjectKey{Name: name}, &base); {
	case apierrors.IsNotFound(err):
		v.refuse(field.Invalid(path, name, "no such SidecarSet; create the base first"))
	case err != nil:
		return fmt.Errorf("reading the base set: %w", err)
	case spec.IsCanary(&base):
		v.refuse(field.Invalid(path, name, "is a canary itself; name its base"))
	}
	return nil
}

func (v *verdict) checkPinAndWhitelist(ctx context.Context) error {
	source := settings.Source{Live: v.Live, Namespace: v.Namespace}
	v.refuse(v.checkWhitelist(ctx, source, v.set.Latest.Patches, spec.Path("patchPodMetadata"))...)
	pin, path := v.set.Spec.InjectionStrategy.Revision, spec.Path("injectionStrategy", "revision")
	if pin == nil {
		return nil
	}
	if pin.RevisionName == nil && pin.CustomVersion == nil {
		v.refuse(field.Required(path, "give revisionName or customVersion"))
		return nil
	}
	store := history.Store{Namespace: v.Namespace, Live: v.Live}
	stored, err := store.Pinned(ctx, v.set.SidecarSet)
	if errors.Is(err, history.ErrNoSuchRevision) {
		v.refuse(field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("%v; see kubectl get controllerrevisions -n %s -l %s=%s",
			err, v.Namespace, pub.SidecarSetNameLabel, v.set.Name)))
		return nil
	}
	if err != nil {
		return err
	}
	if pinned, err := spec.VersionOf(stored); err != nil {
		v.refuse(field.Invalid(path, field.OmitValueType{}, err.Error()))
	} else {
		v.refuse(v.checkWhitelist(ctx, source, pinned.Patches, path)...)
	}
	return nil
}
