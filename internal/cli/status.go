package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"refit.dev/refit/internal/cli/nodecmd"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/install"
	"refit.dev/refit/internal/node/readiness"
)

const namedNodes = 5

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show whether a cluster's Refit is ready, and if not, why",
		Long:  "Shows each part of the installation. Exits with 1 unless all are ready.",
		Args:  cobra.NoArgs,
	}
	output := outputFlag(cmd)
	connection := connectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, err := install.Connect(connection)
		if err != nil {
			return err
		}
		status, err := cluster.Status(cmd.Context())
		if err != nil {
			return err
		}
		if status.WindowsNodes, err = cluster.WindowsNodes(cmd.Context()); err != nil {
			return err
		}
		err = emit(cmd, output, status, func(screen *terminal.Screen) { printStatus(screen, status) })
		if !status.Ready {
			return errors.New("not ready:\n" + strings.Join(status.Problems(), "\n"))
		}
		return err
	}
	return cmd
}

func printStatus(screen *terminal.Screen, status install.Status) {
	screen.Say(terminal.Strong, "Refit %s in namespace %s", status.Version, status.Namespace)
	var rows []terminal.Line
	if status.ExternalManager {
		rows = append(rows, terminal.Line{terminal.Plain.Text("refit-manager"), terminal.Faint.Text("external")})
	}
	for _, component := range status.Components {
		tone := terminal.Good
		if len(component.Problems) > 0 {
			tone = terminal.Bad
		}
		row := terminal.Line{terminal.Plain.Text(component.Name), tone.Text(fmt.Sprintf("%d/%d ready", component.Ready, component.Desired))}
		if component.Image != "" {
			row = append(row, terminal.Faint.Text(component.Image))
		}
		rows = append(rows, row)
	}
	screen.Print(terminal.Table(rows)...)
	printWindowsNodes(screen, status.WindowsNodes)
}

func printWindowsNodes(screen *terminal.Screen, nodes []readiness.State) {
	if len(nodes) == 0 {
		return
	}
	ready := 0
	var lacking []readiness.State
	for _, node := range nodes {
		if node.Ready {
			ready++
		}
		if len(node.Missing) > 0 {
			lacking = append(lacking, node)
		}
	}
	screen.Heading("Windows nodes: %d joined, %d Ready", len(nodes), ready)
	for _, node := range lacking[:min(len(lacking), namedNodes)] {
		nodecmd.PrintState(screen, node)
	}
	if len(lacking) > namedNodes {
		screen.Say(terminal.Faint, "and %d more; -o json lists all", len(lacking)-namedNodes)
	}
}
