package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"refit.dev/refit/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version; refit status prints the cluster's",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "refit %s %s/%s\n", version.Current(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
