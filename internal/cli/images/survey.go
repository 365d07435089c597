package images

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/refit/v1alpha1"
)

// commandLabel ties together the NodeCleanups of one command.
const commandLabel = "refit.dev/command"

// NodeReport is one node's part of what list and prune print as JSON.
type NodeReport struct {
	Node    string                `json:"node"`
	Phase   v1alpha1.CleanupPhase `json:"phase"`
	Message string                `json:"message,omitempty"`

	v1alpha1.CleanupReport `json:",inline"`
}

// Report is what list and prune print as JSON.
type Report struct {
	DryRun bool         `json:"dryRun,omitempty"`
	Nodes  []NodeReport `json:"nodes"`
}

// ask runs a NodeCleanup on each node that has a spec. Only those that could remove something and have ended stay, as records.
func (s *Session) ask(ctx context.Context, label string, specOf func(node string) *v1alpha1.NodeCleanupSpec) (_ Report, err error) {
	id, latest := strings.ToLower(rand.Text()[:8]), map[string]v1alpha1.NodeCleanupStatus{}
	var orders []*v1alpha1.NodeCleanup
	for i := range s.nodes {
		spec, origin := specOf(s.nodes[i].Name), v1alpha1.FromPrune
		if spec == nil {
			continue
		}
		if spec.ReportLimit = v1alpha1.MaxReportLimit; spec.DryRun {
			origin = v1alpha1.FromQuery
		}
		order := v1alpha1.NewNodeCleanup(&s.nodes[i], origin, *spec)
		order.Name, order.Labels[commandLabel] = origin+"-"+id+"-"+v1alpha1.NodeLabelValue(order.Spec.NodeName), id
		orders = append(orders, order)
	}
	remove, err := create(ctx, s.api, orders)
	defer func() {
		err = errors.Join(err, remove(func(order *v1alpha1.NodeCleanup) bool {
			return !order.Spec.DryRun && latest[order.Name].Phase.Finished()
		}))
	}()
	if err != nil {
		return Report{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	if err := s.follow(waiting, id, label, len(orders), latest); ctx.Err() != nil || err != nil && waiting.Err() == nil {
		return Report{}, err
	}
	report := Report{Nodes: []NodeReport{}}
	for _, order := range orders {
		status := latest[order.Name]
		if !status.Phase.Finished() {
			status.Phase, status.Message = v1alpha1.CleanupFailed, fmt.Sprintf("no answer within %s: %s", s.Timeout, status.Message)
		}
		report.Nodes = append(report.Nodes, NodeReport{order.Spec.NodeName, status.Phase, status.Message, status.CleanupReport})
	}
	return report, nil
}

func (s *Session) follow(ctx context.Context, id, label string, total int, latest map[string]v1alpha1.NodeCleanupStatus) error {
	defer s.show()
	for done := 0; done < total; {
		// From version 0, a watch starts with all that exists.
		changes, err := s.api.Watch(ctx, &v1alpha1.NodeCleanupList{}, client.MatchingLabels{commandLabel: id}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		if err != nil {
			return err
		}
		for change := range changes.ResultChan() {
			order, ok := change.Object.(*v1alpha1.NodeCleanup)
			if !ok {
				err = apierrors.FromObject(change.Object)
				break
			}
			if latest[order.Name].Phase.Finished() {
				continue
			}
			if change.Type == watch.Deleted && !order.Status.Phase.Finished() {
				order.Status = v1alpha1.NodeCleanupStatus{Phase: v1alpha1.CleanupFailed, Message: "the NodeCleanup was deleted"}
			}
			if latest[order.Name] = order.Status; order.Status.Phase.Finished() {
				done++
			}
			if s.show(bar(label, done, total)); done == total {
				break
			}
		}
		if changes.Stop(); done < total && !pause(ctx) {
			return errors.Join(ctx.Err(), err)
		}
	}
	return nil
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(200 * time.Millisecond):
		return true
	case <-ctx.Done():
		return false
	}
}

// faults names each node that failed, or that could not remove all it should have.
func (r Report) faults() error {
	var faults []error
	for _, node := range r.Nodes {
		if node.Phase == v1alpha1.CleanupFailed || node.KeptBy[v1alpha1.KeptRefused]+node.KeptBy[v1alpha1.KeptNotReached] > 0 {
			faults = append(faults, fmt.Errorf("node %s: %s", node.Node, node.Message))
		}
	}
	return errors.Join(faults...)
}
