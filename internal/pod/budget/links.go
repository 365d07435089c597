package budget

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
)

const linkParallelism = 16

// budgets lists a namespace's by name. They are the cache's own.
func (r Readers) budgets(ctx context.Context, namespace string) ([]policy.PodUnavailableBudget, error) {
	var list policy.PodUnavailableBudgetList
	err := r.Client.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	slices.SortFunc(list.Items, func(a, b policy.PodUnavailableBudget) int { return cmp.Compare(a.Name, b.Name) })
	return list.Items, err
}

// Link is the step that names a new pod's budget. It refuses no pod: the next
// count links one that it missed.
func (r Readers) Link(ctx context.Context, creation *pods.Creation) error {
	pod := creation.Pod
	budgets, _ := r.budgets(ctx, pod.Namespace)
	d := directory{Readers: r, namespace: pod.Namespace}
	for i := range budgets {
		if b := &budgets[i]; mayCover(b, pod) {
			if covered, _ := d.covers(ctx, b, pod); covered {
				metav1.SetMetaDataAnnotation(&pod.ObjectMeta, policy.LinkAnnotation, b.Name)
				metav1.SetMetaDataAnnotation(&pod.ObjectMeta, policy.OlderLinkAnnotation, b.Name)
				break
			}
		}
	}
	return nil
}

// ledger is one look at a namespace's budgets and pods.
type ledger struct {
	directory
	budgets []policy.PodUnavailableBudget
	pods    []corev1.Pod
	// covered holds the pods of the budgets that have been asked about.
	covered map[string]sets.Set[types.UID]
}

func (d directory) open(ctx context.Context) (*ledger, error) {
	budgets, err := d.budgets(ctx, d.namespace)
	if err != nil {
		return nil, err
	}
	var list corev1.PodList
	err = d.Client.List(ctx, &list, client.InNamespace(d.namespace), client.UnsafeDisableDeepCopy)
	return &ledger{directory: d, budgets: budgets, pods: list.Items}, err
}

func (l *ledger) survey(ctx context.Context, b *policy.PodUnavailableBudget) (census, error) {
	c, err := l.count(ctx, b, l.pods)
	uids := sets.New[types.UID]()
	for _, pod := range c.pods {
		uids.Insert(pod.UID)
	}
	put(&l.covered, b.Name, uids)
	return c, err
}

// rightfulLink keeps a link that is true, and otherwise picks the first by name.
func (l *ledger) rightfulLink(ctx context.Context, pod *corev1.Pod) (string, error) {
	link := LinkOf(pod)
	if l.covered[link].Has(pod.UID) {
		return link, nil
	}
	first := ""
	for i := range l.budgets {
		b := &l.budgets[i]
		if l.covered[b.Name] == nil && (b.Name == link || mayCover(b, pod)) {
			if _, err := l.survey(ctx, b); err != nil {
				return "", err
			}
		}
		if covers := l.covered[b.Name].Has(pod.UID); covers && b.Name == link {
			return link, nil
		} else if covers {
			first = cmp.Or(first, b.Name)
		}
	}
	return first, nil
}

// relink mends the links of the pods that the budget covers or that name it.
// Each pod is replaced by the server's answer, as the cache trims unlinked ones.
func (l *ledger) relink(ctx context.Context, name string) error {
	wanted := map[*corev1.Pod]string{}
	for i := range l.pods {
		if pod := &l.pods[i]; is.Active(pod) && (LinkOf(pod) == name || l.covered[name].Has(pod.UID)) {
			link, err := l.rightfulLink(ctx, pod)
			if err != nil {
				return err
			}
			if link != LinkOf(pod) {
				wanted[pod] = link
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(linkParallelism)
	for pod, link := range wanted {
		group.Go(func() error { return l.writeLink(ctx, pod, link) })
	}
	return group.Wait()
}

// writeLink takes a pod from a budget only as it was seen. A first link may go on any version of it.
func (l *ledger) writeLink(ctx context.Context, pod *corev1.Pod, link string) error {
	var patch struct {
		Metadata podedit.Metadata `json:"metadata"`
	}
	var value *string
	if link != "" {
		value = &link
	}
	if LinkOf(pod) != "" {
		patch.Metadata.ResourceVersion = pod.ResourceVersion
	}
	patch.Metadata.UID, patch.Metadata.Annotations = pod.UID, map[string]*string{policy.LinkAnnotation: value, policy.OlderLinkAnnotation: value}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	written := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	if err = l.Client.Patch(ctx, &written, client.RawPatch(types.MergePatchType, body)); err == nil {
		*pod = written
	}
	return client.IgnoreNotFound(err)
}
