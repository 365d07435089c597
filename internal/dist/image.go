package dist

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

func linuxImage(arch string, programs []file) (v1.Image, error) {
	// Credential provider plugins run in the agent's file system, and call their cloud over TLS.
	var roots []byte
	for root := range bundle.Roots() {
		// PEM cannot say that a root is trusted only up to some date.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	files := []file{
		directory("etc"), directory("etc/ssl"), directory("etc/ssl/certs"), regular("etc/ssl/certs/ca-certificates.crt", roots),
		regular("etc/passwd", []byte("root:x:0:0::/root:\nnobody:x:65534:65534::/:\n")),
	}
	return image(platform{"linux", arch}, v1.Config{User: "65534:65534", Cmd: []string{"/refit-manager"}}, append(files, programs...))
}

// windowsImage has a single layer, because Windows imports upper layers by another path, which has failed on such a base.
// It names no os.version, so that containerd takes it on every build of Windows.
func windowsImage(base, programs []file) (v1.Image, error) {
	for _, program := range programs {
		base = append(base, executable("Files/"+program.Name, program.data))
	}
	return image(platform{"windows", "amd64"}, v1.Config{Cmd: []string{`%CONTAINER_SANDBOX_MOUNT_POINT%\refit-agent.exe`}}, base)
}

// windowsBase returns the files of the image named, or the least that a HostProcess image must hold.
func windowsBase(ctx context.Context, reference string) ([]file, error) {
	if reference != "" {
		files, err := pullSingleLayer(ctx, reference)
		if err != nil {
			return nil, fmt.Errorf("reading the Windows base %s: %w", reference, err)
		}
		return files, nil
	}
	const config = "Files/Windows/System32/config"
	files := []file{directory("Files"), directory("Files/Windows"), directory("Files/Windows/System32"), directory(config)}
	for _, hive := range []string{"DEFAULT", "SAM", "SECURITY", "SOFTWARE", "SYSTEM"} {
		files = append(files, regular(config+"/"+hive, emptyHive()))
	}
	return files, nil
}

func pullSingleLayer(ctx context.Context, reference string) ([]file, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return nil, err
	}
	base, err := remote.Image(parsed, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "windows", Architecture: "amd64"}))
	if err != nil {
		return nil, err
	}
	config, err := base.ConfigFile()
	if err != nil {
		return nil, err
	}
	layers, err := base.Layers()
	if err != nil {
		return nil, err
	}
	if config.OS != "windows" || len(layers) != 1 {
		return nil, fmt.Errorf("it is a %s image of %d layers: give the HostProcess base image, which has one", config.OS, len(layers))
	}
	content, err := layers[0].Uncompressed()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return unpack(content)
}

func image(p platform, config v1.Config, files []file) (v1.Image, error) {
	plain, err := pack(files)
	if err != nil {
		return nil, err
	}
	packed, err := compress(plain)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil },
		tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	blank := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	configured, err := mutate.ConfigFile(blank, &v1.ConfigFile{OS: p.os, Architecture: p.arch, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(configured, layer)
}
