//go:build !windows

package handoff_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"refit.dev/refit/internal/image/scan/handoff"
)

func TestVerdictOnTheLargestOfferFitsATerminationMessage(t *testing.T) {
	offer := make([]handoff.Image, 5000)
	for i := range offer {
		offer[i].ID = fmt.Sprint("sha256:", i)
	}
	for name, transport := range map[string]func(string) handoff.Transport{"FIFOs": handoff.Native, "sockets": handoff.Sockets} {
		directory, err := os.MkdirTemp("", "handoff") // a socket's path is short
		must(t, err)
		t.Cleanup(func() { must(t, os.RemoveAll(directory)) })
		dismissed := make(chan error)
		go func() {
			dismissed <- handoff.Scan(t.Context(), transport(directory), func(shown []handoff.Image) ([]handoff.Image, error) {
				return []handoff.Image{shown[4999], shown[0], shown[0]}, nil
			})
		}()
		verdict, err := handoff.Relay(t.Context(), transport(directory), offer)
		must(t, err)
		must(t, <-dismissed)
		message, err := json.Marshal(verdict)
		must(t, err)
		if ids, err := handoff.Condemned(string(message), offer); err != nil || len(message) > 4096 || !slices.Equal(ids, []string{"sha256:0", "sha256:4999"}) {
			t.Errorf("%s: %d bytes give %v, %v", name, len(message), ids, err)
		}
		if _, err := handoff.Condemned(string(message), offer[1:]); err == nil {
			t.Errorf("%s: the verdict fits a shorter offer", name)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The scanner here is written against the protocol, and shares no code with the relay.
func TestRelayReadsAnswersAsScannersWriteThem(t *testing.T) {
	for answer, want := range map[string]string{
		"null": "0", "[]\n": "0", `[{"image_id":"sha256:a","extra":1}]`: "1",
		"": "no list", `{"image_id":"sha256:a"}`: "no list", `[{"image_id":"*"}]`: "not offered", `[{"names":["a:1"]}]`: "not offered", strings.Repeat(" ", 5<<20): "longer than",
	} {
		directory, offered := t.TempDir(), make(chan string, 1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		go func() {
			text, err := os.ReadFile(filepath.Join(directory, "collectScan"))
			for ; err != nil && ctx.Err() == nil; text, err = os.ReadFile(filepath.Join(directory, "collectScan")) {
				time.Sleep(10 * time.Millisecond)
			}
			offered <- string(text)
			if path := filepath.Join(directory, "scanErase"); syscall.Mkfifo(path, 0o644) == nil {
				_ = os.WriteFile(path, []byte(answer), 0) // the relay hangs up on too long an answer
			}
		}()
		verdict, err := handoff.Relay(ctx, handoff.Native(directory), []handoff.Image{{ID: "sha256:a", Names: []string{"a:1"}}})
		cancel()
		if verdict.Bits != want && (err == nil || len(want) == 1 || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.40q: %+v, %v", answer, verdict, err)
		}
		if text := <-offered; text != `[{"image_id":"sha256:a","names":["a:1"]}]` {
			t.Errorf("the offer is %s", text)
		}
	}
}
