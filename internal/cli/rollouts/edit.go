// Package rollouts is `refit rollout` and `refit restart`.
package rollouts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/podtemplate"
)

type tree = podtemplate.Tree

// pacing is where an object has its fields paused and partition.
func pacing(object client.Object) ([]string, error) {
	own := []string{"spec", "updateStrategy", "rollingUpdate"}
	switch set := object.(type) {
	case *v1beta1.SidecarSet:
		return own[:2], nil
	case *v1beta1.UnitedDeployment:
		switch template := set.Spec.Template; {
		case template.CloneSetTemplate != nil:
			return slices.Concat([]string{"spec", "template", "cloneSetTemplate"}, own), nil
		case template.AdvancedStatefulSetTemplate != nil:
			return slices.Concat([]string{"spec", "template", "advancedStatefulSetTemplate"}, own), nil
		case template.DeploymentTemplate != nil:
			return []string{"spec", "template", "deploymentTemplate", "spec"}, nil
		}
		return nil, errors.New("built-in StatefulSets cannot be paused: hold them with refit rollout promote --partition N")
	}
	return own, nil
}

func merge(ctx context.Context, cluster *access.Cluster, object client.Object, path []string, fields tree) (changed bool, err error) {
	for _, key := range slices.Backward(path) {
		fields = tree{key: fields}
	}
	patch, err := json.Marshal(fields)
	if err != nil {
		return false, err
	}
	before := object.GetGeneration()
	err = cluster.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
	return object.GetGeneration() != before, err
}

// SetPaused reports whether that changed anything.
func SetPaused(ctx context.Context, cluster *access.Cluster, object client.Object, paused bool) (bool, error) {
	path, err := pacing(object)
	if err != nil {
		return false, err
	}
	// Resuming leaves no trace, so that a UnitedDeployment is back at the revision it had.
	fields := tree{"paused": nil}
	if paused {
		fields["paused"] = true
	}
	return merge(ctx, cluster, object, path, fields)
}

// Promote sets the partition, for a UnitedDeployment that of each subset, and resumes.
func Promote(ctx context.Context, cluster *access.Cluster, object client.Object, partition intstr.IntOrString) (bool, error) {
	path, unpausable := pacing(object)
	united, isUnited := object.(*v1beta1.UnitedDeployment)
	_, isStateful := object.(*v1beta1.StatefulSet)
	if (isUnited || isStateful) && partition.Type != intstr.Int {
		return false, fmt.Errorf("--partition is %q: this kind takes a number of pods", partition.StrVal)
	}
	if !isUnited {
		return merge(ctx, cluster, object, path, tree{"partition": partition, "paused": nil})
	}
	partitions := tree{}
	for _, subset := range united.Spec.Topology.Subsets {
		if partitions[subset.Name] = partition; partition.IntVal == 0 {
			partitions[subset.Name] = nil
		}
	}
	changed, err := merge(ctx, cluster, object, []string{"spec", "updateStrategy", "manualUpdate", "partitions"}, partitions)
	if err != nil || unpausable != nil {
		return changed, err
	}
	resumed, err := SetPaused(ctx, cluster, object, false)
	return changed || resumed, err
}
