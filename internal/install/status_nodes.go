package install

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/node/readiness"
)

const parallelLists = 16

// WindowsNodes says what each lacks. A user who may not list nodes and pods gets none.
func (c *Cluster) WindowsNodes(ctx context.Context) ([]readiness.State, error) {
	var nodes corev1.NodeList
	err := c.api.List(ctx, &nodes, client.MatchingLabels{corev1.LabelOSStable: "windows"})
	states := make([]readiness.State, len(nodes.Items))
	if err == nil {
		// A list for each node, since most of a cluster's pods are on Linux.
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelLists)
		for i, node := range nodes.Items {
			group.Go(func() error {
				var pods corev1.PodList
				err := c.api.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node.Name})
				states[i] = readiness.Of(&node, pods.Items)
				return err
			})
		}
		err = group.Wait()
	}
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the Windows nodes: %w", err)
	}
	return states, nil
}
