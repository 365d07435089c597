package admit

import (
	"context"
	"fmt"
	"slices"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/workload/review"
)

// checkGrowth refuses changes to claim templates that existing claims are meant
// to follow but cannot.
func (r checks) checkGrowth(ctx context.Context, claims []podtemplate.Claim) {
	strategy, strategyPath := r.Set.Spec.VolumeClaimUpdateStrategy.Type, review.Spec("volumeClaimUpdateStrategy", "type")
	if !r.Gates.Enabled(features.StatefulSetAutoResizePVCGate) {
		if strategy == v1beta1.ClaimsOnPodRollingUpdate {
			r.Warn(strategyPath, "ignored, because gate StatefulSetAutoResizePVCGate is off")
		}
		return
	}
	r.Refuse(review.OneOf(strategyPath, strategy, v1beta1.ClaimsOnDelete, v1beta1.ClaimsOnPodRollingUpdate)...)
	stored, err := podtemplate.ParseClaims(r.oldSpec().VolumeClaimTemplates)
	_, unreadable := podtemplate.ParseClaims(r.Set.Spec.VolumeClaimTemplates) // That has been named, and is no removal.
	if r.Old == nil || strategy != v1beta1.ClaimsOnPodRollingUpdate || err != nil || unreadable != nil {
		return
	}
	const remedy = " under OnPodRollingUpdate; undo that, or use OnDelete"
	if len(claims) != len(stored) {
		r.Refuse(field.Forbidden(review.Spec("volumeClaimTemplates"), "templates cannot be added or removed"+remedy))
		return
	}
	for i := range claims {
		claim, path := &claims[i], review.Spec("volumeClaimTemplates").Index(i)
		at := slices.IndexFunc(stored, func(old podtemplate.Claim) bool { return old.Name == claim.Name })
		if at < 0 {
			r.Refuse(field.Forbidden(path.Child("metadata", "name"), "a template cannot be renamed"+remedy))
			continue
		}
		was, is := &stored[at].Spec, &claim.Spec
		if !slices.Equal(was.AccessModes, is.AccessModes) {
			r.Refuse(field.Forbidden(path.Child("spec", "accessModes"), "cannot change"+remedy))
		}
		if was.StorageClassName != nil && is.StorageClassName != nil && *was.StorageClassName != *is.StorageClassName {
			r.Refuse(field.Forbidden(path.Child("spec", "storageClassName"), "cannot change"+remedy))
		} else if !equality.Semantic.DeepEqual(was.Resources, is.Resources) {
			r.checkExpansion(ctx, is.StorageClassName, path.Child("spec", "resources"))
		}
	}
}

func (r checks) checkExpansion(ctx context.Context, className *string, path *field.Path) {
	switch class, err := r.storageClass(ctx, className); {
	case err != nil:
		r.Refuse(field.Forbidden(path, fmt.Sprintf("cannot change, because the storage class cannot be read: %v", err)))
	case class == nil:
	case class.AllowVolumeExpansion == nil:
		r.Warn(path, "storage class "+class.Name+" does not set allowVolumeExpansion, so the API server will refuse to grow the claims")
	case !*class.AllowVolumeExpansion:
		r.Refuse(field.Forbidden(path, "storage class "+class.Name+" does not support volume expansion; undo the change, or use OnDelete"))
	}
}

// storageClass is the named one, or else the newest default, if there is any.
func (r checks) storageClass(ctx context.Context, name *string) (*storagev1.StorageClass, error) {
	classes := r.Typed.StorageV1().StorageClasses()
	if name != nil && *name != "" {
		return classes.Get(ctx, *name, metav1.GetOptions{})
	}
	list, err := classes.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var newest *storagev1.StorageClass
	for i := range list.Items {
		if class := &list.Items[i]; class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" &&
			(newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp)) {
			newest = class
		}
	}
	return newest, nil
}
