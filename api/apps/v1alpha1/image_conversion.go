package v1alpha1

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/v1beta1"
)

// The image kinds have the same fields in both versions.

// ConvertTo fills in the v1beta1 form.
func (n *NodeImage) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.NodeImage)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", n, hub)
	}
	from := n.DeepCopy()
	to.ObjectMeta, to.Spec, to.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}

// ConvertFrom fills in the object from its v1beta1 form.
func (n *NodeImage) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.NodeImage)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", hub, n)
	}
	from := original.DeepCopy()
	n.ObjectMeta, n.Spec, n.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}

// ConvertTo fills in the v1beta1 form.
func (j *ImagePullJob) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.ImagePullJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", j, hub)
	}
	from := j.DeepCopy()
	to.ObjectMeta, to.Spec, to.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}

// ConvertFrom fills in the object from its v1beta1 form.
func (j *ImagePullJob) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.ImagePullJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", hub, j)
	}
	from := original.DeepCopy()
	j.ObjectMeta, j.Spec, j.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}

// ConvertTo fills in the v1beta1 form.
func (l *ImageListPullJob) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.ImageListPullJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", l, hub)
	}
	from := l.DeepCopy()
	to.ObjectMeta, to.Spec, to.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}

// ConvertFrom fills in the object from its v1beta1 form.
func (l *ImageListPullJob) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.ImageListPullJob)
	if !ok {
		return fmt.Errorf("cannot convert %T to %T", hub, l)
	}
	from := original.DeepCopy()
	l.ObjectMeta, l.Spec, l.Status = from.ObjectMeta, from.Spec, from.Status
	return nil
}
