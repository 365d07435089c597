package credentials

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

// TestMain makes this program a plugin when it is given an answer to print.
func TestMain(m *testing.M) {
	switch answer := os.Getenv("PLUGIN_ANSWER"); answer {
	case "":
		os.Exit(m.Run())
	case "fail":
		fmt.Fprintln(os.Stderr, "hunter2")
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "flood":
		fmt.Print(strings.Repeat("hunter2 ", maxAnswer))
	default:
		var request pluginRequest
		if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil || request.Kind != "CredentialProviderRequest" {
			os.Exit(4)
		}
		fmt.Print(strings.NewReplacer("VERSION", request.APIVersion, "USER", os.Args[1]+" "+request.Image, "RUN", rand.Text()).Replace(answer))
	}
}

const configFormat = `apiVersion: kubelet.config.k8s.io/v1
kind: CredentialProviderConfig
providers:
- name: %s
  matchImages: ["*.test"]
  defaultCacheDuration: 1m
  apiVersion: credentialprovider.kubelet.k8s.io/v1beta1
  args: [argument]
  env: [{name: PLUGIN_ANSWER, value: %q}]
`

func answerWith(caching string) string {
	return `{"kind":"CredentialProviderResponse","apiVersion":"VERSION",` + caching + `,"auth":{"*.test":{"username":"USER","password":"RUN"}}}`
}

func nodeWith(t *testing.T, answer string) (*Node, *clocktesting.FakeClock) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	clock := clocktesting.NewFakeClock(time.Now())
	plugins, err := ParsePlugins(fmt.Appendf(nil, configFormat, filepath.Base(self), answer), filepath.Dir(self), clock)
	if err != nil {
		t.Fatal(err)
	}
	return &Node{Plugins: plugins}, clock
}

func TestAPluginsAnswerIsCachedAsItAsks(t *testing.T) {
	for _, c := range []struct {
		caching, next string
		after         time.Duration
		cached        bool
	}{
		{`"cacheKeyType":"Image"`, "a.test/x", 59 * time.Second, true},
		{`"cacheKeyType":"Image"`, "a.test/x", time.Minute, false},
		{`"cacheKeyType":"Image"`, "a.test/y", 0, false},
		{`"cacheKeyType":"Registry"`, "a.test/y", 0, true},
		{`"cacheKeyType":"Registry"`, "b.test/x", 0, false},
		{`"cacheKeyType":"Global","cacheDuration":"1h"`, "b.test/x", 59 * time.Minute, true},
		{`"cacheKeyType":"Global","cacheDuration":"0s"`, "a.test/x", 0, false},
	} {
		node, clock := nodeWith(t, answerWith(c.caching))
		first, faults := node.For(t.Context(), "a.test/x")
		if len(first) != 1 || first[0].Username != "argument a.test/x" {
			t.Fatalf("%+v: got %v and %v", c, first, faults)
		}
		clock.Step(c.after)
		if second, faults := node.For(t.Context(), c.next); len(second) != 1 || (second[0] == first[0]) != c.cached {
			t.Errorf("%+v: got %v, then %v and %v", c, first, second, faults)
		}
	}
}

func TestAFaultyPluginIsNamedWithoutItsOutput(t *testing.T) {
	for answer, want := range map[string]string{
		"fail":                             "exit status 3",
		"hang":                             "deadline exceeded",
		"flood":                            "larger than 1 MiB",
		"hunter2":                          "malformed JSON",
		`{"kind":"hunter2"}`:               "not a CredentialProviderResponse",
		answerWith(`"cacheKeyType":"Pod"`): "cacheKeyType",
	} {
		node, _ := nodeWith(t, answer)
		patience := time.Minute
		if answer == "hang" {
			patience = 100 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		logins, faults := node.For(ctx, "a.test/x")
		cancel()
		if said := fmt.Sprint(faults); len(logins) > 0 || !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("%s: got %v and %s, want %q", answer, logins, said, want)
		}
		if _, faults := node.For(t.Context(), "unmatched.example/x"); len(faults) > 0 {
			t.Errorf("%s: the plugin ran for another registry: %v", answer, faults)
		}
	}
}

func TestConfigurationsAreReadAsUsersSaveThem(t *testing.T) {
	clean := fmt.Sprintf(configFormat, "cloud", "")
	for name, c := range map[string]struct {
		text, fault string
		plugins     int
	}{
		"BOM and CRLF":     {text: "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), plugins: 1},
		"empty documents":  {text: "---\n# none\n---\n" + clean + "---\n", plugins: 1},
		"two documents":    {text: clean + "---\n" + clean, plugins: 2},
		"empty":            {},
		"another kind":     {text: "kind: Pod", fault: "give a CredentialProviderConfig"},
		"one bad provider": {text: clean + "- name: ../escape\n", plugins: 1, fault: "providers[1].name"},
		"not YAML":         {text: "a: [", fault: "yaml"},
	} {
		plugins, err := ParsePlugins([]byte(c.text), "bin", nil)
		if len(plugins) != c.plugins || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %d plugins and %v", name, len(plugins), err)
		}
	}
}
