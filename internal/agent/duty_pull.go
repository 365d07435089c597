package agent

import (
	"github.com/spf13/pflag"

	"refit.dev/refit/internal/agent/duty"
)

// PullOptions configures image pulls.
type PullOptions struct {
	MaxWorkers                     int
	PluginConfigFile, PluginBinDir string
}

func defaultPullOptions() PullOptions {
	return PullOptions{MaxWorkers: -1, PluginConfigFile: "/kruise/CredentialProviderPlugin.yaml", PluginBinDir: "/kruise/plugins"}
}

func (o *PullOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.MaxWorkers, "max-workers-for-pull-image", o.MaxWorkers, "Most pulls at once on the node; below 1, no limit.")
	flags.StringVar(&o.PluginConfigFile, "plugin-config-file", o.PluginConfigFile, "The kubelet's configuration of credential providers; skipped if absent.")
	flags.StringVar(&o.PluginBinDir, "plugin-bin-dir", o.PluginBinDir, "Folder of the credential providers' programs.")
}

func pullDuty(*duty.Kit, Options) (duty.Run, error) { return nil, nil }
