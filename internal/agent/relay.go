package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"refit.dev/refit/internal/image/scan/handoff"
)

// Relay is the command "refit-agent relay", which sits beside a scanner in its pod.
// It reaches neither the API server nor the runtime.
func Relay(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet("refit-agent relay", pflag.ContinueOnError)
	directory := flags.String("shared-dir", handoff.LinuxDirectory, "The folder that the scanner shares.")
	offerFile := flags.String("offer", "", "The JSON list of images to offer.")
	verdictFile := flags.String("verdict", "/dev/termination-log", "Where to write the verdict.")
	if err := flags.Parse(args); err != nil {
		return err
	}
	var offer []handoff.Image
	text, err := os.ReadFile(MountedPath(*offerFile))
	if err == nil {
		err = json.Unmarshal(text, &offer)
	}
	if err != nil {
		return fmt.Errorf("reading --offer: %w", err)
	}
	verdict, err := handoff.Relay(ctx, handoff.Native(MountedPath(*directory)), offer)
	if err != nil {
		return errors.Join(err, os.WriteFile(MountedPath(*verdictFile), []byte(err.Error()), 0o644))
	}
	if text, err = json.Marshal(verdict); err != nil {
		return err
	}
	return os.WriteFile(MountedPath(*verdictFile), text, 0o644)
}
