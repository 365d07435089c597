package install

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestOptionsAreLaidOverEarlierValues(t *testing.T) {
	const earlier = "{externalManager: true, featureGates: A=true, image: {repository: lab.test/refit, tag: v1}}"
	for name, c := range map[string]struct {
		options    Options
		newVersion bool
		want       string
	}{
		"nothing": {want: "{externalManager: false, featureGates: A=true, image: {repository: lab.test/refit, tag: v1}}"},
		"a new version drops the old tag": {
			newVersion: true, want: "{externalManager: false, featureGates: A=true, image: {repository: lab.test/refit}}",
		},
		"a port is not a tag": {
			options: Options{Image: "lab.test:5000/refit"},
			want:    "{externalManager: false, featureGates: A=true, image: {repository: 'lab.test:5000/refit', tag: '', digest: ''}}",
		},
		"commas between gates need no backslash": {
			options: Options{ExternalManager: true, Set: []string{`featureGates=B=true,C=false\,D=true,image.tag=v2`}},
			want:    "{externalManager: true, featureGates: 'A=true,B=true,C=false,D=true', image: {repository: lab.test/refit, tag: v2}}",
		},
		"a gate that is given again counts once": {
			options: Options{Set: []string{"featureGates=B=true", "featureGates=A=false"}},
			want:    "{externalManager: false, featureGates: 'B=true,A=false', image: {repository: lab.test/refit, tag: v1}}",
		},
		"an empty list drops the earlier gates": {
			options: Options{Set: []string{"featureGates=", "featureGates=B=true"}},
			want:    "{externalManager: false, featureGates: B=true, image: {repository: lab.test/refit, tag: v1}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := c.options.values(parse(t, earlier), c.newVersion)
			if diff := cmp.Diff(parse(t, c.want), got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func parse(t *testing.T, text string) (values map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	return values
}
