package install

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/features"
)

// DefaultNamespace is where Refit is, unless the installation says otherwise.
const DefaultNamespace = "kruise-system"

// Settings are those of the manager's flags that bear on its plans.
type Settings struct {
	Namespace              string
	Gates                  features.Gates
	ExcludePreparingDelete bool
}

// ReadSettings looks at the manager's Deployment. With an error come the
// defaults, and as much as could be read.
func ReadSettings(ctx context.Context, api client.Client) (Settings, error) {
	settings := Settings{Namespace: DefaultNamespace}
	if found, err := (&Cluster{api: api}).find(ctx); err == nil {
		settings.Namespace = found.namespace
	}
	var manager appsv1.Deployment
	if err := api.Get(ctx, client.ObjectKey{Namespace: settings.Namespace, Name: managerName}, &manager); err != nil {
		return settings, fmt.Errorf("reading the manager's flags: %w", err)
	}
	flags := pflag.NewFlagSet(managerName, pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.Var(&settings.Gates, "feature-gates", "")
	flags.BoolVar(&settings.ExcludePreparingDelete, "cloneset-scaling-exclude-preparing-delete", false, "")
	for _, container := range manager.Spec.Template.Spec.Containers {
		if container.Name != "manager" {
			continue
		}
		if err := flags.Parse(container.Args); err != nil {
			return settings, fmt.Errorf("reading the manager's flags: %w", err)
		}
	}
	return settings, nil
}
