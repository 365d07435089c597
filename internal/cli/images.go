package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"refit.dev/refit/internal/cli/images"
)

func imagesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "images", Short: "List, pull and prune the images on nodes", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(imagesListCommand(), imagesPullCommand(), imagesPruneCommand())
	return cmd
}

// onNodes adds the flags that the three commands share, and runs one on the chosen nodes.
func onNodes(cmd *cobra.Command, patience time.Duration, run func(context.Context, *images.Session, []string) error) *genericclioptions.ConfigFlags {
	var options images.Options
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Nodes, "node", nil, "only these nodes; repeatable")
	flags.StringVarP(&options.Selector, "selector", "l", "", "only the nodes that match this label selector")
	flags.DurationVar(&options.Timeout, "timeout", patience, "how long to wait for the nodes")
	output := outputFlag(cmd)
	connection := connectionFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.Timeout <= 0 {
			return fmt.Errorf("--timeout is %s: give a positive duration, such as 5m", options.Timeout)
		}
		config, err := connection.ToRESTConfig()
		if err != nil {
			return fmt.Errorf("finding the cluster; set KUBECONFIG or give --kubeconfig: %w", err)
		}
		if *output != "text" {
			options.Emit = func(result any) error { return emit(cmd, output, result, nil) }
		}
		options.In, options.Out, options.Progress = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		session, err := images.Open(ctx, config, options)
		if err != nil {
			return err
		}
		return run(ctx, session, args)
	}
	return connection
}

func imagesListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [TEXT]...",
		Short:   "Show which image is where, its size and what holds it",
		Long:    "Asks each node's agent. With TEXT, shows only the images whose name, digest or ID contains it.",
		Example: "  refit images list nginx\n  refit images list --node worker-1 -o json",
	}
	onNodes(cmd, 30*time.Second, func(ctx context.Context, session *images.Session, args []string) error {
		return session.List(ctx, args)
	})
	return cmd
}

func imagesPullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pull IMAGE...",
		Short:   "Pull images onto nodes",
		Long:    "Makes an ImagePullJob for each image, follows them, and deletes them. Exits with 1 unless every node has every image.",
		Example: "  refit images pull nginx:1.27 -l kubernetes.io/os=linux",
		Args:    cobra.MinimumNArgs(1),
	}
	var pull images.Pull
	flags := cmd.Flags()
	flags.StringVarP(&pull.Namespace, "namespace", "n", "", "the namespace of the jobs and their pull secrets (default: the context's)")
	flags.StringSliceVar(&pull.Secrets, "pull-secret", nil, "a Secret with registry credentials; repeatable")
	flags.Int32Var(&pull.Parallelism, "parallelism", 10, "how many nodes pull an image at once")
	flags.Int32Var(&pull.Retries, "retries", 3, "further attempts on each node")
	flags.BoolVar(&pull.Always, "always", false, "ask the registry even if a node has the image")
	var connection *genericclioptions.ConfigFlags
	connection = onNodes(cmd, 30*time.Minute, func(ctx context.Context, session *images.Session, args []string) (err error) {
		if pull.Parallelism < 1 || pull.Retries < 0 {
			return errors.New("--parallelism must be at least 1, and --retries at least 0")
		}
		if pull.Namespace == "" {
			if pull.Namespace, _, err = connection.ToRawKubeConfigLoader().Namespace(); err != nil {
				return err
			}
		}
		return session.Pull(ctx, args, pull)
	})
	return cmd
}

func imagesPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune [IMAGE]...",
		Short: "Remove the images that nothing holds",
		Long: `Shows what would go, asks, and removes just that. With IMAGE, a name, digest or ID,
only those images are considered. Exclusion lists and the node filter apply.`,
		Example: "  refit images prune --dry-run\n  refit images prune nginx:1.25 --yes",
	}
	var dryRun, yes bool
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be removed")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	onNodes(cmd, 6*time.Minute, func(ctx context.Context, session *images.Session, args []string) error {
		return session.Prune(ctx, args, dryRun, yes)
	})
	return cmd
}
