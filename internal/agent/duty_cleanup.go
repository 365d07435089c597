package agent

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"refit.dev/refit/internal/agent/cleanup"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/features"
)

// CleanupOptions configures image cleanup.
type CleanupOptions struct{ Budget, WatchPeriod time.Duration }

func defaultCleanupOptions() CleanupOptions {
	return CleanupOptions{Budget: 5 * time.Minute, WatchPeriod: 10 * time.Second}
}

func (o *CleanupOptions) addFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.Budget, "cleanup-budget", o.Budget, "Time after which a run of image cleanup starts no further removal.")
	flags.DurationVar(&o.WatchPeriod, "image-watch-period", o.WatchPeriod, "Time between looks at the node's images, while an ImagePolicy selects it.")
}

func cleanupDuty(kit *duty.Kit, options Options) (duty.Run, error) {
	if !kit.Gates.Enabled(features.KruiseDaemon) {
		return nil, nil
	}
	o := options.Cleanup
	if o.Budget <= 0 || o.WatchPeriod <= 0 {
		return nil, errors.New("--cleanup-budget and --image-watch-period must be positive")
	}
	return cleanup.New(kit, cleanup.Options{Location: options.Runtime, Budget: o.Budget, WatchPeriod: o.WatchPeriod})
}
