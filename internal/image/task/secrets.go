package task

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Annotations of the copies of pull secrets.
const (
	// SourceAnnotation is the namespace and name of the original.
	SourceAnnotation = "imagepulljobs.kruise.io/source-key"
	// UsersAnnotation lists the namespace and name of each job that uses the copy.
	UsersAnnotation = "imagepulljobs.kruise.io/references"
	// ModeAnnotation is SharedMode, except on copies of older operators.
	ModeAnnotation = "imagepulljobs.kruise.io/mode"
	SharedMode     = "batch"
)

// Users reads UsersAnnotation.
func Users(annotations map[string]string) []string {
	return strings.FieldsFunc(annotations[UsersAnnotation], func(r rune) bool { return r == ',' })
}

// RegistryKey is where a Secret of that type keeps registry credentials. It is
// empty for the types that keep none.
func RegistryKey(kind corev1.SecretType) string {
	switch kind {
	case corev1.SecretTypeDockerConfigJson:
		return corev1.DockerConfigJsonKey
	case corev1.SecretTypeDockercfg:
		return corev1.DockerConfigKey
	default:
		return ""
	}
}
