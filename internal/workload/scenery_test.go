package workload

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// countedReads knows only the pod named there.
type countedReads struct {
	client.Client
	reads int
}

func (c *countedReads) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if c.reads++; key.Name != "there" {
		return apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
	}
	object.SetName(key.Name)
	return nil
}

func TestARehearsalAsksForEachPodOnceHoweverOftenItPlans(t *testing.T) {
	server := &countedReads{}
	s := &scenery{Client: server}
	for range 3 {
		var pod corev1.Pod
		if err := s.Get(t.Context(), client.ObjectKey{Name: "there"}, &pod); err != nil || pod.Name != "there" {
			t.Errorf("got %q, %v", pod.Name, err)
		}
		if err := s.Get(t.Context(), client.ObjectKey{Name: "gone"}, &pod); !apierrors.IsNotFound(err) {
			t.Errorf("got %v for a missing pod", err)
		}
	}
	if server.reads != 2 {
		t.Errorf("%d reads for two pods", server.reads)
	}
}
