package access

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/install"
	"refit.dev/refit/internal/pod/sidecar"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/cloneset"
	"refit.dev/refit/internal/workload/daemonset"
	"refit.dev/refit/internal/workload/statefulset"
)

// RollingKinds are those that roll out revisions.
func RollingKinds() []Kind {
	return slices.DeleteFunc(Kinds(), func(kind Kind) bool {
		return !slices.Contains([]string{"CloneSet", "StatefulSet", "DaemonSet", "UnitedDeployment", "SidecarSet"}, kind.Kind)
	})
}

// Settings returns the manager's. The error says that they are only the defaults.
func (c *Cluster) Settings(ctx context.Context) (install.Settings, error) {
	if c.settings == nil {
		c.settings = &install.Settings{}
		*c.settings, c.settingsErr = install.ReadSettings(ctx, c.Client)
		if c.MoreGates != "" {
			c.settingsErr = c.settings.Gates.Set(c.MoreGates)
		}
	}
	return *c.settings, c.settingsErr
}

// Rehearse runs the controller of a workload or a SidecarSet, without its writes.
func (c *Cluster) Rehearse(ctx context.Context, object client.Object) (rollout.Rehearsal, error) {
	settings, _ := c.Settings(ctx)
	switch set := object.(type) {
	case *v1beta1.CloneSet:
		return workload.Rehearse(ctx, cloneset.Kind(settings.Gates, settings.ExcludePreparingDelete), set, c.Client, settings.Gates)
	case *v1beta1.StatefulSet:
		return workload.Rehearse(ctx, statefulset.Kind(), set, c.Client, settings.Gates)
	case *v1beta1.DaemonSet:
		return workload.Rehearse(ctx, daemonset.Kind(), set, c.Client, settings.Gates)
	case *v1beta1.SidecarSet:
		return sidecar.Rehearse(ctx, set, c.Client, settings.Namespace)
	default:
		return nil, fmt.Errorf("a %T has no planner", object)
	}
}
