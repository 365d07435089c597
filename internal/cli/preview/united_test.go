package preview

import (
	"math"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/forecast"
)

func TestAVastBuiltInSubsetIsCutShort(t *testing.T) {
	vast := new(int32(math.MaxInt32))
	for _, set := range []client.Object{&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: vast}}, &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: vast}}} {
		if w := previewNative(set, false, nil); !w.CutShort || len(w.Pods) != forecast.MaxLives {
			t.Errorf("%T: %d pods, cut short %t", set, len(w.Pods), w.CutShort)
		}
	}
}
