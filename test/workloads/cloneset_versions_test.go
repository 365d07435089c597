package workloads

import (
	"testing"

	kruisev1alpha1 "github.com/openkruise/kruise-api/apps/v1alpha1"
	kruiseclient "github.com/openkruise/kruise-api/client/clientset/versioned"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func (s *scene) alphaView() *v1alpha1.CloneSet {
	s.Helper()
	set := &v1alpha1.CloneSet{}
	s.get(s.name, set)
	return set
}

func TestAnAlphaManifestIsStoredInBetaAndReadsBackUnmarked(t *testing.T) {
	s := parallel(t)
	s.create(`metadata: {labels: {` + pub.ExcludePreparingDeleteLabel + `: "true"}, annotations: {` + pub.PreDownloadTimeoutAnnotation + `: "60"}},
		spec: {replicas: 0, updateStrategy: {type: InPlaceIfPossible, partition: 50%}}`)
	stored := s.set().Spec
	suite.Same(s, "scaleStrategy", v1beta1.CloneSetScaleStrategy{EnablePVCReuse: true, ExcludePreparingDelete: true}, stored.ScaleStrategy)
	suite.Same(s, "updateStrategy", v1beta1.CloneSetUpdateStrategy{Type: pub.RollingUpdate, RollingUpdate: &v1beta1.CloneSetRollingUpdate{
		PodUpdatePolicy: pub.InPlaceIfPossible, Partition: new(intstr.Parse("50%")),
		MaxUnavailable: new(intstr.Parse("20%")), MaxSurge: new(intstr.Parse("0")),
		InPlaceUpdateStrategy: &pub.InPlaceUpdateStrategy{ImagePreDownloadTimeoutSeconds: new(int32(60))},
	}}, stored.UpdateStrategy)
	suite.Same(s, "annotations", []string{pub.PreDownloadTimeoutAnnotation}, sortedKeys(s.alphaView().Annotations))

	s.patch(`metadata: {labels: null, annotations: null}`)
	stored = s.set().Spec
	suite.Same(s, "excludePreparingDelete", false, stored.ScaleStrategy.ExcludePreparingDelete)
	suite.Same(s, "inPlaceUpdateStrategy", &pub.InPlaceUpdateStrategy{}, stored.UpdateStrategy.RollingUpdate.InPlaceUpdateStrategy)
}

func TestWritesThroughAlphaLoseNoBetaField(t *testing.T) {
	s := parallel(t)
	s.start(inBeta + `spec: {replicas: 0, scaleStrategy: {excludePreparingDelete: true}, updateStrategy: {type: OnDelete,
		rollingUpdate: {podUpdatePolicy: InPlaceOnly, maxUnavailable: 2, inPlaceUpdateStrategy: {imagePreDownloadParallelism: 3}}}}`)
	want := s.set().Spec
	unchanged := func(after string) {
		s.Helper()
		stored := s.set()
		suite.Same(s, "spec after "+after, want, stored.Spec)
		suite.Same(s, "annotations after "+after, nil, stored.Annotations)
	}

	s.Must(api.Status().Patch(s.Context(), s.alphaView(), client.RawPatch(types.MergePatchType, s.json(`status: {readyReplicas: 9}`))))
	unchanged("a status write")

	want.MinReadySeconds = 3
	s.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		view := s.alphaView()
		view.Spec.MinReadySeconds = 3
		return api.Update(s.Context(), view)
	}))
	unchanged("an update")

	want.Replicas = new(int32(1))
	s.kubectl("scale", "clonesets.v1alpha1.apps.kruise.io/web", "--replicas=1")
	unchanged("scaling")
}

func TestBetaShowsThatClaimsAreNotReused(t *testing.T) {
	s := parallel(t)
	s.create(`spec: {replicas: 0, scaleStrategy: {disablePVCReuse: true}}`)
	suite.Same(s, "enablePVCReuse", "false", s.kubectl("get", "clonesets.v1beta1.apps.kruise.io/web", "--output", "jsonpath={.spec.scaleStrategy.enablePVCReuse}"))
}

func TestTheTypedClientOfOpenKruiseDrivesARollout(t *testing.T) {
	s := parallel(t)
	clientset, err := kruiseclient.NewForConfig(cluster.Config())
	s.Must(err)
	sets, labels := clientset.AppsV1alpha1().CloneSets(s.namespace), map[string]string{"app": "web"}
	_, err = sets.Create(s.Context(), &kruisev1alpha1.CloneSet{ObjectMeta: s.meta(s.name), Spec: kruisev1alpha1.CloneSetSpec{
		Replicas:       new(int32(2)),
		Selector:       &metav1.LabelSelector{MatchLabels: labels},
		UpdateStrategy: kruisev1alpha1.CloneSetUpdateStrategy{Type: "InPlaceIfPossible"},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: oldImage}}},
		},
	}}, metav1.CreateOptions{})
	s.Must(err)
	before := s.settled()

	update := func(image string) (updated *kruisev1alpha1.CloneSet) {
		s.Must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			set, err := sets.Get(s.Context(), s.name, metav1.GetOptions{})
			s.Must(err)
			set.Spec.Template.Spec.Containers[0].Image = image
			updated, err = sets.Update(s.Context(), set, metav1.UpdateOptions{})
			return err
		}))
		return updated
	}
	suite.Same(s, "generation after writing back what was read", 1, update(oldImage).Generation)
	update(newImage)
	suite.Same(s, "updated pods", before.identities(), s.settled().running(newImage).identities())

	listed, err := sets.List(s.Context(), metav1.ListOptions{})
	s.Must(err)
	suite.Same(s, "updatedReadyReplicas", 2, listed.Items[0].Status.UpdatedReadyReplicas)
	scale, err := sets.GetScale(s.Context(), s.name, metav1.GetOptions{})
	s.Must(err)
	suite.Same(s, "scale", 2, scale.Status.Replicas)
	s.Must(sets.Delete(s.Context(), s.name, metav1.DeleteOptions{}))
	s.gone(before[0])
}
