package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"helm.sh/helm/v4/pkg/strvals"
)

// nextGate is a comma inside featureGates. Gates begin with a capital and values do not, so it needs no backslash.
var nextGate = regexp.MustCompile(`\\?,(\s*[A-Z])`)

// values lays the options over those of the release before.
func (o Options) values(values map[string]any, newVersion bool) (map[string]any, error) {
	if values == nil {
		values = map[string]any{}
	}
	image, _ := values["image"].(map[string]any)
	if image == nil {
		image = map[string]any{}
	}
	if newVersion {
		// An old image must not run with a new chart.
		delete(image, "tag")
		delete(image, "digest")
	}
	values["image"], values["externalManager"] = image, o.ExternalManager
	if o.Image != "" {
		parsed, err := reference.Parse(o.Image)
		named, ok := parsed.(reference.Named)
		if err != nil || !ok {
			return nil, fmt.Errorf("--image is %q: give one such as registry.example.com/refit:v1.2.3", o.Image)
		}
		image["repository"], image["tag"], image["digest"] = named.Name(), "", ""
		if tagged, ok := parsed.(reference.Tagged); ok {
			image["tag"] = tagged.Tag()
		}
		if digested, ok := parsed.(reference.Digested); ok {
			image["digest"] = digested.Digest().String()
		}
	}
	for _, setting := range o.Set {
		if strings.HasPrefix(setting, "featureGates=") {
			setting = nextGate.ReplaceAllString(setting, `\,$1`)
		}
		before, _ := values["featureGates"].(string)
		if err := strvals.ParseInto(setting, values); err != nil {
			return nil, fmt.Errorf("--set takes KEY=VALUE: %w", err)
		}
		if given, _ := values["featureGates"].(string); given != "" {
			values["featureGates"] = withGates(before, given)
		}
	}
	return values, nil
}

// withGates keeps the earlier gates that are not given again, so that turning one on turns no other off.
func withGates(earlier, given string) string {
	var gates []string
	for gate := range strings.SplitSeq(earlier+","+given, ",") {
		if name, _, _ := strings.Cut(gate, "="); strings.TrimSpace(gate) != "" {
			gates = append(slices.DeleteFunc(gates, func(other string) bool { return strings.HasPrefix(other, name+"=") }), gate)
		}
	}
	return strings.Join(gates, ",")
}

// dropNulls lets KEY=null remove a value of an earlier release. A null that hides a default stays, for Helm to act on.
func dropNulls(values, defaults map[string]any) {
	for key, value := range values {
		if _, hasDefault := defaults[key]; value == nil && !hasDefault {
			delete(values, key)
		} else if table, ok := value.(map[string]any); ok {
			inner, _ := defaults[key].(map[string]any)
			dropNulls(table, inner)
		}
	}
}

func namespaceOf(values map[string]any) (namespace string, create bool) {
	settings, _ := values["installation"].(map[string]any)
	namespace, _ = settings["namespace"].(string)
	create, _ = settings["createNamespace"].(bool)
	return namespace, create
}
