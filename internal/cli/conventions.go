package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/cli/terminal"
)

// format is the value of --output.
type format string

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	if value != "text" && value != "json" && value != "yaml" {
		return errors.New("give text, json or yaml")
	}
	*f = format(value)
	return nil
}

func outputFlag(cmd *cobra.Command) *format {
	chosen := new(format("text"))
	cmd.Flags().VarP(chosen, "output", "o", "text, json or yaml")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	return chosen
}

// emit prints a result for a program, or has it drawn for a person.
func emit[Result any](cmd *cobra.Command, as *format, result Result, draw func(*terminal.Screen)) error {
	if *as == "text" {
		draw(terminal.New(cmd.OutOrStdout()))
		return nil
	}
	text, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return err
	}
	if text = terminal.HarmlessJSON(append(text, '\n')); *as == "yaml" {
		block, err := yaml.JSONToYAML(text)
		if err != nil {
			return err
		}
		// The YAML encoder writes direction overrides as they are. JSON is YAML too.
		if bytes.Equal(block, terminal.HarmlessJSON(block)) {
			text = block
		}
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

// inNamespace adds kubectl's flags, and runs the command until it is interrupted.
func inNamespace(cmd *cobra.Command, run func(context.Context, *access.Cluster, []string) error) *genericclioptions.ConfigFlags {
	connection := genericclioptions.NewConfigFlags(true)
	connection.AddFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cluster, err := access.Connect(connection)
		if err != nil {
			return err
		}
		// The client would log the errors that it also returns.
		ctx, stop := signal.NotifyContext(klog.NewContext(cmd.Context(), logr.Discard()), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return run(ctx, cluster, args)
	}
	return connection
}

// onTarget is inNamespace for a command that takes KIND/NAME, and completes it.
func onTarget(cmd *cobra.Command, kinds []access.Kind, run func(context.Context, *access.Cluster, access.Target) error) {
	var target access.Target
	cmd.Args = func(_ *cobra.Command, args []string) (err error) {
		target, err = access.ParseTarget(kinds, args)
		return err
	}
	connection := inNamespace(cmd, func(ctx context.Context, cluster *access.Cluster, _ []string) error { return run(ctx, cluster, target) })
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, begun string) (words []string, _ cobra.ShellCompDirective) {
		word, _, joined := strings.Cut(begun, "/")
		switch {
		case len(args) == 1 && !strings.Contains(args[0], "/"):
			return completeNames(cmd, connection, kinds, args[0], ""), cobra.ShellCompDirectiveNoFileComp
		case len(args) > 0:
			return nil, cobra.ShellCompDirectiveNoFileComp
		case joined:
			return completeNames(cmd, connection, kinds, word, word+"/"), cobra.ShellCompDirectiveNoFileComp
		}
		for _, word := range access.Words(kinds) {
			words = append(words, word+"/")
		}
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}

// completeNames offers nothing where it fails: a shell has no place for errors.
func completeNames(cmd *cobra.Command, connection *genericclioptions.ConfigFlags, kinds []access.Kind, word, prefix string) []string {
	kind, unknown := access.FindKind(kinds, word)
	cluster, err := access.Connect(connection)
	if unknown != nil || err != nil {
		return nil
	}
	names, _ := cluster.Names(cmd.Context(), kind)
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names
}

// plainly rewords the usual failures of commands that talk to a cluster.
func plainly(commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error { return access.Plainly(run(cmd, args)) }
		}
		plainly(cmd.Commands()...)
	}
	return commands
}
