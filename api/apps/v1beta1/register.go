// Package v1beta1 is version v1beta1 of group apps.kruise.io.
//
// +kubebuilder:object:generate=true
// +groupName=apps.kruise.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/refit/api/apps/pub"
)

// GroupVersion identifies this package's types.
var GroupVersion = schema.GroupVersion{Group: pub.Group, Version: "v1beta1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &CloneSet{}, &CloneSetList{}, &StatefulSet{}, &StatefulSetList{}, &DaemonSet{}, &DaemonSetList{})
	scheme.AddKnownTypes(GroupVersion, &UnitedDeployment{}, &UnitedDeploymentList{}, &ResourceDistribution{}, &ResourceDistributionList{})
	scheme.AddKnownTypes(GroupVersion, imageKinds()...)
	scheme.AddKnownTypes(GroupVersion, jobKinds()...)
	scheme.AddKnownTypes(GroupVersion, restartKinds()...)
	scheme.AddKnownTypes(GroupVersion, &SidecarSet{}, &SidecarSetList{})
	scheme.AddKnownTypes(GroupVersion, &WorkloadSpread{}, &WorkloadSpreadList{}, &PersistentPodState{}, &PersistentPodStateList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
