package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

func jobKinds() []runtime.Object {
	return []runtime.Object{
		&BroadcastJob{}, &BroadcastJobList{},
		&AdvancedCronJob{}, &AdvancedCronJobList{},
		&EphemeralJob{}, &EphemeralJobList{},
	}
}
