// Package nodecmd defines `refit node`.
package nodecmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/node"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/readiness"
	"refit.dev/refit/internal/node/release"
)

// Opener returns the machine that the commands act on.
type Opener func() (host.Host, error)

// Command returns `refit node` with its subcommands.
func Command(open Opener) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Check, join, upgrade or reset this Windows machine as a node",
		// Without these two, a mistyped subcommand would exit with 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(checkCommand(open), joinCommand(open), upgradeCommand(open), resetCommand(open))
	return cmd
}

// ExitCode is 3 for an error that a reboot mends, and otherwise 1.
func ExitCode(err error) int {
	if errors.Is(err, node.ErrRebootDue) {
		return 3
	}
	return 1
}

var tones = map[node.Outcome]terminal.Tone{node.Doing: terminal.Good, node.Already: terminal.Faint, node.Planned: terminal.Busy, node.Note: terminal.Busy}

// with gives use the machine, and a context that the first interrupt cancels. A second one ends the process.
func (open Opener) with(cmd *cobra.Command, use func(context.Context, *node.Machine, *terminal.Screen) error) error {
	machine, err := open()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop)
	screen := terminal.New(cmd.OutOrStdout())
	return use(ctx, node.New(machine, func(outcome node.Outcome, text string) {
		screen.Print(terminal.Line{tones[outcome].Text(fmt.Sprintf("%-8s", outcome)), terminal.Plain.Text(text)})
	}), screen)
}

func installFlags(flags *pflag.FlagSet, o *node.Install) {
	flags.StringVar(&o.Version, "kubernetes-version", "", "the kubelet's version (default: the API server's)")
	flags.StringVar(&o.Source.Folder, "offline", "", "take programs and their checksums from this `folder`, and download nothing")
	flags.StringVar(&o.Source.KubernetesURL, "kubernetes-url", release.KubernetesURL, "where Kubernetes' releases are")
	flags.StringVar(&o.Source.ContainerdURL, "containerd-url", release.ContainerdURL, "where containerd's releases are")
	flags.DurationVar(&o.Timeout, "timeout", 5*time.Minute, "how long to wait for a service, or for a drain")
	flags.DurationVar(&o.MinReady, "min-ready", 5*time.Second, "how long a started kubelet must stay healthy")
	flags.BoolVar(&o.DryRun, "dry-run", false, "print the steps, and change nothing")
}

// PrintState says whether a node is Ready, and what it lacks.
func PrintState(screen *terminal.Screen, state readiness.State) {
	tone := terminal.Good
	if len(state.Missing) > 0 {
		tone = terminal.Busy
	}
	screen.Say(tone, "Node %s is %s, with kubelet %s.", state.Name, state.Summary(), state.KubeletVersion)
	for _, gap := range state.Missing {
		screen.Say(terminal.Plain, "  %s: %s", gap.Part, gap.Detail)
		screen.Say(terminal.Faint, "    %s", gap.Remedy)
	}
}

func conclude(screen *terminal.Screen, dryRun bool, state readiness.State, err error) error {
	if err == nil && dryRun {
		screen.Say(terminal.Strong, "This was a dry run. Nothing was changed.")
	} else if err == nil {
		PrintState(screen, state)
	}
	return err
}
