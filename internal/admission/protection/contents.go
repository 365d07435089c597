package protection

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 500

type crdSpec struct {
	Group string `json:"group"`
	Names struct {
		Kind string `json:"kind"`
	} `json:"names"`
	Versions []struct {
		Name    string `json:"name"`
		Served  bool   `json:"served"`
		Storage bool   `json:"storage"`
	} `json:"versions"`
}

func inNamespace(ctx context.Context, api client.Reader, namespace string) (string, error) {
	unfinished := fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)), fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)))
	found, err := living(ctx, api, "active pods", metadataOf(corev1.SchemeGroupVersion.WithKind("Pod")),
		client.InNamespace(namespace), client.MatchingFieldsSelector{Selector: unfinished})
	if found != "" || err != nil {
		return found, err
	}
	return living(ctx, api, "Bound claims", &corev1.PersistentVolumeClaimList{}, client.InNamespace(namespace))
}

// ofKind prefers the stored version, which needs no conversion.
func ofKind(ctx context.Context, api client.Reader, crd crdSpec) (string, error) {
	kind := schema.GroupVersionKind{Group: crd.Group, Kind: crd.Names.Kind}
	for _, version := range crd.Versions {
		if version.Served && (version.Storage || kind.Version == "") {
			kind.Version = version.Name
		}
	}
	return living(ctx, api, "active objects", metadataOf(kind))
}

func metadataOf(kind schema.GroupVersionKind) client.ObjectList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// living stops at the first page that holds something which is not being deleted.
func living(ctx context.Context, api client.Reader, what string, empty client.ObjectList, options ...client.ListOption) (string, error) {
	for next := ""; ; {
		page, _ := empty.DeepCopyObject().(client.ObjectList)
		if err := api.List(ctx, page, append(options, client.Limit(pageSize), client.Continue(next))...); err != nil {
			return "", err
		}
		count := 0
		err := meta.EachListItem(page, func(item runtime.Object) error {
			claim, isClaim := item.(*corev1.PersistentVolumeClaim)
			if object, ok := item.(metav1.Object); ok && object.GetDeletionTimestamp() == nil && (!isClaim || claim.Status.Phase == corev1.ClaimBound) {
				count++
			}
			return nil
		})
		next = page.GetContinue()
		switch {
		case count > 0 && next != "":
			return fmt.Sprintf("%s at least %d>0", what, count), err
		case count > 0:
			return fmt.Sprintf("%s %d>0", what, count), err
		case next == "" || err != nil:
			return "", err
		}
	}
}
