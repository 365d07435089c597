package eraserconfig_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/image/eraserconfig"
)

const head = "apiVersion: eraser.sh/v1alpha3\n"

func parse(t *testing.T, text string) *eraserconfig.Config {
	t.Helper()
	config, err := eraserconfig.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return config
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestDefaultsScheduleNothing(t *testing.T) {
	c := parse(t, head+"kind: Any\nhealth: {healthProbeBindAddress: ':8081'}\nleaderElection: {}")
	got := fmt.Sprint(c.Scheduled, c.Scanner.Enabled, c.BeginImmediately, c.RepeatInterval, c.SuccessRatio, c.DelayOnSuccess, c.DelayOnFailure, c.Scanner.Patience(), c.Warnings)
	if got != "false false true 24h0m0s 1 0s 24h0m0s 24h0m0s []" || !reflect.DeepEqual(c, eraserconfig.Default()) {
		t.Errorf("%s: %+v", got, c)
	}
	if r := c.Runtime; r.Address != "" || r.Socket() != "/run/containerd/containerd.sock" || r.Pipe() != "npipe://./pipe/containerd-containerd" {
		t.Errorf("%+v", r)
	}
}

func TestEachVersionNamesTheRuntimeItsOwnWay(t *testing.T) {
	for version, want := range map[string]string{
		"v1alpha1\nmanager: {runtime: crio}\ncomponents: {eraser: {image: {repo: r}}}":                  "/run/crio/crio.sock 1 0",
		"v1alpha2\nmanager: {runtime: dockershim, additionalPodLabels: {a: b}}":                         "/run/dockershim.sock 0 0",
		"v1alpha3\nmanager: {runtime: {name: crio, address: 'unix:///a'}, additionalPodLabels: {a: 1}}": "/a 0 1",
	} {
		c := parse(t, "apiVersion: eraser.sh/"+version)
		if got := fmt.Sprint(c.Runtime.Socket(), " ", len(c.Warnings), len(c.Scanner.PodLabels)); got != want {
			t.Errorf("%s: %s", version, got)
		}
	}
}

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	const clean = head + "manager:\n  scheduling:\n    repeatInterval: 1h\ncomponents:\n  collector:\n    enabled: true\n  scanner:\n    config: |\n      deleteFailedImages: false\n"
	want := parse(t, clean)
	if !want.Scheduled || want.RepeatInterval != time.Hour {
		t.Fatalf("%+v", want)
	}
	for _, text := range []string{
		strings.ReplaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, utf16(clean), "---\n# note\n---\n" + clean + "---\n", strings.Replace(clean, "true", "yes", 1),
	} {
		if got := parse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestTagsAndLabelsKeepTheirDigits(t *testing.T) {
	s := parse(t, head+"manager: {additionalPodLabels: {a: 007}}\ncomponents: {scanner: {image: {repo: r, tag: 1.10}}}").Scanner
	if s.Image != "r:1.10" || s.PodLabels["a"] != "007" {
		t.Errorf("%+v", s)
	}
}

func TestAFaultNamesItsLineOrKey(t *testing.T) {
	for text, phrase := range map[string]string{
		"":                                      "apiVersion",
		"apiVersion: eraser.sh/v9":              "apiVersion",
		"```yaml":                               "line 1",
		"- a":                                   "the top level",
		head + "manager:\n\ta: b":               "line 3",
		head + "---\n" + head:                   "line 2: a second document",
		head + "manager: {}\nmanager: {}":       "line 3",
		head + "manager: {runtime: containerd}": "manager.runtime:",
		head + "manager: {runtime: {name: docker}}":                       "manager.runtime.name",
		head + "manager: {runtime: {address: 'unix:///a'}}":               "manager.runtime.name",
		head + "manager: {runtime: {name: crio, address: 'tcp://a:1'}}":   "only unix",
		head + "manager: {runtime: {windowsAddress: 'npipe://./pipe/'}}":  "only npipe",
		head + "manager: {runtime: {windowsAddress: 'tcp://a:1'}}":        "only npipe",
		head + "manager: {scheduling: {repeatInterval: 1d}}":              "manager.scheduling.repeatInterval",
		head + "manager: {scheduling: {repeatInterval: 0}}":               "manager.scheduling.repeatInterval",
		head + "manager: {imageJob: {successRatio: 50}}":                  "manager.imageJob.successRatio",
		head + "manager: {otlpEndpoint: 'http://a:1'}":                    "manager.otlpEndpoint",
		head + "manager: {nodeFilter: {selectors: [a, 'b c']}}":           "manager.nodeFilter.selectors[1]",
		head + "manager: {additionalPodLabels: {'a b': c}}":               "manager.additionalPodLabels",
		head + "components: {scanner: {enabled: maybe}}":                  "components.scanner.enabled",
		head + "components: {scanner: {limit: {mem: 1GB}}}":               "components.scanner.limit.mem",
		head + "components: {scanner: {trivyImage: a, image: {repo: b}}}": "components.scanner.trivyImage",
	} {
		if _, err := eraserconfig.Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestRiskySettingsAreWarnedOf(t *testing.T) {
	for text, phrase := range map[string]string{
		"components: {scaner: {enabled: true}}":                                                            `unknown field "scaner"`,
		"manager: {nodeFilter: {type: include, selectors: [kubernetes.io/os=windows]}}":                    "every Windows node",
		"components: {scanner: {enabled: true, image: {tag: v1}}}":                                         "SYSTEM",
		"components: {scanner: {enabled: true}}":                                                           "nothing is scanned",
		"components: {scanner: {enabled: true, config: 'vulnerabilities: {ignoredStatuses: [wont_fix]}'}}": "vulnerabilities.ignoredStatuses",
		"components: {scanner: {enabled: true, config: 'vulnerabilities: {severities: [hihg]}'}}":          "vulnerabilities.severities",
	} {
		if warnings := parse(t, head+text).Warnings; !strings.Contains(strings.Join(warnings, "\n"), phrase) {
			t.Errorf("%s: %q", text, warnings)
		}
	}
}

func TestFilterAlwaysKnowsItsLabel(t *testing.T) {
	for kind, want := range map[string]string{"exclude": "[true true false]", "include": "[false false true]"} {
		filter := parse(t, head+"manager: {nodeFilter: {type: "+kind+", selectors: ['pool in (a, b)']}}").Filter
		var skipped []bool
		for _, labels := range []map[string]string{{"pool": "b"}, {"eraser.sh/cleanup.filter": ""}, {"pool": "c"}} {
			skipped = append(skipped, filter.Skips(labels) != "")
		}
		if fmt.Sprint(skipped) != want {
			t.Errorf("%s skips %v", kind, skipped)
		}
	}
}

func TestExclusionsAreReadFromEveryJSONKey(t *testing.T) {
	got, err := eraserconfig.Exclusions(&corev1.ConfigMap{
		Data:       map[string]string{"a.json": "\ufeff{\"excluded\":\r\n[\" a \"]}", "c.json": "{}", "notes.txt": "text"},
		BinaryData: map[string][]byte{"b.json": []byte(utf16(`{"excluded": ["b"], "note": 1}`))},
	})
	if err != nil || !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("%q, %v", got, err)
	}
	for text, phrase := range map[string]string{
		"": "line 1", "{\"excluded\": [\n\"a\",\n]}": "line 3", `{"exclude": ["a"]}`: `"excluded" is missing`, `["a"]`: "the top level",
		`{"excluded": "a"}`: "give a list", `{"excluded": ["a"], "excluded": []}`: "duplicate", `{"excluded": []} {"excluded": ["a"]}`: "line 1",
	} {
		if _, err := eraserconfig.Exclusions(&corev1.ConfigMap{Data: map[string]string{"a.json": text}}); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%q: %v", text, err)
		}
	}
	if _, err := eraserconfig.Exclusions(&corev1.ConfigMap{Data: map[string]string{"list": "{}"}}); !strings.Contains(fmt.Sprint(err), ".json") {
		t.Error(err)
	}
}
