package credentials

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/clock"
)

type pluginConfig struct {
	metav1.TypeMeta
	Providers []provider `json:"providers"`
}

type provider struct {
	Name                 string           `json:"name"`
	MatchImages          []string         `json:"matchImages"`
	DefaultCacheDuration *metav1.Duration `json:"defaultCacheDuration"`
	APIVersion           string           `json:"apiVersion"`
	Args                 []string         `json:"args"`
	Env                  []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
	TokenAttributes struct {
		RequireServiceAccount bool `json:"requireServiceAccount"`
	} `json:"tokenAttributes"`
}

// ParsePlugins reads a CredentialProviderConfig whose programs lie in the
// directory. It returns the sound providers even if it names faulty ones.
func ParsePlugins(data []byte, directory string, clock clock.PassiveClock) ([]*Plugin, error) {
	var plugins []*Plugin
	var faults []error
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(data))
	for {
		var config *pluginConfig
		if err := documents.Decode(&config); errors.Is(err, io.EOF) {
			return plugins, errors.Join(faults...)
		} else if err != nil {
			return plugins, errors.Join(append(faults, err)...)
		}
		if config == nil {
			continue
		}
		if config.Kind != "CredentialProviderConfig" || !knownVersion(config.APIVersion, "kubelet.config.k8s.io") {
			faults = append(faults, fmt.Errorf("found kind %q of %q; give a CredentialProviderConfig of kubelet.config.k8s.io/v1", config.Kind, config.APIVersion))
			continue
		}
		for i, p := range config.Providers {
			if err := p.validate(); err != nil {
				faults = append(faults, fmt.Errorf("providers[%d].%w", i, err))
			} else {
				plugins = append(plugins, newPlugin(p, program(directory, p.Name), clock))
			}
		}
	}
}

func knownVersion(apiVersion, group string) bool {
	return slices.Contains([]string{group + "/v1", group + "/v1beta1", group + "/v1alpha1"}, apiVersion)
}

func (p *provider) validate() error {
	switch {
	case p.Name == "" || p.Name == "." || p.Name == ".." || strings.ContainsAny(p.Name, `/\: `):
		return fmt.Errorf("name is %q: give the name of a program in the plugin folder", p.Name)
	case len(p.MatchImages) == 0:
		return errors.New("matchImages is empty: give at least one pattern")
	case p.DefaultCacheDuration == nil || p.DefaultCacheDuration.Duration < 0:
		return errors.New("defaultCacheDuration: give a duration of 0s or more")
	case !knownVersion(p.APIVersion, "credentialprovider.kubelet.k8s.io"):
		return fmt.Errorf("apiVersion is %q: give credentialprovider.kubelet.k8s.io/v1", p.APIVersion)
	case p.TokenAttributes.RequireServiceAccount:
		return errors.New("tokenAttributes.requireServiceAccount is true, but a pull ahead of any pod has no service account")
	default:
		return nil
	}
}

func program(directory, name string) string {
	if runtime.GOOS == "windows" && !strings.EqualFold(filepath.Ext(name), ".exe") {
		name += ".exe"
	}
	// Joined to ".", a bare name would be looked up in PATH.
	return filepath.Clean(directory) + string(filepath.Separator) + name
}
