//go:build !windows

package scan_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"refit.dev/refit/internal/image/scan"
	"refit.dev/refit/internal/image/scan/handoff"
)

// standIn takes Trivy's place. The lab runs the real one.
const standIn = `#!/bin/sh
echo "$@" >"$0.args"
for reference; do :; done
case $reference in
--version) ;;
vulnerable) echo '{"SchemaVersion": 2, "Results": [{}, {"Vulnerabilities": [{"VulnerabilityID": "X"}]}]}' ;;
old) echo '{"SchemaVersion": 2, "Metadata": {"OS": {"EOSL": true}}}' ;;
secret) echo '{"SchemaVersion": 2, "Results": [{"Secrets": [{}]}]}' ;;
*) echo "cannot find $reference" >&2; exit 1 ;;
esac`

func TestScannerCondemnsByItsSettings(t *testing.T) {
	offer := []handoff.Image{
		{ID: "vulnerable", Digests: []string{"sha256:unknown"}, Names: []string{"vulnerable"}}, {ID: "old", Names: []string{"old"}},
		{ID: "secret", Names: []string{"secret"}}, {ID: "failing", Names: []string{"failing"}}, {ID: "nameless"},
	}
	var pushed atomic.Value
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		pushed.Store(string(body))
	}))
	defer collector.Close()
	env := map[string]string{"NODE_NAME": "node-7", "OTEL_EXPORTER_OTLP_ENDPOINT": strings.TrimPrefix(collector.URL, "http://")}
	for settings, want := range map[string][]string{
		"": {"[vulnerable old failing nameless]", "2 for a failed scan", "cannot find failing", "--image-src=containerd", "--severity=CRITICAL,HIGH,MEDIUM,LOW", "--pkg-types=os,library"},
		"deleteFailedImages: false, deleteEOLImages: false, vulnerabilities: {ignoreUnfixed: true, ignoredStatuses: [will_not_fix]}": {
			"[vulnerable]", "0 for a failed scan; 2 scans failed", "--ignore-status=will_not_fix --ignore-unfixed",
		},
		"deleteFailedImages: false, timeout: {total: 0s}": {"[]", "timeout.total has passed"},
		"program: /bin/false":                             {"[]", "cannot run Trivy"},
		"timeout: {total: soon}":                          {"timeout.total"},
	} {
		directory := t.TempDir()
		program, config, note := filepath.Join(directory, "trivy"), filepath.Join(directory, "config"), filepath.Join(directory, "note")
		if !strings.HasPrefix(settings, "program") {
			settings = "program: " + program + ", " + settings
		}
		text := fmt.Sprintf("apiVersion: eraser.sh/v1alpha3\ncomponents: {scanner: {config: %q}}", "{"+settings+"}")
		if err := errors.Join(os.WriteFile(program, []byte(standIn), 0o700), os.WriteFile(config, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() {
			err := scan.Run(ctx, []string{"--config=" + config, "--enable-pprof=false", "--pprof-port=6060", "--shared-dir=" + directory, "--note=" + note}, func(name string) string { return env[name] })
			if ended <- err; err != nil {
				cancel()
			}
		}()
		verdict, _ := handoff.Relay(ctx, handoff.Native(directory), offer)
		condemned, _ := handoff.Condemned(fmt.Sprintf(`{"format": %d, "condemned": %q}`, verdict.Format, verdict.Bits), offer)
		summary, _ := os.ReadFile(note)
		args, _ := os.ReadFile(program + ".args")
		got := fmt.Sprintf("%v %s %s %v", condemned, summary, args, <-ended)
		cancel()
		for _, phrase := range want {
			if !strings.Contains(got, phrase) {
				t.Errorf("with %q, %q is missing from: %s", settings, phrase, got)
			}
		}
	}
	for _, phrase := range []string{"vulnerable_images_run_total", "node name", "node-7", "trivy-scanner"} {
		if !strings.Contains(fmt.Sprint(pushed.Load()), phrase) {
			t.Errorf("the collector did not get %q", phrase)
		}
	}
}
