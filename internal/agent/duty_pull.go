package agent

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/pflag"

	"refit.dev/refit/internal/agent/credentials"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/pull"
	"refit.dev/refit/internal/features"
)

// PullOptions configures image pulls.
type PullOptions struct {
	MaxWorkers                     int
	PluginConfigFile, PluginBinDir string
	// DockerConfigFiles are searched for the node's own credentials.
	DockerConfigFiles []string
}

func defaultPullOptions() PullOptions {
	return PullOptions{
		MaxWorkers: -1, PluginConfigFile: "/kruise/CredentialProviderPlugin.yaml", PluginBinDir: "/kruise/plugins",
		DockerConfigFiles: credentials.UsualFiles(),
	}
}

func (o *PullOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.MaxWorkers, "max-workers-for-pull-image", o.MaxWorkers, "Most pulls at once on the node; below 1, no limit.")
	flags.StringVar(&o.PluginConfigFile, "plugin-config-file", o.PluginConfigFile, "The kubelet's configuration of credential providers; skipped if absent.")
	flags.StringVar(&o.PluginBinDir, "plugin-bin-dir", o.PluginBinDir, "Folder of the credential providers' programs.")
}

func pullDuty(kit *duty.Kit, options Options) (duty.Run, error) {
	if !kit.Gates.Enabled(features.KruiseDaemon) {
		return nil, nil
	}
	o := options.Pull
	node := &credentials.Node{Files: o.DockerConfigFiles}
	config, err := os.ReadFile(MountedPath(o.PluginConfigFile))
	if err == nil {
		node.Plugins, err = credentials.ParsePlugins(config, MountedPath(o.PluginBinDir), kit.Clock)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		kit.Logger.Error(err, "Pulling without some credential providers", "file", o.PluginConfigFile, "usable", len(node.Plugins))
	}
	return pull.New(kit, pull.Options{MaxPulls: o.MaxWorkers, Credentials: node})
}
