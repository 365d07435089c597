package v1alpha1_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

func imageKindRoundTrips[A, B any, Alpha interface {
	*A
	conversion.Convertible
}, Beta interface {
	*B
	conversion.Hub
}](t *testing.T) {
	t.Helper()
	for seed := range int64(100) {
		beta, alpha, back := Beta(random[B](t, seed)), Alpha(new(A)), Beta(new(B))
		if err := alpha.ConvertFrom(beta); err != nil {
			t.Fatal(err)
		}
		if err := Alpha(sent[A](t, alpha)).ConvertTo(back); err != nil {
			t.Fatal(err)
		}
		same(t, fmt.Sprintf("%T of seed %d", beta, seed), beta, back)
		same(t, fmt.Sprintf("%T of seed %d", alpha, seed), Alpha(random[A](t, seed)), alpha)
		same(t, fmt.Sprintf("%T of seed %d, up and down", alpha, seed), random[A](t, seed), toAlpha[A](t, Beta(toBeta[B](t, Alpha(random[A](t, seed))))))
	}
}

func TestImageKindsConvertWithoutLoss(t *testing.T) {
	imageKindRoundTrips[v1alpha1.NodeImage, v1beta1.NodeImage](t)
	imageKindRoundTrips[v1alpha1.ImagePullJob, v1beta1.ImagePullJob](t)
	imageKindRoundTrips[v1alpha1.ImageListPullJob, v1beta1.ImageListPullJob](t)
}
