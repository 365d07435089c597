package manager

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
)

// AddFlags binds the options to OpenKruise's flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.Var(&o.Gates, "feature-gates", "Features to switch, as A=true,B=false. May be repeated.")
	flags.StringVar(&o.MetricsAddr, "metrics-addr", o.MetricsAddr, "Address of /metrics; 0 turns it off.")
	flags.StringVar(&o.HealthAddr, "health-probe-addr", o.HealthAddr, "Address of /healthz and /readyz; 0 turns them off.")
	flags.BoolVar(&o.EnablePprof, "enable-pprof", o.EnablePprof, "Serve Go's profiles.")
	flags.StringVar(&o.PprofAddr, "pprof-addr", o.PprofAddr, "Address of /debug/pprof, which has no authentication.")

	election := &o.LeaderElection
	flags.BoolVar(&election.Enabled, "enable-leader-election", election.Enabled, "Run controllers only while holding the Lease.")
	flags.StringVar(&election.Namespace, "leader-election-namespace", election.Namespace, "Namespace of the Lease; empty means POD_NAMESPACE.")
	flags.StringVar(&election.ID, "leader-election-id", election.ID, "Name of the Lease.")
	flags.StringVar(&election.ResourceLock, "leader-election-resource-lock", election.ResourceLock, "Kind of lock; only leases exists.")
	flags.DurationVar(&election.LeaseDuration, "leader-election-lease-duration", election.LeaseDuration, "How long a standby waits for a silent leader.")
	flags.DurationVar(&election.RenewDeadline, "leader-election-renew-deadline", election.RenewDeadline, "How long a leader tries to renew before it exits.")
	flags.DurationVar(&election.RetryPeriod, "leader-election-retry-period", election.RetryPeriod, "Time between attempts to take or renew the Lease.")

	flags.StringVar(&o.WatchNamespace, "namespace", o.WatchNamespace, "Run controllers for this namespace only.")
	flags.StringVar(&o.SyncPeriod, "sync-period", o.SyncPeriod, "Time between reconciliations of unchanged objects; 0 means never, unset 10h.")
	flags.Float32Var(&o.QPS, "rest-config-qps", o.QPS, "Limit of API requests a second for each kind; 0 means none.")
	flags.IntVar(&o.Burst, "rest-config-burst", o.Burst, "Burst above --rest-config-qps.")
	flags.DurationVar(&o.CacheSyncTimeout, "controller-cache-sync-timeout", o.CacheSyncTimeout, "Exit if a controller's cache takes longer to fill.")
	flags.DurationVar(&o.Webhook.StartTimeout, "webhook-initialize-timeout", o.Webhook.StartTimeout, "Exit if self-issued certificates take longer to be in place.")
	flags.DurationVar(&o.Retry.BaseDelay, "rate-limiter-base-delay", o.Retry.BaseDelay, "First delay after a failed reconciliation.")
	flags.DurationVar(&o.Retry.MaxDelay, "rate-limiter-max-delay", o.Retry.MaxDelay, "Longest delay after a failed reconciliation.")
	flags.IntVar(&o.Retry.QPS, "rate-limiter-qps", o.Retry.QPS, "Limit of retries a second for each controller.")
	flags.IntVar(&o.Retry.BucketSize, "rate-limiter-bucket-size", o.Retry.BucketSize, "Burst above --rate-limiter-qps.")

	flags.BoolVar(&o.AllowPrivileged, "allow-privileged", o.AllowPrivileged, "Admit templates with privileged containers.")
	flags.DurationVar(&o.ExpectationTimeout, "expectation-timeout", o.ExpectationTimeout, "How long the watch may owe a CloneSet its own write before a metric counts it.")
	flags.IntVar(&o.CloneSetWorkers, "cloneset-workers", o.CloneSetWorkers, "CloneSets reconciled at once.")
	flags.BoolVar(&o.CloneSetExcludePreparingDelete, "cloneset-scaling-exclude-preparing-delete", o.CloneSetExcludePreparingDelete,
		"Do not count PreparingDelete pods when scaling any CloneSet.")
	flags.IntVar(&o.StatefulSetWorkers, "statefulset-workers", o.StatefulSetWorkers, "StatefulSets reconciled at once.")
	flags.IntVar(&o.DaemonSetWorkers, "daemonset-workers", o.DaemonSetWorkers, "DaemonSets reconciled at once.")
	flags.BoolVar(&o.AssignPodsByScheduler, "assign-pods-by-scheduler", o.AssignPodsByScheduler, "Tie a DaemonSet's pod to its node by affinity rather than by nodeName.")
	o.Jobs.addFlags(flags)
	o.United.addFlags(flags)
	o.Distribution.addFlags(flags)
	o.Images.addFlags(flags)
	o.Cleanup.addFlags(flags)
	o.Restarts.addFlags(flags)
	o.Probes.addFlags(flags)
	o.Spreads.addFlags(flags)
	o.Sidecars.addFlags(flags)
	o.Guards.addFlags(flags)
	addIdleFlags(flags)
}

// addIdleFlags accepts the rest of OpenKruise's flags, so that its command lines work.
func addIdleFlags(flags *pflag.FlagSet) {
	const usage = "Accepted for compatibility; has no effect."
	flags.String("ws-enabled-versioned-status", "deployment,replicaset", usage)
	flags.Bool("disable-no-deepcopy", false, usage)
}

// validate refuses values with which the manager would start and then stall.
func (o *Options) validate() error {
	var problems []error
	if o.QPS > 0 && o.Burst < 1 {
		problems = append(problems, errors.New("--rest-config-burst must be at least 1 when --rest-config-qps is set"))
	}
	if o.Retry.QPS < 1 || o.Retry.BucketSize < 1 {
		problems = append(problems, errors.New("--rate-limiter-qps and --rate-limiter-bucket-size must be at least 1"))
	}
	if o.Webhook.StartTimeout <= 0 {
		problems = append(problems, errors.New("--webhook-initialize-timeout must be positive"))
	}
	if o.WatchNamespace != "" && len(validation.IsDNS1123Label(o.WatchNamespace)) > 0 {
		problems = append(problems, fmt.Errorf("--namespace is %q: give the name of one namespace", o.WatchNamespace))
	}
	return errors.Join(problems...)
}
