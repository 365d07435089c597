package daemonset

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/workload/daemonset/planner"
)

// knownNodes serve the rounds of all sets, until a node changes in what it takes.
type knownNodes struct {
	mu    sync.Mutex
	nodes *planner.Nodes
}

func (k *knownNodes) read(ctx context.Context, from client.Reader) (*planner.Nodes, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.nodes == nil {
		var list corev1.NodeList
		if err := from.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing nodes: %w", err)
		}
		k.nodes = planner.SortNodes(list.Items)
	}
	return k.nodes, nil
}

func (k *knownNodes) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.nodes = nil
}
