// Package trivy judges images with the program Trivy.
package trivy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"refit.dev/refit/internal/image/eraserconfig"
	"refit.dev/refit/internal/image/scan/handoff"
)

// grace lets Trivy report its own timeout before it is killed.
const grace = 10 * time.Second

// Scanner scans the images of the local runtime, one at a time.
type Scanner struct {
	*eraserconfig.Trivy
	// Runtime is the name in the EraserConfig, and Socket its path here.
	Runtime, Socket string
	Logger          *slog.Logger
}

// Findings is the outcome of a scan.
type Findings struct {
	Condemned                     []handoff.Image
	Vulnerable, EndOfLife, Failed int
	// FirstFailure is the cause of the first scan that failed.
	FirstFailure string
}

type report struct {
	SchemaVersion int
	Metadata      struct{ OS struct{ EOSL bool } }
	Results       []struct{ Vulnerabilities []struct{} }
}

// Judge fails only if Trivy cannot be run at all, or the context ends.
func (s Scanner) Judge(ctx context.Context, images []handoff.Image) (Findings, error) {
	var found Findings
	// Otherwise every scan would fail, and that may condemn every image.
	if err := s.command(ctx, "--version").Run(); err != nil {
		return found, fmt.Errorf("cannot run Trivy; use an image that has it, or set program in components.scanner.config: %w", err)
	}
	end := time.Now().Add(s.Total)
	for _, image := range images {
		result, err := report{}, errors.New("timeout.total has passed")
		if time.Now().Before(end) {
			result, err = s.scanImage(ctx, image)
		}
		vulnerabilities, condemned := 0, true
		for _, target := range result.Results {
			vulnerabilities += len(target.Vulnerabilities)
		}
		switch {
		case ctx.Err() != nil:
			return Findings{}, ctx.Err()
		case err != nil:
			if found.Failed++; found.Failed == 1 {
				found.FirstFailure = err.Error()
			}
			condemned = s.DeleteFailedImages
		case vulnerabilities > 0:
			found.Vulnerable++
		case result.Metadata.OS.EOSL && s.DeleteEOLImages:
			found.EndOfLife++
		default:
			condemned = false
		}
		s.Logger.Info("Scanned an image", "imageID", image.ID, "names", image.Names,
			"condemned", condemned, "vulnerabilities", vulnerabilities, "endOfLife", result.Metadata.OS.EOSL, "error", err)
		if condemned {
			found.Condemned = append(found.Condemned, image)
		}
	}
	return found, nil
}

func (f Findings) String() string {
	text := fmt.Sprintf("condemned %d images: %d vulnerable, %d past their end of life, %d for a failed scan",
		len(f.Condemned), f.Vulnerable, f.EndOfLife, len(f.Condemned)-f.Vulnerable-f.EndOfLife)
	if f.Failed > 0 {
		text += fmt.Sprintf("; %d scans failed, the first with: %s", f.Failed, f.FirstFailure)
	}
	return text
}

func (s Scanner) scanImage(ctx context.Context, image handoff.Image) (result report, err error) {
	err = errors.New("the image has neither a name nor a digest")
	for _, reference := range slices.Concat(image.Digests, image.Names) {
		if result, err = s.scan(ctx, reference); err == nil {
			break
		}
	}
	return result, err
}

func (s Scanner) scan(ctx context.Context, reference string) (report, error) {
	ctx, cancel := context.WithTimeout(ctx, s.PerImage+grace)
	defer cancel()
	var stderr bytes.Buffer
	cmd := s.command(ctx, s.args(reference)...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		cause := strings.Join(strings.Fields(stderr.String()), " ")
		return report{}, fmt.Errorf("%w: %s", err, cause[max(len(cause)-300, 0):])
	}
	var result report
	if err := json.Unmarshal(output, &result); err != nil || result.SchemaVersion == 0 {
		return report{}, errors.Join(errors.New("the program printed no report"), err)
	}
	return result, nil
}

func (s Scanner) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Program, args...)
	// As variables, these are ignored by releases that do not know them.
	cmd.Env = append(os.Environ(), "TRIVY_DISABLE_TELEMETRY=true", "TRIVY_SKIP_VERSION_CHECK=true", "TRIVY_LIST_ALL_PKGS=false",
		"CONTAINERD_ADDRESS="+s.Socket, "DOCKER_HOST=unix://"+s.Socket, "TRIVY_PODMAN_HOST="+s.Socket)
	cmd.WaitDelay = time.Second
	return cmd
}

func (s Scanner) args(reference string) []string {
	source := map[string]string{"containerd": "containerd", "dockershim": "docker", "crio": "podman"}[s.Runtime]
	args := []string{"image", "--quiet", "--format=json"}
	option := func(name string, values ...string) {
		if value := strings.Join(values, ","); value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	v := s.Vulnerabilities
	option("image-src", source)
	option("cache-dir", s.CacheDir)
	option("timeout", s.PerImage.String())
	option("pkg-types", v.Types...)
	option("scanners", v.SecurityChecks...)
	option("severity", v.Severities...)
	option("ignore-status", v.IgnoredStatuses...)
	if v.IgnoreUnfixed {
		args = append(args, "--ignore-unfixed")
	}
	if s.Offline {
		// The database is then a volume of the host, which is mounted read-only.
		args = append(args, "--skip-db-update", "--skip-java-db-update", "--skip-check-update", "--skip-vex-repo-update", "--offline-scan", "--cache-backend=memory")
	} else {
		option("db-repository", s.DBRepo)
	}
	return append(args, "--", reference)
}
