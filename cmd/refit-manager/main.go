// Command refit-manager runs Refit's controllers, admission and conversion.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"refit.dev/refit/internal/heap"
	"refit.dev/refit/internal/manager"
)

func main() {
	options := manager.DefaultOptions()
	kubeconfig := clientcmd.NewDefaultClientConfigLoadingRules()
	var logging manager.Logging

	flags := pflag.NewFlagSet("refit-manager", pflag.ContinueOnError)
	flags.StringVar(&kubeconfig.ExplicitPath, "kubeconfig", "", "Path of a kubeconfig; by default KUBECONFIG, ~/.kube/config, then the pod's service account.")
	options.AddFlags(flags)
	logging.AddFlags(flags)
	err := flags.Parse(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return
	case err == nil && flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q: write a flag's value as --flag=value", flags.Arg(0))
	case err == nil:
		err = logging.Apply()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "refit-manager: %v\nSee refit-manager --help.\n", err)
		os.Exit(2)
	}

	if err := run(kubeconfig, options); err != nil {
		klog.ErrorS(err, "The manager cannot go on")
		klog.FlushAndExit(klog.ExitFlushTimeout, 1)
	}
	klog.Flush()
}

func run(kubeconfig clientcmd.ClientConfigLoader, options manager.Options) error {
	if err := options.ReadEnvironment(os.Getenv); err != nil {
		return err
	}
	cluster, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(kubeconfig, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster; outside a pod, give --kubeconfig: %w", err)
	}
	ctx := signals.SetupSignalHandler()
	go heap.Release(ctx, heap.AfterBurst)
	return manager.Run(ctx, cluster, options)
}
