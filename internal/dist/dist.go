// Package dist builds what a release is made of: programs, a chart and an image. It needs only Go.
package dist

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/version"
)

// Repository is the name under which a runtime imports the image.
const Repository = "refit.dev/refit"

// releasePattern leaves out a semantic version's "+build", which an image tag cannot hold.
var releasePattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// Options configures Build, which runs in the module's root.
type Options struct {
	// Out receives the release's files, and Stage each platform's programs.
	Out, Stage string
	Version    string
	// Local leaves out every platform but this machine's.
	Local bool
	// WindowsBase, if set, is an image whose files replace the generated registry hives.
	WindowsBase string
	Progress    io.Writer
}

type platform struct{ os, arch string }

func (p platform) executable(program string) string {
	if p.os == "windows" {
		return program + ".exe"
	}
	return program
}

// Build writes a release.
func Build(ctx context.Context, o Options) error {
	if o.Version != version.Development && !releasePattern.MatchString(o.Version) {
		return fmt.Errorf("the version is %q: give one such as v1.2.3 or v1.2.3-rc.1", o.Version)
	}
	windows := platform{"windows", "amd64"}
	platforms := []platform{{"linux", "amd64"}, {"linux", "arm64"}, {"linux", "ppc64le"}, windows}
	if o.Local {
		platforms = []platform{{"linux", runtime.GOARCH}}
	}
	var images []v1.Image
	for _, p := range platforms {
		image, err := o.image(ctx, p)
		if err != nil {
			return err
		}
		images = append(images, image)
	}

	files, err := o.compile(ctx, platform{runtime.GOOS, runtime.GOARCH}, "refit", "refit-manager")
	if err != nil {
		return err
	}
	if !o.Local {
		cli, err := o.compile(ctx, windows, "refit")
		if err != nil {
			return err
		}
		files = append(files, cli...)
	}
	archive, archiveErr := Archive(Repository, o.Version, images...)
	chart, chartErr := Chart(o.Version)
	if err := errors.Join(archiveErr, chartErr); err != nil {
		return err
	}
	return o.write(append(files, regular("refit-image.tar", archive), regular("refit-"+deploy.ChartVersion(o.Version)+".tgz", chart)))
}

func (o Options) image(ctx context.Context, p platform) (v1.Image, error) {
	if p.os == "linux" {
		programs, err := o.compile(ctx, p, "refit-agent", "refit-manager", "refit-scanner")
		if err != nil {
			return nil, err
		}
		return linuxImage(p.arch, programs)
	}
	base, err := windowsBase(ctx, o.WindowsBase)
	if err != nil {
		return nil, err
	}
	programs, err := o.compile(ctx, p, "refit-agent")
	if err != nil {
		return nil, err
	}
	return windowsImage(base, programs)
}

func (o Options) compile(ctx context.Context, p platform, programs ...string) ([]file, error) {
	_, _ = fmt.Fprintf(o.Progress, "Building %v for %s/%s\n", programs, p.os, p.arch)
	stage := filepath.Join(o.Stage, p.os+"-"+p.arch)
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w " + version.LinkerFlag(o.Version), "-o", stage + string(filepath.Separator)}
	if o.Version != version.Development {
		// Only a release must not depend on where it was built. The flag misses all that Go has cached.
		args = append(args, "-trimpath")
	}
	for _, program := range programs {
		args = append(args, "./cmd/"+program)
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	cmd.Stdout, cmd.Stderr = o.Progress, o.Progress
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("building for %s/%s: %w", p.os, p.arch, err)
	}
	var files []file
	for _, program := range programs {
		data, err := os.ReadFile(filepath.Join(stage, p.executable(program)))
		if err != nil {
			return nil, err
		}
		files = append(files, executable(p.executable(program), data))
	}
	return files, nil
}

func (o Options) write(files []file) error {
	if err := os.MkdirAll(o.Out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, f := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(f.data), f.Name)
	}
	for _, f := range append(files, regular("SHA256SUMS", sums)) {
		// Renamed into place, since a running program cannot be written to.
		path := filepath.Join(o.Out, f.Name)
		if err := os.WriteFile(path+".new", f.data, f.FileInfo().Mode()); err != nil {
			return err
		}
		if err := os.Rename(path+".new", path); err != nil {
			return err
		}
		_, _ = fmt.Fprintln(o.Progress, "Wrote", path)
	}
	return nil
}

// Chart returns the packaged chart of a release.
func Chart(release string) ([]byte, error) {
	chart, err := deploy.Chart(release)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, f := range chart {
		files = append(files, regular("refit/"+f.Name, f.Data))
	}
	plain, err := pack(files)
	if err != nil {
		return nil, err
	}
	return compress(plain)
}

func compress(plain []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}
