package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/rollouts"
	"refit.dev/refit/internal/cli/terminal"
)

func restartFlags(cmd *cobra.Command) *rollouts.Restart {
	var restart rollouts.Restart
	cmd.Flags().DurationVar(&restart.Drain, "drain", 0, "take a pod out of its Services this long before its containers stop")
	cmd.Flags().DurationVar(&restart.Timeout, "timeout", 10*time.Minute, "how long one pod's containers may take to be ready again")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if least := 3*time.Second + restart.Drain; restart.Timeout < least {
			return fmt.Errorf("--timeout is %s: give at least %s", restart.Timeout, least)
		}
		return nil
	}
	return &restart
}

func restartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restart POD [-c CONTAINER]",
		Short:   "Restart one container, and leave the pod as it is",
		Long:    "Runs the container's preStop hook, stops it, and waits until its successor is ready.",
		Example: "  refit restart web-x7k2p -c proxy --drain 5s",
		Args:    cobra.ExactArgs(1),
	}
	names := cmd.Flags().StringSliceP("container", "c", nil, "the container; repeatable (default: the pod's only or default one)")
	restart := restartFlags(cmd)
	pods := access.Kinds()[:1]
	connection := inNamespace(cmd, func(ctx context.Context, cluster *access.Cluster, args []string) error {
		if !strings.Contains(args[0], "/") {
			args = []string{"pod", args[0]}
		}
		target, err := access.ParseTarget(pods, args)
		if err != nil {
			return err
		}
		object, err := cluster.Fetch(ctx, target)
		if err != nil {
			return err
		}
		pod, _ := object.(*corev1.Pod)
		containers, err := rollouts.Containers(pod, *names)
		if err != nil {
			return err
		}
		if err := restart.Pod(ctx, cluster, pod, containers); err != nil {
			return err
		}
		terminal.New(cmd.OutOrStdout()).Say(terminal.Good, "Restarted %s in pod %s", strings.Join(containers, " and "), pod.Name)
		return nil
	})
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeNames(cmd, connection, pods, "pod", ""), cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}
