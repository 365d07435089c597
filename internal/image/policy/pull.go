package policy

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/overtaken"
)

const (
	conflictPause = 200 * time.Millisecond
	// settling gives the agent time to report an image that it has just pulled.
	settling   = 5 * time.Second
	retryPause = time.Minute
	taskLife   = 10 * 60
)

// pullMissing waits out disk pressure, under which the kubelet would only collect the images again.
func (v *visit) pullMissing(ctx context.Context) error {
	if v.seen == nil || len(v.seen.Missing) == 0 || hasTaint(v.node, corev1.TaintNodeDiskPressure) {
		return nil
	}
	image, err := v.Images.Get(ctx, v.node.Name)
	if err != nil {
		return err
	}
	if image == nil {
		// The agent has answered, so there is no need to wait out the delay of a new node.
		return overtaken.Ignore(v.client.Create(ctx, &v1beta1.NodeImage{ObjectMeta: metav1.ObjectMeta{Name: v.node.Name, Labels: v.node.Labels}}))
	}
	_, err = v.Images.Edit(ctx, image, func(image *v1beta1.NodeImage) {
		for id, policies := range v.wanted {
			if slices.Contains(v.seen.Missing, id.String()) && v.due(image, id) {
				v.dispatch(image, id, policies)
			}
		}
	})
	return overtaken.Ignore(err)
}

func (v *visit) due(image *v1beta1.NodeImage, id task.ID) bool {
	tag := id.In(&image.Spec)
	if tag == nil {
		return hasRoom(image, id)
	}
	entry := id.Answer(&image.Status, tag.Version)
	if !task.Finished(entry) {
		return false
	}
	if entry.Phase == pub.PullFailed {
		return v.Passed(entry.CompletionTime.Add(retryPause))
	}
	return v.Passed(entry.CompletionTime.Add(settling))
}

func hasRoom(image *v1beta1.NodeImage, id task.ID) bool {
	_, listed := image.Spec.Images[id.Repository]
	return listed || len(image.Spec.Images) < task.MaxRepositories
}

// dispatch starts a new version of a task that is absent or finished. The results of jobs stay theirs.
func (v *visit) dispatch(image *v1beta1.NodeImage, id task.ID, policies []policy) {
	if image.Spec.Images == nil {
		image.Spec.Images = map[string]pub.ImageSpec{}
	}
	repository, tag := image.Spec.Images[id.Repository], id.In(&image.Spec)
	if tag == nil {
		repository.Tags = append(repository.Tags, pub.ImageTagSpec{Tag: id.Tag, PullPolicy: &pub.ImageTagPullPolicy{TTLSecondsAfterFinished: new(int32(taskLife))}})
		tag = &repository.Tags[len(repository.Tags)-1]
	}
	if entry := id.Entry(&image.Status); entry != nil {
		task.Settle(tag, entry)
		tag.Version = max(tag.Version, entry.Version+1)
	}
	tag.OwnerReferences = slices.DeleteFunc(tag.OwnerReferences, task.IsPolicy)
	tag.EarlierResults = slices.DeleteFunc(tag.EarlierResults, func(result pub.EarlierPullResult) bool { return !task.OwnedBy(tag, result.Owner) })
	tag.CreatedAt, tag.ImagePullPolicy = new(metav1.NewTime(v.Now)), pub.PullIfNotPresent
	for _, p := range policies {
		tag.OwnerReferences = append(tag.OwnerReferences, corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: task.PolicyKind, Name: p.Name, UID: p.UID})
		for _, name := range p.Spec.PullSecrets {
			if secret := (pub.PullSecretReference{Namespace: v.SecretNamespace, Name: name}); !slices.Contains(repository.PullSecrets, secret) {
				repository.PullSecrets = append(repository.PullSecrets, secret)
			}
		}
	}
	image.Spec.Images[id.Repository] = repository
}
