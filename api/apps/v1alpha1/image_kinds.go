package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

func imageKinds() []runtime.Object {
	return []runtime.Object{
		&NodeImage{}, &NodeImageList{},
		&ImagePullJob{}, &ImagePullJobList{},
		&ImageListPullJob{}, &ImageListPullJobList{},
	}
}
