// Package scan is the program refit-scanner.
package scan

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	_ "net/http/pprof" // served only on request, on loopback
	"os"
	"time"

	"github.com/spf13/pflag"

	"refit.dev/refit/internal/image/eraserconfig"
	"refit.dev/refit/internal/image/otlp"
	"refit.dev/refit/internal/image/scan/handoff"
	"refit.dev/refit/internal/image/scan/trivy"
)

// Run scans once.
func Run(ctx context.Context, args []string, getenv func(string) string) error {
	flags := pflag.NewFlagSet("refit-scanner", pflag.ContinueOnError)
	configFile := flags.String("config", "/config/"+eraserconfig.Key, "The EraserConfig file.")
	profile := flags.Bool("enable-pprof", false, "Serve profiles on loopback.")
	port := flags.Int("pprof-port", 6060, "The port of the profiles.")
	directory := flags.String("shared-dir", handoff.LinuxDirectory, "The folder that holds the protocol's channels.")
	socket := flags.String("socket", "/run/cri/cri.sock", "The runtime's socket.")
	noteFile := flags.String("note", "/dev/termination-log", "Where to write the summary.")
	copyTo := flags.String("copy-to", "", "Only copy this program to that path, for a container of another image to run.")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *copyTo != "" {
		return copySelf(*copyTo)
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
	scanner, err := configure(*configFile)
	if err != nil {
		return err
	}
	scanner.Socket, scanner.Logger = *socket, logger
	if *profile {
		server := &http.Server{Addr: fmt.Sprint("127.0.0.1:", *port), ReadHeaderTimeout: 10 * time.Second}
		go func() { logger.Error("Cannot serve profiles", "error", server.ListenAndServe()) }()
	}
	return handoff.Scan(ctx, handoff.Native(*directory), func(offer []handoff.Image) ([]handoff.Image, error) {
		found, err := scanner.Judge(ctx, offer)
		if err != nil {
			return nil, err
		}
		logger.Info(found.String())
		if err := os.WriteFile(*noteFile, []byte(found.String()), 0o644); err != nil {
			logger.Error("Cannot write the summary", "error", err)
		}
		metrics := otlp.NewMeter("trivy-scanner")
		metrics.CountOn(getenv("NODE_NAME"), "vulnerable_images_run_total", int64(len(found.Condemned)))
		if err := metrics.Push(ctx, getenv("OTEL_EXPORTER_OTLP_ENDPOINT")); err != nil {
			logger.Error("Cannot push metrics", "error", err)
		}
		return found.Condemned, nil
	})
}

func configure(path string) (trivy.Scanner, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return trivy.Scanner{}, err
	}
	config, err := eraserconfig.Parse(text)
	if err != nil {
		return trivy.Scanner{}, fmt.Errorf("%s: %w", path, err)
	}
	settings, err := eraserconfig.ParseTrivy(config.Scanner.Settings)
	if err != nil {
		return trivy.Scanner{}, fmt.Errorf("components.scanner.config: %w", err)
	}
	return trivy.Scanner{Trivy: settings, Runtime: config.Runtime.Name}, nil
}

func copySelf(target string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(target, program, 0o755)
}
