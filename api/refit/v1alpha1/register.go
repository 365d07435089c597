// Package v1alpha1 is version v1alpha1 of group refit.dev, which holds Refit's own kinds.
//
// +kubebuilder:object:generate=true
// +groupName=refit.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this package's types.
var GroupVersion = schema.GroupVersion{Group: "refit.dev", Version: "v1alpha1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, imageKinds()...)
	scheme.AddKnownTypes(GroupVersion, affinityKinds()...)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
