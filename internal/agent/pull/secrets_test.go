package pull

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/image/task"
)

func TestAPullSeesOnlyTheSecretsOfTheLastNamespaceThatAsked(t *testing.T) {
	users := map[string]string{"of-a": "a/one", "of-b": "b/one,b/two", "of-b-three": "b/three", "direct": ""}
	get := func(_ context.Context, namespace, name string) (*corev1.Secret, error) {
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Type: corev1.SecretTypeDockercfg,
			Data: map[string][]byte{corev1.DockerConfigKey: fmt.Appendf(nil, `{"reg.test":{"username":%q}}`, name)},
		}
		if users[name] != "" {
			secret.Annotations = map[string]string{task.SourceAnnotation: "original", task.UsersAnnotation: users[name]}
		}
		return secret, nil
	}
	job := func(namespace, name string) corev1.ObjectReference {
		return corev1.ObjectReference{Kind: task.JobKind, Namespace: namespace, Name: name}
	}
	for _, c := range []struct {
		owned  bool
		owners []corev1.ObjectReference
		want   []string
	}{
		{false, nil, []string{"direct", "of-a", "of-b", "of-b-three"}},
		{true, nil, nil},
		{true, []corev1.ObjectReference{{Kind: task.PolicyKind}}, []string{"direct"}},
		{true, []corev1.ObjectReference{job("a", "one")}, []string{"of-a"}},
		{true, []corev1.ObjectReference{job("a", "one"), job("b", "two")}, []string{"of-b"}},
		{true, []corev1.ObjectReference{job("a", "one"), job("c", "one")}, nil},
		{true, []corev1.ObjectReference{job("secrets", "one")}, []string{"direct"}},
	} {
		want := wanted{owned: c.owned, owners: c.owners}
		for _, name := range slices.Sorted(maps.Keys(users)) {
			want.secrets = append(want.secrets, pub.PullSecretReference{Namespace: "secrets", Name: name})
		}
		keyring, _, err := newSecrets(get, clocktesting.NewFakeClock(time.Now())).keyring(t.Context(), want)
		var got []string
		for _, entry := range keyring {
			got = append(got, entry.Username)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v and %v, want %v", c.owners, got, err, c.want)
		}
	}
}

func TestADeletedCopyIsNotAskedForAgainAtOnce(t *testing.T) {
	reads, clock := 0, clocktesting.NewFakeClock(time.Now())
	s := newSecrets(func(_ context.Context, _, name string) (*corev1.Secret, error) {
		reads++
		return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}, clock)
	for attempt, want := range []int{1, 1, 2} {
		_, _, err := s.keyring(t.Context(), wanted{secrets: []pub.PullSecretReference{{Name: "gone", Mode: task.SharedMode}}})
		if err != nil || reads != want {
			t.Errorf("attempt %d: %d reads and %v, want %d", attempt, reads, err, want)
		}
		clock.Step(missMemory * 2 / 3)
	}
}
