// Package why finds what an object waits for, and follows each wait to its
// cause. Where a controller has a reason, that reason is the one given.
package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	eraser "refit.dev/refit/api/eraser/v1"
	policy "refit.dev/refit/api/policy/v1beta1"
	refit "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/cli/access"
)

// maxFollowed is how many pods or nodes of one wait are looked into.
const maxFollowed = 3

// Report is the answer for one object, and the output of `refit why -o json`.
type Report struct {
	// Object is KIND/NAME.
	Object    string    `json:"object"`
	Namespace string    `json:"namespace,omitempty"`
	Findings  []Finding `json:"findings"`
	// Notes say what could not be looked into.
	Notes []string `json:"notes,omitempty"`
}

// Finding is one thing that an object waits for, or has failed at.
type Finding struct {
	Object    string       `json:"object"`
	Namespace string       `json:"namespace,omitempty"`
	Reason    string       `json:"reason"`
	Message   string       `json:"message"`
	Pods      []string     `json:"pods,omitempty"`
	Nodes     []string     `json:"nodes,omitempty"`
	Since     *metav1.Time `json:"since,omitempty"`
	// Remedy is in words, and Command, for a POSIX shell, does it or shows more.
	Remedy  string    `json:"remedy,omitempty"`
	Command string    `json:"command,omitempty"`
	Causes  []Finding `json:"causes,omitempty"`
}

type inquiry struct {
	*access.Cluster
	now time.Time
	// visited keeps a chain from circling, and from telling of one object twice.
	visited sets.Set[types.UID]
	notes   []string
}

// Ask explains an object.
func Ask(ctx context.Context, cluster *access.Cluster, object client.Object) (Report, error) {
	q := &inquiry{Cluster: cluster, now: time.Now(), visited: sets.New[types.UID]()}
	findings, err := q.explain(ctx, object)
	if pod, isPod := object.(*corev1.Pod); isPod && err == nil {
		findings = append(findings, q.keepersOf(ctx, pod)...)
	}
	return Report{q.Name(object), object.GetNamespace(), append([]Finding{}, findings...), q.notes}, err
}

func (q *inquiry) explain(ctx context.Context, object client.Object) ([]Finding, error) {
	if q.visited.Has(object.GetUID()) {
		return nil, nil
	}
	q.visited.Insert(object.GetUID())
	if object.GetDeletionTimestamp() != nil {
		return []Finding{q.deletion(ctx, object)}, nil
	}
	var own []Finding
	switch object := object.(type) {
	case *corev1.Pod:
		return q.pod(ctx, object), nil
	case *v1beta1.CloneSet, *v1beta1.StatefulSet, *v1beta1.DaemonSet, *v1beta1.SidecarSet:
		return q.rollout(ctx, object)
	case *v1beta1.UnitedDeployment:
		return q.united(ctx, object)
	case *v1beta1.BroadcastJob, *v1beta1.AdvancedCronJob, *v1alpha1.EphemeralJob:
		return q.job(ctx, object), nil
	case *v1beta1.WorkloadSpread:
		return q.spread(ctx, object), nil
	case *v1beta1.PersistentPodState:
		return q.podState(ctx, object), nil
	case *policy.PodUnavailableBudget:
		own = q.budget(ctx, object)
	case *v1beta1.ContainerRecreateRequest:
		own = q.restart(ctx, object)
	case *v1beta1.ImagePullJob:
		own = q.pullJob(ctx, object)
	case *v1beta1.ImageListPullJob:
		own = q.pullList(ctx, object)
	case *v1beta1.NodeImage:
		own = q.pulls(ctx, object, "")
	case *v1alpha1.PodProbeMarker:
		own = q.marker(ctx, object)
	case *v1alpha1.NodePodProbe:
		own = q.probes(ctx, object, nil)
	case *eraser.ImageList:
		own = q.cleanupList(ctx, object)
	case *eraser.ImageJob:
		own = q.cleanupJob(ctx, object)
	case *refit.NodeCleanup:
		own = q.cleanup(ctx, object)
	case *refit.NodeImagePolicy:
		own = q.keptImages(ctx, object)
	case *refit.ImagePolicy:
		return q.imagePolicy(ctx, object), nil
	case *refit.NodeTopology:
		own = q.pins(ctx, object)
	case *refit.AffinityPolicy:
		own = q.affinityPolicy(ctx, object)
	}
	return slices.Concat(q.unobserved(ctx, object), q.conditions(object), own), nil
}

// follow explains another object. That it cannot be read spoils only this link of the chain.
func (q *inquiry) follow(ctx context.Context, blank client.Object, namespace, name string) []Finding {
	if name == "" || !q.read(ctx, blank, namespace, name) {
		return nil
	}
	return q.pursue(ctx, blank)
}

func (q *inquiry) pursue(ctx context.Context, object client.Object) []Finding {
	findings, err := q.explain(ctx, object)
	q.succeeded(err)
	return findings
}

func (q *inquiry) read(ctx context.Context, blank client.Object, namespace, name string) bool {
	return q.succeeded(q.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, blank))
}

func (q *inquiry) list(ctx context.Context, list client.ObjectList, options ...client.ListOption) bool {
	return q.succeeded(q.List(ctx, list, options...))
}

func (q *inquiry) succeeded(err error) bool {
	if err != nil && !apierrors.IsNotFound(err) {
		if note := "Not looked into: " + access.Plainly(err).Error(); !slices.Contains(q.notes, note) {
			q.notes = append(q.notes, note)
		}
	}
	return err == nil
}

func (q *inquiry) finding(object client.Object, reason, format string, args ...any) Finding {
	return Finding{Object: q.Name(object), Namespace: object.GetNamespace(), Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) since(times ...metav1.Time) Finding {
	if first := cmp.Or(times...); !first.IsZero() {
		f.Since = &first
	}
	return f
}

func (f Finding) advise(remedy, command string) Finding {
	f.Remedy, f.Command = remedy, command
	return f
}

func (f Finding) because(causes ...Finding) Finding {
	f.Causes = append(f.Causes, causes...)
	return f
}

func (f Finding) on(nodes ...string) Finding {
	f.Nodes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(nodes))), func(node string) bool { return node == "" })
	return f
}

func few[T any](items []T) []T { return items[:min(len(items), maxFollowed)] }
