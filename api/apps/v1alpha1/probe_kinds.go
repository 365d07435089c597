package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

func probeKinds() []runtime.Object {
	return []runtime.Object{&PodProbeMarker{}, &PodProbeMarkerList{}, &NodePodProbe{}, &NodePodProbeList{}}
}
