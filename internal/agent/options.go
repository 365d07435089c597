package agent

import (
	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/features"
)

// Options configures Run. Start from DefaultOptions.
type Options struct {
	// Node is the name of the node served.
	Node   string
	Gates  features.Gates
	Logger logr.Logger
	Clock  clock.WithTickerAndDelayedExecution

	// An address that is empty or "0" turns its endpoint off.
	Addr, PprofAddr string
	EnablePprof     bool
	// QPS limits API requests if positive. Otherwise the server's fairness does.
	QPS   float32
	Burst int

	Runtime cri.Location

	Pull     PullOptions
	Restart  RestartOptions
	Cleanup  CleanupOptions
	Affinity AffinityOptions
}

// DefaultOptions returns the options of an agent given no flags.
func DefaultOptions() Options {
	return Options{
		Logger:      klog.Background(),
		Clock:       clock.RealClock{},
		Addr:        ":10221",
		PprofAddr:   "127.0.0.1:10222",
		EnablePprof: true,
		Runtime:     cri.DefaultLocation(),
		Pull:        defaultPullOptions(),
		Restart:     RestartOptions{HookHosts: []string{"*"}},
		Cleanup:     defaultCleanupOptions(),
		Affinity:    defaultAffinityOptions(),
	}
}

// AddFlags binds the options to flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.Var(&o.Gates, "feature-gates", "Features to turn on or off, as A=true,B=false.")
	flags.StringVar(&o.Addr, "addr", o.Addr, "Address of /healthz, /livez and /metrics.")
	flags.BoolVar(&o.EnablePprof, "enable-pprof", o.EnablePprof, "Serve profiles.")
	flags.StringVar(&o.PprofAddr, "pprof-addr", o.PprofAddr, "Address of the profiles; any host but a loopback address means 127.0.0.1.")
	flags.Float32Var(&o.QPS, "rest-config-qps", o.QPS, "API requests per second; 0 leaves the limit to the server.")
	flags.IntVar(&o.Burst, "rest-config-burst", o.Burst, "API requests in a burst, with --rest-config-qps; 0 means 10.")
	flags.StringVar(&o.Runtime.Directory, "runtime-dir", o.Runtime.Directory, "Linux: the folder in which to look for the runtime's socket.")
	flags.StringVar(&o.Runtime.HostDirectory, "host-runtime-dir", o.Runtime.HostDirectory, "Linux: the host's folder that is mounted as --runtime-dir.")
	flags.StringVar(&o.Runtime.SocketFile, "socket-file", o.Runtime.SocketFile, "Linux: the only socket to try, relative to --runtime-dir.")
	flags.Var(&o.Runtime.WindowsAddress, "windows-runtime-address", "Windows: the runtime's named pipe.")
	o.Pull.addFlags(flags)
	o.Restart.addFlags(flags)
	o.Cleanup.addFlags(flags)
	o.Affinity.addFlags(flags)
}
