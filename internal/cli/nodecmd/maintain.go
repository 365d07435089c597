package nodecmd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/node"
	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/kubeletconfig"
)

func upgradeCommand(open Opener) *cobra.Command {
	var (
		options    node.UpgradeOptions
		patches    []string
		kubeconfig string
	)
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Upgrade this node's kubelet and refresh its configuration",
		Long: `Goes up by at most one minor version, and rolls back if the new kubelet fails.
The node must be drained, unless --kubeconfig is given.`,
		Args: cobra.NoArgs,
	}
	installFlags(cmd.Flags(), &options.Install)
	_ = cmd.Flags().MarkHidden("containerd-url") // An upgrade leaves containerd alone.
	cmd.Flags().StringArrayVar(&patches, "kubelet-patch", nil, "a YAML `file` that replaces the join's patches; repeatable")
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "an administrator's kubeconfig `file`, with which to drain the node")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		options.ReplacePatches = len(patches) > 0
		if options.Patches, err = kubeletconfig.ReadPatches(patches); err != nil {
			return err
		}
		if kubeconfig != "" {
			file, err := discovery.ReadKubeconfig("--kubeconfig", kubeconfig)
			if err != nil {
				return err
			}
			config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
			if err == nil {
				options.Admin, err = kubernetes.NewForConfig(config)
			}
			if err != nil {
				return fmt.Errorf("--kubeconfig: %w", err)
			}
		}
		return open.with(cmd, func(ctx context.Context, machine *node.Machine, screen *terminal.Screen) error {
			state, err := machine.Upgrade(ctx, options)
			return conclude(screen, options.DryRun, state, err)
		})
	}
	return cmd
}

func resetCommand(open Opener) *cobra.Command {
	var (
		options node.ResetOptions
		yes     bool
	)
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Undo the join",
		Long:  "Removes the node's pods, and then exactly what the join's journal lists. Drain the node first.",
		Args:  cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&options.RemoveContainerd, "remove-containerd", false, "also remove containerd, its images and the Windows features, if a join added them")
	flags.StringArrayVar(&options.Networks, "remove-network", nil, "also remove the HNS network of this `name`; repeatable")
	flags.BoolVar(&options.DryRun, "dry-run", false, "print the steps, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return open.with(cmd, func(ctx context.Context, machine *node.Machine, screen *terminal.Screen) error {
			options.Confirm = func(question string) error {
				if yes {
					return nil
				}
				screen.Say(terminal.Strong, "%s [y/N]", question)
				line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
				if answer := strings.ToLower(strings.TrimSpace(line)); answer != "y" && answer != "yes" {
					return errors.New("nothing was changed: answer y, or give --yes")
				}
				return nil
			}
			return machine.Reset(ctx, options)
		})
	}
	return cmd
}
