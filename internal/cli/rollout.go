package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/rollouts"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/rollout"
)

func rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer the rollout of a workload or a SidecarSet",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(rolloutStatusCommand(), historyCommand(), pauseCommand("pause", true), pauseCommand("resume", false),
		promoteCommand(), undoCommand(), rolloutRestartCommand())
	return cmd
}

// onSet runs a command on the object that it names.
func onSet(cmd *cobra.Command, run func(context.Context, *access.Cluster, client.Object) error) *cobra.Command {
	onTarget(cmd, access.RollingKinds(), func(ctx context.Context, cluster *access.Cluster, target access.Target) error {
		object, err := cluster.Fetch(ctx, target)
		if err != nil {
			return err
		}
		return run(ctx, cluster, object)
	})
	return cmd
}

// editing is onSet for a command that makes one write, and says what came of it.
func editing(cmd *cobra.Command, edit func(context.Context, *access.Cluster, client.Object) (done string, changed bool, err error)) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "have the API server check the change, and store nothing")
	return onSet(cmd, func(ctx context.Context, cluster *access.Cluster, object client.Object) error {
		if *dryRun {
			cluster.Client = client.NewDryRunClient(cluster.Client)
		}
		done, changed, err := edit(ctx, cluster, object)
		if err != nil {
			return err
		}
		if !changed {
			done = "unchanged: it is already " + done
		}
		if *dryRun {
			done += " (dry run)"
		}
		terminal.New(cmd.OutOrStdout()).Say(terminal.Plain, "%s %s", cluster.Name(object), done)
		return nil
	})
}

func rolloutStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status KIND/NAME",
		Short: "Show the pods by revision and state until the rollout is over",
		Long:  "Exits with 0 once the rollout is complete or has reached its partition, and with 1 if it fails or the timeout passes.",
	}
	watch := cmd.Flags().BoolP("watch", "w", true, "wait for the rollout's end")
	timeout := cmd.Flags().Duration("timeout", 0, "how long to wait; 0 means no limit")
	output := outputFlag(cmd)
	onTarget(cmd, access.RollingKinds(), func(ctx context.Context, cluster *access.Cluster, target access.Target) error {
		if *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("the rollout is not over after %s", *timeout))
			defer cancel()
		}
		show := rollouts.Show(terminal.New(cmd.OutOrStdout()))
		last, err := rollouts.Watch(ctx, cluster, target, func(picture rollouts.Picture) bool {
			if *output == "text" {
				show(picture)
			}
			return *watch
		})
		if last.Object == "" {
			return err
		}
		if err = cmp.Or(err, last.Err()); err != nil {
			err = fmt.Errorf("%w; see %s", err, strings.TrimSuffix("refit why "+last.Object+" -n "+cluster.Namespace, " -n default"))
		}
		return errors.Join(err, emit(cmd, output, last, func(*terminal.Screen) {}))
	})
	return cmd
}

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history KIND/NAME", Short: "List the revisions that are kept"}
	number := cmd.Flags().Int64("revision", 0, "print this revision's template")
	output := outputFlag(cmd)
	return onSet(cmd, func(ctx context.Context, cluster *access.Cluster, object client.Object) error {
		history, err := rollouts.History(ctx, cluster, object)
		if err != nil {
			return err
		}
		if *number == 0 {
			return emit(cmd, output, history, func(screen *terminal.Screen) { rollouts.DrawHistory(screen, history) })
		}
		revision, err := rollouts.Pick(history, *number)
		if err != nil {
			return err
		}
		if *output == "text" {
			*output = "yaml"
		}
		return emit(cmd, output, revision, nil)
	})
}

func pauseCommand(verb string, paused bool) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " KIND/NAME", Short: map[bool]string{true: "Begin no further update", false: "Go on after a pause"}[paused]}
	return editing(cmd, func(ctx context.Context, cluster *access.Cluster, object client.Object) (string, bool, error) {
		changed, err := rollouts.SetPaused(ctx, cluster, object, paused)
		return verb + "d", changed, err
	})
}

// amountOf reads a flag that is a number of pods or a percentage.
func amountOf(flag, value string) (intstr.IntOrString, error) {
	amount := intstr.Parse(value)
	if _, ok := rollout.Amount(&amount, 1, rollout.RoundUp); !ok {
		return amount, fmt.Errorf("--%s is %q: give a number of pods, or a percentage such as 20%%", flag, value)
	}
	return amount, nil
}

func promoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "promote KIND/NAME",
		Short:   "Lower the partition, and resume",
		Example: "  refit rollout promote cloneset/web --partition 50%\n  refit rollout promote cloneset/web",
	}
	value := cmd.Flags().String("partition", "0", "the pods to keep at the old revision; of a UnitedDeployment, in each subset")
	return editing(cmd, func(ctx context.Context, cluster *access.Cluster, object client.Object) (string, bool, error) {
		partition, err := amountOf("partition", *value)
		if err != nil {
			return "", false, err
		}
		changed, err := rollouts.Promote(ctx, cluster, object, partition)
		return "promoted to partition " + *value, changed, err
	})
}

func undoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "undo KIND/NAME", Short: "Go back to an earlier revision"}
	number := cmd.Flags().Int64("to-revision", 0, "the revision's number (default: the one before the newest)")
	return editing(cmd, func(ctx context.Context, cluster *access.Cluster, object client.Object) (string, bool, error) {
		history, err := rollouts.History(ctx, cluster, object)
		if err != nil {
			return "", false, err
		}
		revision, err := rollouts.Pick(history, *number)
		if err != nil {
			return "", false, err
		}
		changed, err := rollouts.Undo(ctx, cluster, object, revision)
		return fmt.Sprintf("rolled back to revision %d", revision.Number), changed, err
	})
}

func rolloutRestartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart KIND/NAME",
		Short: "Restart the containers of all pods in place, a few at a time",
		Long:  "Pods keep their names, nodes and addresses, and the spec does not change. Of a SidecarSet only the sidecars restart.",
	}
	restart := restartFlags(cmd)
	limit := cmd.Flags().String("max-unavailable", "1", "how many pods may be down, or a percentage")
	since := cmd.Flags().Time("since", time.Time{}, []string{time.RFC3339}, "leave out the containers that started after this time, to resume")
	return onSet(cmd, func(ctx context.Context, cluster *access.Cluster, object client.Object) (err error) {
		screen := terminal.New(cmd.OutOrStdout())
		run := rollouts.SetRestart{Restart: *restart, Since: *since, Tell: func(format string, args ...any) { screen.Say(terminal.Plain, format, args...) }}
		if run.MaxUnavailable, err = amountOf("max-unavailable", *limit); err != nil {
			return err
		}
		began := cmp.Or(*since, time.Now())
		if err := run.Run(ctx, cluster, object); err != nil {
			return fmt.Errorf("%w\nTo go on, run this again with --since %s", err, began.UTC().Format(time.RFC3339))
		}
		screen.Say(terminal.Good, "%s restarted", cluster.Name(object))
		return nil
	})
}
