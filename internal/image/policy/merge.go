package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/is"
)

const defaultStartupDeadline = 10 * time.Minute

// policy is an ImagePolicy as far as it can be read.
type policy struct {
	*v1alpha1.ImagePolicy
	selector labels.Selector
	keep     []task.ID
	fault    error
}

func read(given *v1alpha1.ImagePolicy) policy {
	p := policy{ImagePolicy: given}
	var err error
	if p.selector, err = metav1.LabelSelectorAsSelector(cmp.Or(given.Spec.NodeSelector, &metav1.LabelSelector{})); err != nil {
		p.selector, p.fault = labels.Nothing(), fmt.Errorf("spec.nodeSelector: %w", err)
	}
	for i, image := range given.Spec.Keep {
		if id, err := imageref.Parse(image); err != nil {
			p.fault = cmp.Or(p.fault, fmt.Errorf("spec.keep[%d]: %q is no image reference: %w", i, image, err))
		} else {
			p.keep = append(p.keep, id)
		}
	}
	return p
}

func (p policy) selects(node *corev1.Node) bool {
	return !is.Virtual(node) && p.selector.Matches(labels.Set(node.Labels))
}

// merged is what all policies together want of one node.
type merged struct {
	// wanted has the policies that keep each image.
	wanted          map[task.ID][]policy
	spec            v1alpha1.NodeImagePolicySpec
	dryRun          bool
	startupDeadline time.Duration
}

// merge takes the most careful of each setting. A faulty policy may have been meant
// to keep more than can be read, so it makes removals on its nodes a dry run.
func merge(all []v1alpha1.ImagePolicy, node *corev1.Node) merged {
	m := merged{wanted: map[task.ID][]policy{}}
	for i := range all {
		p := read(&all[i])
		if !p.selects(node) {
			continue
		}
		for _, id := range p.keep {
			m.wanted[id], m.spec.Keep = append(m.wanted[id], p), append(m.spec.Keep, id.String())
			m.startupDeadline = max(m.startupDeadline, cmp.Or(p.Spec.StartupDeadline.Value(), defaultStartupDeadline))
		}
		after := p.Spec.RemoveUnusedAfter
		if m.dryRun = m.dryRun || p.fault != nil || after != nil && p.Spec.DryRun; after.Value() > m.spec.UnusedFor.Value() {
			m.spec.UnusedFor = new(*after)
		}
	}
	slices.Sort(m.spec.Keep)
	m.spec.Keep = slices.Compact(m.spec.Keep)
	return m
}

// answered reports whether the agent's status can be taken to describe the spec.
func answered(watched *v1alpha1.NodeImagePolicy) bool {
	return watched != nil && watched.Status.ObservedGeneration == watched.Generation && watched.Status.Message == ""
}
