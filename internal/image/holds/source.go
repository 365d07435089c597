// Package holds gathers what only the manager knows of the images that a node must
// keep: settings, exclusions, pull jobs, policies and revisions. It reads from the
// API server, as a cache may lack the very object that was written to protect an image.
package holds

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/is"
)

// MaxBytes bounds a briefing, and a request, so that a NodeCleanup fits the API server's limit.
const MaxBytes = 384 << 10

// Options configure a Source.
type Options struct {
	Client client.Client
	Live   client.Reader
	// Namespace holds the configuration, under ConfigName, and the exclusion lists.
	Namespace, ConfigName string
	// PullJobs is false while their gate is off.
	PullJobs bool
	Recorder record.EventRecorder
}

// Source is safe for concurrent use.
type Source struct {
	Options
	settings reading[*Settings]
	wishes   reading[*wishes]
	// histories has a reading of revisions for each namespace that was asked for lately.
	histories *cache.Expiring
}

// New reads nothing yet.
func New(options Options) *Source { return &Source{Options: options, histories: cache.NewExpiring()} }

// wishes is what the cluster's objects want kept, on whichever node.
type wishes struct {
	excluded []string
	pulls    []pull
	policies []v1alpha1.ImagePolicy
}

type pull struct {
	images  []string
	holder  string
	selects func(*corev1.Node) bool
}

// Brief says what held the node's images at some time after the moment.
func (s *Source) Brief(ctx context.Context, node *corev1.Node, moment time.Time) (*v1alpha1.Briefing, error) {
	settings, err := s.Settings(ctx, moment)
	if err != nil {
		return nil, err
	}
	if settings.Unusable != nil {
		return nil, settings.Unusable
	}
	wished, err := s.wishes.since(moment, func() (*wishes, error) { return s.readWishes(ctx) })
	if err != nil {
		return nil, err
	}
	briefing := &v1alpha1.Briefing{Excluded: wished.excluded, RuntimeAddress: settings.Runtime.Address}
	if settings.Runtime.WindowsAddress != nil {
		briefing.WindowsRuntimeAddress = *settings.Runtime.WindowsAddress
	}
	held := sets.New[string]()
	hold := func(reason v1alpha1.KeepReason, holder string, images ...string) {
		for _, image := range images {
			if !held.Has(image) {
				held.Insert(image)
				briefing.Holds = append(briefing.Holds, v1alpha1.Hold{Image: image, Reason: reason, Holder: holder})
			}
		}
	}
	var revisions int32
	for _, policy := range wished.policies {
		if protects(policy.Spec.NodeSelector, node) {
			hold(v1alpha1.KeptByPolicy, "ImagePolicy "+policy.Name, policy.Spec.Keep...)
			revisions = max(revisions, policy.Spec.KeepRevisions)
		}
	}
	for _, p := range wished.pulls {
		if p.selects(node) {
			hold(v1alpha1.KeptForPull, p.holder, p.images...)
		}
	}
	tasks, err := s.unfinishedTasks(ctx, node.Name)
	if err != nil {
		return nil, err
	}
	hold(v1alpha1.KeptForPull, "NodeImage "+node.Name, tasks...)
	recent, err := s.recentRevisions(ctx, node.Name, int(revisions), moment)
	if err != nil {
		return nil, err
	}
	for _, revision := range recent {
		hold(v1alpha1.KeptAsRevision, revision.name, revision.images...)
	}
	if text, _ := json.Marshal(briefing); len(text) > MaxBytes { // API types always encode
		return nil, fmt.Errorf("%w: %d exclusions and %d held images take more than %d KiB; use patterns that end in /* or :*",
			ErrUnusable, len(briefing.Excluded), len(briefing.Holds), MaxBytes>>10)
	}
	return briefing, nil
}

// protects takes a selector that cannot be read to mean every node.
func protects(selector *metav1.LabelSelector, node *corev1.Node) bool {
	parsed, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
	return err != nil || parsed.Matches(labels.Set(node.Labels))
}

func (s *Source) readWishes(ctx context.Context) (*wishes, error) {
	excluded, _, err := s.exclusions(ctx)
	if err != nil {
		return nil, err
	}
	var policies v1alpha1.ImagePolicyList
	if err := s.Live.List(ctx, &policies); err != nil {
		return nil, fmt.Errorf("reading ImagePolicies: %w", err)
	}
	wished := &wishes{excluded: excluded, policies: policies.Items}
	if s.PullJobs {
		if wished.pulls, err = s.readPulls(ctx); err != nil {
			return nil, fmt.Errorf("reading pull jobs: %w", err)
		}
	}
	return wished, nil
}

// readPulls counts a job on all its nodes, also those that it has finished or not yet asked.
func (s *Source) readPulls(ctx context.Context) ([]pull, error) {
	var jobs v1beta1.ImagePullJobList
	var lists v1beta1.ImageListPullJobList
	if err := cmp.Or(s.Live.List(ctx, &lists), s.Live.List(ctx, &jobs)); err != nil {
		return nil, err
	}
	var pulls []pull
	var fault error
	add := func(kind string, job client.Object, template pub.ImagePullJobTemplate, images ...string) {
		selects, err := s.nodesOf(ctx, job.GetNamespace(), template)
		pulls, fault = append(pulls, pull{images, kind + " " + client.ObjectKeyFromObject(job).String(), selects}), cmp.Or(fault, err)
	}
	for _, list := range lists.Items {
		if list.Status.CompletionTime == nil {
			add("ImageListPullJob", &list, list.Spec.ImagePullJobTemplate, list.Spec.Images...)
		}
	}
	for _, job := range jobs.Items {
		if job.Status.CompletionTime == nil {
			add(task.JobKind, &job, job.Spec.ImagePullJobTemplate, job.Spec.Image)
		}
	}
	return pulls, fault
}

func (s *Source) nodesOf(ctx context.Context, namespace string, job pub.ImagePullJobTemplate) (func(*corev1.Node) bool, error) {
	byNode := cmp.Or(job.Selector, &pub.PullNodeSelector{})
	byPod, unreadable := metav1.LabelSelectorAsSelector(job.PodSelector)
	if job.PodSelector == nil || unreadable != nil {
		return func(node *corev1.Node) bool {
			return slices.Contains(byNode.Names, node.Name) || len(byNode.Names) == 0 && protects(&byNode.LabelSelector, node)
		}, nil
	}
	// The job itself goes by this cache.
	var pods corev1.PodList
	err := s.Client.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: byPod}, client.UnsafeDisableDeepCopy)
	names := sets.New[string]()
	for i := range pods.Items {
		if !is.Ended(&pods.Items[i]) {
			names.Insert(pods.Items[i].Spec.NodeName)
		}
	}
	return func(node *corev1.Node) bool { return names.Has(node.Name) }, err
}

func (s *Source) unfinishedTasks(ctx context.Context, node string) ([]string, error) {
	var pulls v1beta1.NodeImage
	if err := s.Live.Get(ctx, client.ObjectKey{Name: node}, &pulls); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the NodeImage: %w", err)
	}
	var images []string
	for id, tag := range task.All(&pulls.Spec) {
		if !task.Finished(id.Answer(&pulls.Status, tag.Version)) {
			images = append(images, id.String())
		}
	}
	return images, nil
}
