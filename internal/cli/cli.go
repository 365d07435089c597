// Package cli defines the commands and flags of refit.
package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"refit.dev/refit/internal/cli/nodecmd"
	"refit.dev/refit/internal/cli/terminal"
)

// Run executes a command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "refit",
		Short:         "Refit rolls out new versions without replacing pods",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(demoCommand(), imagesCommand(), installCommand(), nodeCommand(), statusCommand(), versionCommand())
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
