package nodecmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/node"
	"refit.dev/refit/internal/node/kubeletconfig"
)

// joinFlags are also check's, so that a join's command line can be checked as it is.
func joinFlags(cmd *cobra.Command) (parse func(args []string) (node.Options, error)) {
	var (
		o       node.Options
		patches []string
	)
	flags := cmd.Flags()
	flags.StringVar(&o.Discovery.Token, "token", "", "a bootstrap token")
	flags.StringSliceVar(&o.Discovery.Pins, "discovery-token-ca-cert-hash", nil, "the cluster CA's pin, as sha256:HEX")
	flags.BoolVar(&o.Discovery.SkipPins, "discovery-token-unsafe-skip-ca-verification", false, "go on without a pin")
	flags.StringVar(&o.Discovery.File, "discovery-file", "", "a kubeconfig `file` with the cluster's address and CA, in place of HOST:PORT and the pin")
	flags.DurationVar(&o.Discovery.Patience, "discovery-timeout", 30*time.Second, "how long to wait for the API server, and for it to know a new token")
	flags.StringVar(&o.Settings.Name, "node-name", "", "the Node's name (default: the host name in lower case)")
	flags.StringSliceVar(&o.Settings.IPs, "node-ip", nil, "the Node's address, or one of each family")
	flags.StringSliceVar(&o.Settings.Labels, "node-labels", nil, "the Node's labels, as KEY=VALUE")
	flags.StringSliceVar(&o.Settings.Taints, "node-taints", nil, "the Node's taints, as KEY[=VALUE]:EFFECT")
	flags.StringVar(&o.Settings.RuntimeEndpoint, "cri-socket", "", "the named pipe of a runtime that runs already (default: containerd's)")
	flags.StringArrayVar(&patches, "kubelet-patch", nil, "a YAML `file` to merge into the kubelet's configuration; repeatable")
	flags.StringArrayVar(&o.Settings.ExtraArgs, "kubelet-arg", nil, "a further flag of the kubelet, as --NAME=VALUE; repeatable")
	flags.StringVar(&o.ContainerdVersion, "containerd-version", node.DefaultContainerd, "the version to install if no runtime runs")
	flags.BoolVar(&o.HyperV, "hyper-v", false, "also enable the Windows feature Hyper-V")
	installFlags(flags, &o.Install)
	affinityFlags(flags, &o.Settings.Affinity)

	return func(args []string) (_ node.Options, err error) {
		// kubeadm's line may come whole, as one argument, and with the backslashes that continue it.
		if err := flags.Parse(strings.Fields(strings.Join(args, " "))); err != nil {
			return o, err
		}
		args = slices.DeleteFunc(flags.Args(), func(word string) bool { return word == `\` })
		if len(args) >= 2 && strings.HasPrefix(args[0], "kubeadm") && args[1] == "join" {
			args = args[2:]
		}
		if len(args) > 1 {
			return o, errors.New("give one HOST:PORT, and all else as flags")
		}
		o.Discovery.Endpoint = strings.Join(args, "")
		o.Settings.Patches, err = kubeletconfig.ReadPatches(patches)
		return o, err
	}
}

func affinityFlags(flags *pflag.FlagSet, a *kubeletconfig.Affinity) {
	flags.StringVar(&a.CPUPolicy, "cpu-manager-policy", "", "the kubelet's own CPU policy: none or static")
	flags.StringSliceVar(&a.CPUOptions, "cpu-manager-policy-options", nil, "options of the static policy to turn on, such as full-pcpus-only")
	flags.StringVar(&a.ReservedCPUs, "reserved-cpus", "", "CPUs that the static policy never hands out, such as 0-1")
	flags.StringVar(&a.MemoryPolicy, "memory-manager-policy", "", "the kubelet's own memory policy: None or BestEffort")
	flags.StringSliceVar(&a.ReservedMemory, "reserved-memory", nil, "memory kept back under BestEffort, as NUMA-NODE=SIZE")
	flags.StringVar(&a.TopologyPolicy, "topology-manager-policy", "", "none, best-effort, restricted or single-numa-node")
	flags.StringVar(&a.TopologyScope, "topology-manager-scope", "", "container or pod")
}

func joinCommand(open Opener) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "join [kubeadm join] HOST:PORT --token TOKEN --discovery-token-ca-cert-hash PIN",
		Short: "Join this machine to a kubeadm cluster",
		Long: `Takes what "kubeadm token create --print-join-command" prints. Checks the machine,
installs containerd and the kubelet, and waits for the Node. Run again, it resumes.
Exits with 3 if Windows must restart first.`,
	}
	parse := joinFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := parse(args)
		if err != nil {
			return err
		}
		return open.with(cmd, func(ctx context.Context, machine *node.Machine, screen *terminal.Screen) error {
			state, err := machine.Join(ctx, options)
			return conclude(screen, options.DryRun, state, err)
		})
	}
	return cmd
}

func checkCommand(open Opener) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "check [the arguments of join]",
		Short: "Say what would keep this machine from joining, or is wrong with the node",
		Long:  "Changes nothing. Gives a remedy with each warning and failure, and exits with 1 on a failure.",
	}
	parse := joinFlags(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "text", "text or json")
	affinity := cmd.Flags().Bool("affinity", false, "instead, try the calls by which the agent pins containers to CPUs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := parse(args)
		if err != nil {
			return err
		}
		if output != "text" && output != "json" {
			return fmt.Errorf("--output is %q: give text or json", output)
		}
		return open.with(cmd, func(ctx context.Context, machine *node.Machine, screen *terminal.Screen) error {
			var report node.Report
			if *affinity {
				report, err = machine.CheckAffinity(ctx, options, system.Local())
			} else {
				report, err = machine.Check(ctx, options)
			}
			if err != nil {
				return err
			}
			if output == "json" {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				err = encoder.Encode(report)
			} else {
				printReport(screen, report)
			}
			if !report.Passed {
				return errors.New("a check failed")
			}
			return err
		})
	}
	return cmd
}

func printReport(screen *terminal.Screen, report node.Report) {
	tones := map[node.Level]terminal.Tone{node.OK: terminal.Good, node.Warning: terminal.Busy, node.Failure: terminal.Bad}
	var rows []terminal.Line
	for _, finding := range report.Findings {
		level, name := string(finding.Level), finding.Check
		for line := range strings.SplitSeq(finding.Detail, "\n") {
			rows = append(rows, terminal.Line{tones[finding.Level].Text(level), terminal.Plain.Text(name), terminal.Plain.Text(line)})
			level, name = "", ""
		}
		if finding.Remedy != "" {
			rows = append(rows, terminal.Line{{}, {}, terminal.Strong.Text(finding.Remedy)})
		}
	}
	screen.Print(terminal.Table(rows)...)
}
