package listjob

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/task"
)

const (
	kind      = "ImageListPullJob"
	hashLabel = appsv1.ControllerRevisionHashLabelKey
	// maxNamePrefix keeps names as short as those that the API server generates.
	maxNamePrefix = 54
)

// plan brings a list's children in line with its spec.
type plan struct {
	hash                 string
	keep, create, remove []*v1beta1.ImagePullJob
}

// decide compares children by their specs, so the hash only labels them.
func decide(list *v1beta1.ImageListPullJob, children []v1beta1.ImagePullJob) (plan, error) {
	template := pub.ImagePullJobSpec{ImagePullJobTemplate: *list.Spec.ImagePullJobTemplate.DeepCopy()}
	task.DefaultJob(&template)
	encoded, err := json.Marshal(template)
	if err != nil {
		return plan{}, err
	}
	p := plan{hash: digest(string(encoded))}
	served := map[string]bool{}
	for _, image := range list.Spec.Images {
		served[image] = false
	}
	slices.SortFunc(children, func(a, b v1beta1.ImagePullJob) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	for i := range children {
		child := &children[i]
		spec := child.Spec.DeepCopy()
		task.DefaultJob(spec)
		switch done, wanted := served[spec.Image]; {
		case child.DeletionTimestamp != nil:
		case wanted && !done && equality.Semantic.DeepEqual(spec.ImagePullJobTemplate, template.ImagePullJobTemplate):
			served[spec.Image] = true
			p.keep = append(p.keep, child)
		default:
			p.remove = append(p.remove, child)
		}
	}
	for _, image := range list.Spec.Images {
		if !served[image] {
			served[image] = true
			p.create = append(p.create, newChild(list, image, p.hash))
		}
	}
	return p, nil
}

// newChild derives the name, so that a lagging cache cannot cause a second child.
func newChild(list *v1beta1.ImageListPullJob, image, hash string) *v1beta1.ImagePullJob {
	prefix := strings.TrimRight(list.Name[:min(len(list.Name), maxNamePrefix)], ".") + "-"
	return &v1beta1.ImagePullJob{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       list.Namespace,
			GenerateName:    prefix,
			Name:            prefix + digest(fmt.Sprintln(list.UID, image, hash)),
			Labels:          map[string]string{hashLabel: hash},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(list, v1beta1.GroupVersion.WithKind(kind))},
		},
		Spec: pub.ImagePullJobSpec{Image: image, ImagePullJobTemplate: *list.Spec.ImagePullJobTemplate.DeepCopy()},
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5]))
}

// statusOf takes the failures of the children and of those that were refused.
func statusOf(list *v1beta1.ImageListPullJob, p plan, failures []pub.FailedImageStatus, now time.Time) pub.ImageListPullJobStatus {
	status := pub.ImageListPullJobStatus{
		StartTime: cmp.Or(list.Status.StartTime, new(metav1.NewTime(now))),
		Desired:   int32(len(p.keep) + len(p.create)),
		FailedImageStatuses: slices.SortedFunc(slices.Values(failures), func(a, b pub.FailedImageStatus) int {
			return strings.Compare(a.Name, b.Name)
		}),
	}
	for _, child := range p.keep {
		counts := child.Status
		if counts.StartTime == nil {
			continue
		}
		if counts.Active > 0 {
			status.Active++
		}
		if counts.Succeeded+counts.Failed == counts.Desired {
			status.Completed++
		}
		if counts.Succeeded == counts.Desired {
			status.Succeeded++
		}
	}
	if list.Spec.CompletionPolicy.Type != pub.CompleteNever && status.Completed == status.Desired {
		status.CompletionTime = new(metav1.NewTime(now))
	}
	return status
}
