// Command refit-agent does Refit's work on one node, through its container runtime.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"refit.dev/refit/internal/agent"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "relay" {
		if err := agent.Relay(context.Background(), os.Args[2:]); err != nil && !errors.Is(err, pflag.ErrHelp) {
			fmt.Fprintln(os.Stderr, "refit-agent relay:", err)
			os.Exit(1)
		}
		return
	}
	options := agent.DefaultOptions()
	options.Node = os.Getenv("NODE_NAME")
	var logging flag.FlagSet
	klog.InitFlags(&logging)

	flags := pflag.NewFlagSet("refit-agent", pflag.ContinueOnError)
	kubeconfig := flags.String("kubeconfig", "", "Path of a kubeconfig; by default KUBECONFIG, the pod's service account, then ~/.kube/config.")
	options.AddFlags(flags)
	flags.AddGoFlagSet(&logging)
	err := flags.Parse(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return
	case err == nil && flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q: write a flag's value as --flag=value", flags.Arg(0))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "refit-agent: %v\nSee refit-agent --help.\n", err)
		os.Exit(2)
	}

	if err := run(*kubeconfig, options); err != nil {
		klog.ErrorS(err, "The agent cannot go on")
		klog.FlushAndExit(klog.ExitFlushTimeout, 1)
	}
	klog.Flush()
}

func run(kubeconfig string, options agent.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	agent.KeepSmall(ctx)
	cluster, err := agent.FindCluster(kubeconfig)
	if err != nil {
		return err
	}
	return agent.Run(ctx, cluster, options)
}
