package agent

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/agent/affinity"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/features"
)

// AffinityOptions configures the pinning of containers.
type AffinityOptions affinity.Options

func defaultAffinityOptions() AffinityOptions {
	return AffinityOptions{
		Machine: system.Local(), Period: 10 * time.Second,
		KubeletDir: filepath.FromSlash(os.Getenv("SystemDrive") + "/var/lib/kubelet"),
	}
}

func (o *AffinityOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.KubeletDir, "kubelet-dir", o.KubeletDir, "The kubelet's --root-dir, which tells its CPU policy and holds the record of pinned containers.")
	flags.DurationVar(&o.Period, "affinity-period", o.Period, "Time between checks of the containers' CPUs, while an AffinityPolicy selects the node.")
}

func affinityDuty(kit *duty.Kit, options Options) (duty.Run, error) {
	o := affinity.Options(options.Affinity)
	if o.Period <= 0 {
		return nil, errors.New("--affinity-period must be positive")
	}
	if !kit.Gates.Enabled(features.ContainerAffinity) {
		return affinity.Retire(kit, o), nil
	}
	return affinity.New(kit, o)
}
