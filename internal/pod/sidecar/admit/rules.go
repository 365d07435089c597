package admit

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/sidecar/expr"
	"refit.dev/refit/internal/pod/sidecar/inject"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
	"refit.dev/refit/internal/workload/review"
)

// eachContainer visits both lists.
func eachContainer(content *spec.Content, visit func(c *spec.Container, path *field.Path, init bool)) {
	for i := range content.InitContainers {
		visit(&content.InitContainers[i], spec.Path("initContainers").Index(i), true)
	}
	for i := range content.Containers {
		visit(&content.Containers[i], spec.Path("containers").Index(i), false)
	}
}

func checkStrategy(set *spec.Set) (faults field.ErrorList) {
	strategy, path := &set.Spec.UpdateStrategy, spec.Path("updateStrategy")
	if strategy.Type != pub.SidecarRollingUpdate {
		return nil
	}
	if len(set.Latest.Natives()) > 0 {
		faults = append(faults, field.Forbidden(path.Child("type"), "a native sidecar cannot be updated in place, so RollingUpdate is not supported; state NotUpdate"))
	}
	if strategy.Selector != nil {
		faults = append(faults, rolloutvalidation.Selector(strategy.Selector, path.Child("selector"))...)
		if strategy.Partition != nil && *strategy.Partition != intstr.FromInt32(0) {
			faults = append(faults, field.Forbidden(path, "partition and selector cannot be used together; remove one"))
		}
	}
	for _, amount := range []struct {
		name  string
		value *intstr.IntOrString
	}{{"partition", strategy.Partition}, {"maxUnavailable", strategy.MaxUnavailable}} {
		if amount.value == nil {
			continue
		}
		_, problems := rolloutvalidation.NonNegativeAmount(*amount.value, 100, path.Child(amount.name))
		if len(problems) == 0 && amount.value.Type == intstr.String && len(validation.IsValidPercent(amount.value.StrVal)) > 0 {
			problems = append(problems, field.Invalid(path.Child(amount.name), amount.value.StrVal, `must be a whole percentage such as "20%"`))
		}
		faults = append(faults, problems...)
	}
	return slices.Concat(faults,
		rolloutvalidation.Priority(strategy.PriorityStrategy, path.Child("priorityStrategy")),
		rolloutvalidation.Scatter(strategy.ScatterStrategy, path.Child("scatterStrategy")))
}

func checkContent(content *spec.Content) (faults field.ErrorList) {
	if len(content.Containers)+len(content.InitContainers) == 0 {
		faults = append(faults, field.Required(spec.Path("containers"), "no container or initContainer defined for SidecarSet; give at least one"))
	}
	eachContainer(content, func(c *spec.Container, path *field.Path, init bool) {
		if c.ResourcesPolicy != nil {
			faults = append(faults, checkResourcesPolicy(c, path.Child("resourcesPolicy"), init)...)
		}
		if init {
			return
		}
		faults = slices.Concat(faults,
			review.OneOf(path.Child("podInjectPolicy"), c.PodInjectPolicy, pub.BeforeAppContainer, pub.AfterAppContainer),
			review.OneOf(path.Child("shareVolumePolicy", "type"), c.ShareVolumePolicy.Type, pub.SharingEnabled, pub.SharingDisabled))
		for i, transfer := range c.TransferEnv {
			if from := transfer.SourceContainerNameFrom; from != nil && from.FieldRef != nil &&
				(from.FieldRef.APIVersion != "v1" || !inject.MetadataField.MatchString(from.FieldRef.FieldPath)) {
				faults = append(faults, field.Invalid(path.Child("transferEnv").Index(i).Child("sourceContainerNameFrom", "fieldRef"), from.FieldRef.FieldPath,
					"must be metadata.labels['KEY'] or metadata.annotations['KEY'], in apiVersion v1"))
			}
		}
	})
	patched := sets.New[string]()
	for i, patch := range content.Patches {
		path := spec.Path("patchPodMetadata").Index(i).Child("annotations")
		if len(patch.Annotations) == 0 {
			faults = append(faults, field.Required(path, "give at least one annotation, or remove the entry"))
		}
		faults = append(faults, apivalidation.ValidateAnnotations(patch.Annotations, path)...)
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			if patched.Has(key) {
				faults = append(faults, field.Invalid(path, key, "is patched by an earlier entry; list each key once"))
			}
			patched.Insert(key)
		}
	}
	return faults
}

// misspellings finds unknown values that OpenKruise admits. They act as the default.
func misspellings(set *spec.Set) field.ErrorList {
	faults := review.OneOf(spec.Path("updateStrategy", "type"), set.Spec.UpdateStrategy.Type, pub.SidecarRollingUpdate, pub.SidecarNotUpdate)
	eachContainer(set.Latest.Content, func(c *spec.Container, path *field.Path, init bool) {
		faults = append(faults, review.OneOf(path.Child("upgradeStrategy", "upgradeType"), c.UpgradeStrategy.UpgradeType, pub.ColdUpgrade, pub.HotUpgrade)...)
		if init {
			faults = append(faults, review.OneOf(path.Child("podInjectPolicy"), c.PodInjectPolicy, pub.BeforeAppContainer, pub.AfterAppContainer)...)
		}
	})
	for i, patch := range set.Latest.Patches {
		path := spec.Path("patchPodMetadata").Index(i).Child("patchPolicy")
		faults = append(faults, review.OneOf(path, patch.PatchPolicy, pub.PatchRetain, pub.PatchOverwrite, pub.PatchMergeJSON)...)
	}
	return faults
}

func checkResourcesPolicy(c *spec.Container, path *field.Path, init bool) (faults field.ErrorList) {
	policy := c.ResourcesPolicy
	if len(c.Resources.Limits)+len(c.Resources.Requests) > 0 {
		faults = append(faults, field.Forbidden(path, "resourcesPolicy and resources cannot be used together; remove one"))
	}
	if init && !spec.Native(&c.Container) {
		faults = append(faults, field.Forbidden(path, "among init containers only native sidecars can have one; set restartPolicy to Always, or use resources"))
	}
	if _, err := regexp.Compile(policy.TargetContainersNameRegex); err != nil {
		faults = append(faults, field.Invalid(path.Child("targetContainersNameRegex"), policy.TargetContainersNameRegex, err.Error()))
	}
	if policy.ResourcesExpr.Limits == nil && policy.ResourcesExpr.Requests == nil {
		faults = append(faults, field.Required(path.Child("resourcesExpr"), "give limits or requests"))
	}
	return faults
}

// podBlockers finds what would refuse, or never update, every pod that the set selects.
func podBlockers(content *spec.Content) (faults field.ErrorList) {
	names := sets.New[string]()
	eachContainer(content, func(c *spec.Container, _ *field.Path, _ bool) { names.Insert(c.Name) })
	eachContainer(content, func(c *spec.Container, path *field.Path, _ bool) {
		if c.ResourcesPolicy != nil {
			for _, e := range inject.Expressions(c.ResourcesPolicy, path.Child("resourcesPolicy")) {
				if err := expr.Check(e.Text, string(e.Resource)); err != nil {
					faults = append(faults, field.Invalid(e.Path, e.Text[:min(len(e.Text), expr.MaxLength)], err.Error()))
				}
			}
		}
		if !c.Hot() {
			return
		}
		if c.UpgradeStrategy.HotUpgradeEmptyImage == "" {
			faults = append(faults, field.Required(path.Child("upgradeStrategy", "hotUpgradeEmptyImage"), "HotUpgrade needs an image for the idle container"))
		}
		if slots := c.NamesInPod(); len(slots[0]) > validation.DNS1123LabelMaxLength || names.HasAny(slots...) {
			faults = append(faults, field.Invalid(path.Child("name"), c.Name, "HotUpgrade appends -1 and -2, so it must be at most 61 characters, and those names free"))
		}
		if slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 }) {
			faults = append(faults, field.Forbidden(path.Child("ports"), "the two containers of HotUpgrade cannot have the same hostPort; remove it"))
		}
	})
	for i, patch := range content.Patches {
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			if patch.PatchPolicy == pub.PatchMergeJSON && !json.Valid([]byte(patch.Annotations[key])) {
				faults = append(faults, field.Invalid(spec.Path("patchPodMetadata").Index(i).Child("annotations").Key(key), field.OmitValueType{}, "MergePatchJson needs JSON"))
			}
		}
	}
	return faults
}

func checkContainerChanges(old, containers []spec.Container) (faults field.ErrorList) {
	for i, c := range containers {
		path := spec.Path("containers").Index(i)
		switch was := slices.IndexFunc(old, func(o spec.Container) bool { return o.Name == c.Name }); {
		case was < 0:
			faults = append(faults, field.Invalid(path.Child("name"), c.Name, "containers cannot be added or renamed, as running pods could not get them; create another SidecarSet"))
		case old[was].UpgradeStrategy.UpgradeType != c.UpgradeStrategy.UpgradeType:
			faults = append(faults, field.Forbidden(path.Child("upgradeStrategy", "upgradeType"), "is immutable; restore it, or create another SidecarSet"))
		}
	}
	return faults
}

// asPod puts the content in the kind of pod that its settings call for.
func asPod(content *spec.Content) corev1.PodSpec {
	pod := corev1.Pod{Spec: corev1.PodSpec{Volumes: content.Volumes}}
	eachContainer(content, func(c *spec.Container, _ *field.Path, init bool) {
		if init {
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, c.Container)
		} else {
			pod.Spec.Containers = append(pod.Spec.Containers, c.Container)
		}
		if inject.HostProcess(&pod, &c.Container) {
			pod.Spec.HostNetwork = true
			pod.Spec.SecurityContext = &corev1.PodSecurityContext{WindowsOptions: &corev1.WindowsSecurityContextOptions{HostProcess: new(true)}}
		}
		if c.Lifecycle != nil && c.Lifecycle.StopSignal != nil {
			if pod.Spec.OS = (&corev1.PodOS{Name: corev1.Linux}); c.SecurityContext != nil && c.SecurityContext.WindowsOptions != nil {
				pod.Spec.OS.Name = corev1.Windows
			}
		}
	})
	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{Name: "refit-stand-in", Image: "stand-in"}}
	}
	return pod.Spec
}
