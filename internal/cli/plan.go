package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/manifest"
	"refit.dev/refit/internal/cli/preview"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/features"
)

func planCommand() *cobra.Command {
	var (
		files   []string
		gates   string
		objects []manifest.Object
	)
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what applying manifests would do to pods",
		Long: `Says which pods would be updated in place, recreated, added or removed, and why,
which containers restart, and the waves on the way. Nothing is written.`,
		Example: "  refit plan -f web.yaml\n  helm template shop ./chart | refit plan -f - -o json",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if len(files) == 0 {
				return errors.New("give the manifests with -f")
			}
			if _, err := features.Parse(gates); err != nil {
				return fmt.Errorf("--feature-gates: %w", err)
			}
			objects, err = manifest.Read(files, cmd.InOrStdin())
			return err
		},
	}
	cmd.Flags().StringArrayVarP(&files, "filename", "f", nil, "manifest file, directory, or - for stdin; repeatable")
	cmd.Flags().StringVar(&gates, "feature-gates", "", "gates to assume beside those of the manager, as A=true,B=false")
	output := outputFlag(cmd)
	inNamespace(cmd, func(ctx context.Context, cluster *access.Cluster, _ []string) error {
		cluster.MoreGates = gates
		report, err := preview.Make(ctx, cluster, objects)
		if err != nil && len(report.Workloads) == 0 {
			return err
		}
		return errors.Join(err, emit(cmd, output, report, func(screen *terminal.Screen) { preview.Draw(screen, report) }))
	})
	return cmd
}
