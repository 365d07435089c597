package restart

import (
	"math"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
)

func TestOverdue(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		phase    pub.RecreatePhase
		deadline *int64
		age      time.Duration
		reason   string
		wait     time.Duration
	}{
		{age: 10 * time.Second, wait: 50 * time.Second},
		{age: time.Minute, reason: "daemon has not responded for a long time"},
		{deadline: new(int64(15)), age: 10 * time.Second, wait: 5 * time.Second},
		{deadline: new(int64(math.MaxInt64)), age: 10 * time.Second, wait: 50 * time.Second},
		{phase: pub.RecreatePending, age: time.Hour},
		{phase: pub.RecreatePending, deadline: new(int64(3)), age: 3 * time.Second, reason: "recreating has exceeded the activeDeadlineSeconds"},
	} {
		var r request
		r.CreationTimestamp, r.Spec.ActiveDeadlineSeconds, r.Status.Phase = metav1.NewTime(now.Add(-c.age)), c.deadline, c.phase
		if reason, wait := overdue(&r, now); reason != c.reason || wait != c.wait {
			t.Errorf("%+v: got %q and %s", c, reason, wait)
		}
	}
}

func TestWithoutTheGateRequestsAreRefusedButFinalizersCanGo(t *testing.T) {
	gates, err := features.Parse("KruiseDaemon=false")
	if err != nil {
		t.Fatal(err)
	}
	var review admission.Request
	review.Operation, review.Object.Raw = admissionv1.Create, []byte(`{"spec":{"podName":"web"}}`)
	if got := (Admitter{Gates: gates}).Handle(t.Context(), review).Result; got.Code != 403 || got.Message != "feature-gate KruiseDaemon is not enabled" {
		t.Errorf("a creation got %v", got)
	}
	review.Operation, review.OldObject.Raw = admissionv1.Update, []byte(`{"metadata":{"finalizers":["a"]},"spec":{"podName":"web"}}`)
	if got := (Admitter{Gates: gates}).Handle(t.Context(), review); !got.Allowed {
		t.Errorf("an update got %v", got.Result)
	}
}
