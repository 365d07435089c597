package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// isRecord reports whether Refit makes the kind's objects for itself.
func isRecord(crd *definition) bool {
	return slices.Contains([]string{"NodeImage", "NodePodProbe", "NodeTopology", "NodeCleanup", "NodeImagePolicy", "ImageJob"}, crd.Spec.Names.Kind)
}

// census counts the users' objects by kind. It asks for one of each, and the server tells how many more there are.
func (u *uninstall) census(ctx context.Context) (map[*definition]int64, error) {
	counts := map[*definition]int64{}
	for _, crd := range u.crds {
		if isRecord(crd) {
			continue
		}
		list, kind := &metav1.PartialObjectMetadataList{}, storedKind(crd)
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := u.api.List(ctx, list, client.Limit(1)); err != nil {
			return nil, fmt.Errorf("listing %s: %w", crd.Name, err)
		}
		if len(list.Items) > 0 {
			counts[crd] = int64(len(list.Items))
			if more := list.RemainingItemCount; more != nil {
				counts[crd] += *more
			}
		}
	}
	return counts, nil
}

func (u *uninstall) refuseWhileInUse(ctx context.Context) error {
	counts, err := u.census(ctx)
	var left []string
	for _, crd := range u.crds {
		if counts[crd] > 0 {
			left = append(left, fmt.Sprintf("%s (%d)", crd.Name, counts[crd]))
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("removing the CRDs would delete these objects, and their pods: %s; delete them first, or leave out --remove-crds", strings.Join(left, ", "))
	}
	return err
}

func (u *uninstall) deleteCRDs(ctx context.Context) error {
	if err := u.refuseWhileInUse(ctx); err != nil {
		return err
	}
	for _, crd := range u.crds {
		// The API server must read the records that are left in order to delete them.
		if err := u.api.Patch(ctx, crd, mergePatch(`{"spec": {"conversion": {"strategy": "None", "webhook": null}}}`)); client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := u.remove(ctx, crd); err != nil {
			return err
		}
	}
	return until(ctx, u.Timeout, func() (string, error) {
		for _, crd := range u.crds {
			if err := u.api.Get(ctx, client.ObjectKeyFromObject(crd), &definition{}); !apierrors.IsNotFound(err) {
				return "CRD " + crd.Name + " is still being deleted", err
			}
		}
		return "", nil
	})
}
