package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/install"
	"refit.dev/refit/internal/version"
)

// quietPeriod spaces the reports of what an installation still waits for.
const quietPeriod = 5 * time.Second

// connectionFlags adds kubectl's, but for --namespace: an installation is the whole cluster's.
func connectionFlags(cmd *cobra.Command) *genericclioptions.ConfigFlags {
	flags := genericclioptions.NewConfigFlags(true)
	flags.Namespace = nil
	flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.QPS = -1
		return config
	}
	flags.AddFlags(cmd.Flags())
	return flags
}

func installCommand() *cobra.Command {
	var (
		options          install.Options
		takeOver, dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade Refit in a cluster",
		Long: `Applies the chart that this program carries as a Helm release, and waits until
it works. Run again, it upgrades the release and keeps the values set before.

With --take-over it replaces OpenKruise and Eraser, keeps their settings, and
restarts none of your pods. If cut off, run the same command again.`,
		Example: `  refit install --image registry.example.com/refit:v1.2.3
  refit install --set featureGates=PreDownloadImageForInPlaceUpdate=true
  refit install --set daemon.socketLocation=/run/k3s
  refit install --take-over --dry-run`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Image, "image", "", "Refit's image (default: refit.dev/refit:"+version.Current()+", imported on each node)")
	flags.StringArrayVar(&options.Set, "set", nil, "a value of the chart, as KEY=VALUE; repeatable")
	flags.BoolVar(&options.ExternalManager, "external-manager", false, "leave out the Deployment and the DaemonSets, for a manager run as a process")
	flags.BoolVar(&takeOver, "take-over", false, "replace OpenKruise and Eraser, and carry over their settings")
	flags.BoolVar(&dryRun, "dry-run", false, "with --take-over, only say what would be done")
	timeout := timeoutFlag(cmd, "how long to wait until Refit is ready, and for each step of a take-over")
	connection := connectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if dryRun && !takeOver {
			return errors.New("--dry-run needs --take-over; to see the chart's objects, use helm template")
		}
		cluster, err := install.Connect(connection)
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		screen := terminal.New(cmd.OutOrStdout())
		if !takeOver {
			if err := cluster.Apply(ctx, options); err != nil {
				return err
			}
			return awaitInstall(ctx, cluster, screen, *timeout)
		}
		plan, err := cluster.TakeOver(ctx, options, *timeout)
		if err != nil {
			return err
		}
		if printPlan(screen, plan); dryRun {
			screen.Heading("This was a dry run. Nothing was changed.")
			return nil
		}
		if err := runPlan(ctx, screen, plan); err != nil {
			return err
		}
		return awaitInstall(ctx, cluster, screen, *timeout)
	}
	return cmd
}

// timeoutFlag refuses a duration that is not positive.
func timeoutFlag(cmd *cobra.Command, usage string) *time.Duration {
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, usage)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *timeout <= 0 {
			return fmt.Errorf("--timeout is %s: give a positive duration, such as 5m", *timeout)
		}
		return nil
	}
	return timeout
}

// interruptible catches the first signal: killed while it applies, Helm would leave the release locked. A second ends the process at once.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func awaitInstall(ctx context.Context, cluster *install.Cluster, screen *terminal.Screen, timeout time.Duration) error {
	screen.Say(terminal.Plain, "Applied Refit %s. Waiting until it is ready.", version.Current())
	var told []string
	toldAt := time.Now()
	status, err := cluster.Await(ctx, timeout, func(problems []string) {
		if time.Since(toldAt) < quietPeriod {
			return
		}
		for _, problem := range problems {
			if !slices.Contains(told, problem) {
				screen.Say(terminal.Faint, "  %s", problem)
			}
		}
		told, toldAt = problems, time.Now()
	})
	if err != nil {
		return fmt.Errorf("%w\nThe release stays installed: follow it with refit status", err)
	}
	printStatus(screen, status)
	if status.ExternalManager {
		screen.Say(terminal.Strong, "Now start the manager: WEBHOOK_HOST=ADDRESS POD_NAMESPACE=%s refit-manager --leader-election-namespace=%[1]s", status.Namespace)
	} else {
		screen.Say(terminal.Good, "Refit is ready.")
	}
	return nil
}
