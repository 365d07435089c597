package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/nodecmd"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/node/host"
)

func nodeCommand() *cobra.Command {
	cmd := nodecmd.Command(host.Local)
	cmd.AddCommand(plainly(topologyCommand())...)
	return cmd
}

func topologyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "topology [NODE]",
		Short: "Draw a node's processors, and who holds which",
		Long:  "Reads the node's NodeTopology from the cluster. Without a name, draws the processors of this machine.",
		Args:  cobra.MaximumNArgs(1),
	}
	output := outputFlag(cmd)
	connection := connectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		node, err := findTopology(cmd, connection, args)
		if err != nil {
			return err
		}
		if *output != "text" {
			return emit(cmd, output, node.Status, nil)
		}
		lines, err := nodecmd.DrawTopology(node)
		terminal.New(cmd.OutOrStdout()).Print(lines...)
		return err
	}
	return cmd
}

func findTopology(cmd *cobra.Command, connection *genericclioptions.ConfigFlags, args []string) (*v1alpha1.NodeTopology, error) {
	if len(args) == 0 {
		machine, err := system.Local().Topology()
		return &v1alpha1.NodeTopology{Status: machine.Status()}, err
	}
	api, err := access.Connect(connection)
	if err != nil {
		return nil, err
	}
	node := &v1alpha1.NodeTopology{}
	switch err := api.Get(cmd.Context(), client.ObjectKey{Name: args[0]}, node); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, fmt.Errorf("%s has no NodeTopology: with the gate ContainerAffinity, Windows nodes have one, and those that an AffinityPolicy selects", args[0])
	case err == nil && node.Status.Mode == "":
		return nil, fmt.Errorf("the agent of %s has not reported yet: see refit status", args[0])
	default:
		return node, err
	}
}
