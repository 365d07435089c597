package workloads

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/test/suite"
)

func TestAFollowUpWriteOutlastsAKubeletsStatusButNoOtherChange(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {replicas: 1, template: {metadata: {annotations: {note: "<é & \u2028>"}}}}`)
	seen := &corev1.Pod{}
	s.get(s.pods().names()[0], seen)
	followUp := func(image string) error {
		patch, err := podedit.Edit(func(pod *corev1.Pod, _ time.Time) { pod.Spec.Containers[0].Image = image }).FollowUp(seen, time.Now())
		s.Must(err)
		return patch.Explain(seen, api.Patch(s.Context(), seen.DeepCopy(), client.RawPatch(patch.Type, patch.Body), client.DryRunAll))
	}

	reported := seen.DeepCopy()
	reported.Status.Message = "news"
	s.Must(api.Status().Patch(s.Context(), reported, client.MergeFrom(seen)))
	s.Must(followUp("lab.test/app:2"))
	if err := followUp(" padded "); !apierrors.IsInvalid(err) {
		t.Errorf("a refused image gave %v", err)
	}
	s.patchPod(seen.DeepCopy(), `labels: {tier: b}`)
	if err := followUp("lab.test/app:2"); !apierrors.IsConflict(err) {
		t.Errorf("after a change of labels: %v", err)
	}
}

func TestAHolderOutlastsTheOpeningOfANewPodsGates(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.start(`spec: {replicas: 1}`)
	pod := &corev1.Pod{}
	write := func(render func(*corev1.Pod, time.Time) (*podedit.Patch, error)) error {
		s.get(s.pods().names()[0], pod)
		patch, err := render(pod, time.Now())
		s.Must(err)
		return api.Status().Patch(s.Context(), pod, client.RawPatch(patch.Type, patch.Body))
	}
	hold := podedit.Edit(func(pod *corev1.Pod, now time.Time) {
		podedit.Hold(pod, podedit.Holder{UserAgent: "Other", Key: "first"}, now)
	})
	s.Eventually(func() error { return write(hold.Patch) })
	s.Must(write(podedit.FirstGates))
	s.Eventually(func() error {
		s.get(pod.Name, pod)
		return suite.Differs("gate", corev1.ConditionFalse, podedit.Condition(pod, pub.KruisePodReady).Status)
	})
}
