package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/install"
)

func uninstallCommand() *cobra.Command {
	var (
		options     install.Removal
		yes, dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove Refit from a cluster, and leave its objects and their pods",
		Long: `Says what will stop working, and asks. Pods keep running, objects stay readable,
and no webhook is left. If cut off, run the same command again.`,
		Example: `  refit uninstall --dry-run
  refit uninstall --yes --remove-crds`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&dryRun, "dry-run", false, "only say what would be done")
	flags.BoolVar(&options.CRDs, "remove-crds", false, "remove the CRDs too; refused while objects of yours exist")
	flags.BoolVar(&options.HandBack, "hand-back", false, "store objects in the versions that OpenKruise had before the take-over")
	flags.BoolVar(&options.Force, "force", false, "wait neither for updates under way nor for agents to give CPUs back")
	cmd.MarkFlagsMutuallyExclusive("remove-crds", "hand-back")
	timeout := timeoutFlag(cmd, "how long to wait at each step")
	connection := connectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, err := install.Connect(connection)
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		options.Timeout = *timeout
		plan, err := cluster.Uninstall(ctx, options)
		if err != nil {
			return err
		}
		screen := terminal.New(cmd.OutOrStdout())
		if printPlan(screen, plan); dryRun {
			screen.Heading("This was a dry run. Nothing was changed.")
			return nil
		}
		if !yes && !terminal.Confirm(ctx, cmd.InOrStdin(), cmd.ErrOrStderr(), "\nUninstall Refit?") {
			return errors.New("nothing was changed: answer y, or give --yes")
		}
		if err := runPlan(ctx, screen, plan); err != nil {
			return err
		}
		screen.Say(terminal.Good, "Refit is uninstalled.")
		return nil
	}
	return cmd
}
