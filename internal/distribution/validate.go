package distribution

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// faults applies the API server's rules for the resource's kind. A dry run would
// also meet the quotas and policies of whatever namespace it was made in.
func (r *resource) faults() field.ErrorList {
	meta, path := r.meta, resourcePath()
	meta.Namespace = metav1.NamespaceDefault
	faults := apivalidation.ValidateObjectMeta(&meta, true, apivalidation.NameIsDNSSubdomain, path.Child("metadata"))
	if metav1.GetControllerOf(&meta) != nil {
		faults = append(faults, field.Forbidden(path.Child("metadata", "ownerReferences"), "the ResourceDistribution controls every copy; remove controller: true"))
	}
	size := 0
	keys := slices.AppendSeq(slices.Collect(maps.Keys(r.text)), maps.Keys(r.binary))
	slices.Sort(keys)
	for i, key := range keys {
		if i > 0 && keys[i-1] == key {
			faults = append(faults, field.Invalid(path.Child("data"), key, "the key is in binaryData too; keep one"))
			continue
		}
		size += len(r.text[key]) + len(r.binary[key])
		for _, problem := range validation.IsConfigMapKey(key) {
			faults = append(faults, field.Invalid(path.Child("data"), key, problem))
		}
	}
	if size > corev1.MaxSecretSize {
		faults = append(faults, field.Invalid(path.Child("data"), field.OmitValueType{}, fmt.Sprintf("has %d bytes, but may have at most %d", size, corev1.MaxSecretSize)))
	}
	return append(faults, r.typeFaults()...)
}

func (r *resource) typeFaults() (faults field.ErrorList) {
	has := func(key string) bool { _, present := r.binary[key]; return present }
	require := func(met bool, path *field.Path) {
		if !met {
			faults = append(faults, field.Required(path, "a Secret of type "+string(r.secretType)+" needs it"))
		}
	}
	data := resourcePath().Child("data")
	requireJSON := func(key string) {
		var object map[string]json.RawMessage
		if require(has(key), data.Key(key)); has(key) && json.Unmarshal(r.binary[key], &object) != nil {
			faults = append(faults, field.Invalid(data.Key(key), field.OmitValueType{}, "must be a JSON object, without a byte order mark"))
		}
	}
	switch r.secretType {
	case corev1.SecretTypeServiceAccountToken:
		require(r.meta.Annotations[corev1.ServiceAccountNameKey] != "", resourcePath().Child("metadata", "annotations").Key(corev1.ServiceAccountNameKey))
	case corev1.SecretTypeDockercfg:
		requireJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		requireJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		require(has(corev1.BasicAuthUsernameKey) || has(corev1.BasicAuthPasswordKey), data.Key(corev1.BasicAuthUsernameKey))
	case corev1.SecretTypeSSHAuth:
		require(len(r.binary[corev1.SSHAuthPrivateKey]) > 0, data.Key(corev1.SSHAuthPrivateKey))
	case corev1.SecretTypeTLS:
		require(has(corev1.TLSCertKey), data.Key(corev1.TLSCertKey))
		require(has(corev1.TLSPrivateKeyKey), data.Key(corev1.TLSPrivateKeyKey))
	}
	return faults
}

// changeFaults refuses the edits that no existing copy could follow.
func (r *resource) changeFaults(old *resource) field.ErrorList {
	const remedy = "; create another ResourceDistribution instead"
	switch {
	case r.kind != old.kind || r.meta.Name != old.meta.Name:
		return field.ErrorList{field.Forbidden(resourcePath(), "resource apiVersion, kind, and name are immutable"+remedy)}
	case r.secretType != old.secretType:
		return field.ErrorList{field.Forbidden(resourcePath().Child("type"), "a Secret's type is immutable"+remedy)}
	case old.immutable && !r.equal(old.content):
		return field.ErrorList{field.Forbidden(resourcePath().Child("data"), "the copies are immutable"+remedy)}
	default:
		return nil
	}
}

func targetFaults(spec v1beta1.DistributionTargets, selectorField string) field.ErrorList {
	path := field.NewPath("spec", "targets")
	faults := metav1validation.ValidateLabelSelector(&spec.NamespaceSelector, metav1validation.LabelSelectorValidationOptions{}, path.Child(selectorField))
	check := func(list pub.DistributionNamespaces, path *field.Path, others pub.DistributionNamespaces) {
		contrary := namesIn(others)
		for i, namespace := range list.List {
			at := path.Child("list").Index(i).Child("name")
			for _, problem := range apivalidation.ValidateNamespaceName(namespace.Name, false) {
				faults = append(faults, field.Invalid(at, namespace.Name, problem))
			}
			if contrary.Has(namespace.Name) {
				faults = append(faults, field.Invalid(at, namespace.Name, "ambiguous targets: it is both included and excluded; keep it in one list"))
			}
		}
	}
	check(spec.IncludedNamespaces, path.Child("includedNamespaces"), pub.DistributionNamespaces{})
	check(spec.ExcludedNamespaces, path.Child("excludedNamespaces"), spec.IncludedNamespaces)
	return faults
}
