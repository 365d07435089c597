package v1beta1

import "k8s.io/apimachinery/pkg/runtime"

func restartKinds() []runtime.Object {
	return []runtime.Object{&ContainerRecreateRequest{}, &ContainerRecreateRequestList{}}
}
