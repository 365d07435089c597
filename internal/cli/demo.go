package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"refit.dev/refit/examples"
	"refit.dev/refit/internal/cli/demo"
	"refit.dev/refit/internal/cli/manifest"
	"refit.dev/refit/internal/cli/terminal"
)

func demoCommand() *cobra.Command {
	var (
		files []string
		image string
		exit  bool
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Roll a CloneSet in place on a throwaway local cluster",
		Long: `Starts a real Kubernetes control plane with simulated nodes, and Refit's manager.
Applies an example or your manifests, rolls each CloneSet to a new image through
a canary, and compares the pods' UIDs, nodes and IPs before and after.

No container runs, and your own clusters and kubeconfig are not touched.`,
		Example: `  refit demo
  refit demo -f manifests/ --image example.com/shop/web:2.0 --exit
  helm template shop ./chart | refit demo -f -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: give each manifest with -f", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			stdin := cmd.InOrStdin()
			if len(files) == 0 {
				files, stdin = []string{manifest.Stdin}, strings.NewReader(examples.CloneSet)
			}
			objects, err := manifest.Read(files, stdin)
			if err != nil {
				return err
			}
			script, err := demo.Prepare(objects, image)
			if err != nil {
				return err
			}
			// Not caught any earlier, so that Ctrl-C still ends a read of stdin.
			// A second one ends the process at once.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			context.AfterFunc(ctx, stop)
			return demo.Run(ctx, script, terminal.New(cmd.OutOrStdout()), demo.Options{Keep: !exit})
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&files, "filename", "f", nil, "manifest file, directory, or - for stdin; repeatable (default: a built-in example)")
	flags.StringVar(&image, "image", "", "new image for each CloneSet's first container (default: its image with the next tag)")
	flags.BoolVar(&exit, "exit", false, "stop after the rollout instead of keeping the cluster for kubectl")
	return cmd
}
