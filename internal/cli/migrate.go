package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/migrate"
	"refit.dev/refit/internal/cli/terminal"
)

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate KIND/NAME",
		Short: "Hand a workload's running pods to its Refit kind, or back",
		Long: "Turns a Deployment into a CloneSet, a StatefulSet or DaemonSet into Refit's, or any of those back, and prints the new manifest.\n" +
			"No pod is created, deleted or restarted. If it is cut off, run it again.\n" +
			"Here statefulset and daemonset mean the built-in kinds; Refit's are asts and ads.",
		Example: "  refit migrate deployment/web --dry-run\n  refit migrate statefulset/db > db.yaml\n  refit migrate asts/db > db.yaml",
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "check and print the manifest, and store nothing")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "how long to wait for the controllers; 0 means no limit")
	output := outputFlag(cmd)
	cmd.Flag("output").Usage, cmd.Flag("output").DefValue = "yaml or json", "yaml"
	onTarget(cmd, migrate.Kinds(), func(ctx context.Context, cluster *access.Cluster, target access.Target) error {
		if *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("timed out after %s", *timeout))
			defer cancel()
		}
		screen := terminal.New(cmd.ErrOrStderr())
		manifest, err := migrate.Run(ctx, cluster, target, migrate.Options{
			DryRun: *dryRun, Tell: func(format string, args ...any) { screen.Say(terminal.Plain, format, args...) },
		})
		if err != nil {
			return err
		}
		if *output == "text" {
			*output = "yaml"
		}
		return emit(cmd, output, manifest, nil)
	})
	return cmd
}
