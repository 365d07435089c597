// Package v1 is version v1 of group eraser.sh.
//
// +kubebuilder:object:generate=true
// +groupName=eraser.sh
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this package's types.
var GroupVersion = schema.GroupVersion{Group: "eraser.sh", Version: "v1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ImageList{}, &ImageListList{}, &ImageJob{}, &ImageJobList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
