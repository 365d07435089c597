// Package cli defines the commands and flags of refit.
package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"refit.dev/refit/internal/cli/nodecmd"
	"refit.dev/refit/internal/cli/terminal"
)

type displayName struct{}

// Main is Run for a whole command line. Under the names that kubectl looks for,
// the program is its plugin, or that plugin's completion.
func Main(ctx context.Context, commandLine []string, stdin io.Reader, stdout, stderr io.Writer) int {
	args := commandLine[1:]
	switch strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") {
	case "kubectl-refit":
		ctx = context.WithValue(ctx, displayName{}, "kubectl refit")
	case "kubectl_complete-refit":
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return Run(ctx, args, stdin, stdout, stderr)
}

// Run executes a command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "refit",
		Short:         "Refit rolls out new versions without replacing pods",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if display, ok := ctx.Value(displayName{}).(string); ok {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: display}
	}
	root.AddCommand(demoCommand(), nodeCommand(), versionCommand())
	root.AddCommand(plainly(imagesCommand(), installCommand(), statusCommand(), uninstallCommand())...)
	root.AddCommand(plainly(migrateCommand(), planCommand(), restartCommand(), rolloutCommand(), whyCommand())...)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		terminal.New(stderr).Error(err)
		return nodecmd.ExitCode(err)
	}
	return 0
}
