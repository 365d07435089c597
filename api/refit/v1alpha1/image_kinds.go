package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

func imageKinds() []runtime.Object {
	return []runtime.Object{
		&ImagePolicy{}, &ImagePolicyList{},
		&NodeImagePolicy{}, &NodeImagePolicyList{},
		&NodeCleanup{}, &NodeCleanupList{},
	}
}
