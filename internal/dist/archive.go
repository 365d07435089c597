package dist

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

const (
	tagAnnotation        = "org.opencontainers.image.ref.name"
	containerdAnnotation = "io.containerd.image.name"
)

// Archive returns an OCI archive that holds the images as one multi-platform image.
func Archive(repository, tag string, images ...v1.Image) ([]byte, error) {
	var index v1.ImageIndex = empty.Index
	for _, image := range images {
		config, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	dir, err := os.MkdirTemp("", "refit-image")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	names := map[string]string{tagAnnotation: tag, containerdAnnotation: repository + ":" + tag}
	if _, err := layout.Write(dir, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: index, Descriptor: v1.Descriptor{Annotations: names}})); err != nil {
		return nil, err
	}
	var files []file
	root := os.DirFS(dir)
	err = fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, path)
		files = append(files, regular(path, data))
		return err
	})
	if err != nil {
		return nil, err
	}
	return pack(files)
}

// Push sends the image in an archive to a registry, with the credentials of `docker login` or `podman login`.
// A target without a tag gets the archive's. It returns the name pushed, with its digest.
func Push(ctx context.Context, archivePath, target string) (string, error) {
	dir, err := os.MkdirTemp("", "refit-image")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	index, described, err := extract(archivePath, dir)
	if err != nil {
		return "", fmt.Errorf("reading %s, which make dist writes: %w", archivePath, err)
	}
	tag, err := name.NewTag(target, name.WithDefaultTag(described.Annotations[tagAnnotation]))
	if err != nil {
		return "", fmt.Errorf("the target is %q: give one such as registry.example.com/refit: %w", target, err)
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return "", fmt.Errorf("pushing to %s: %w", tag.Name(), err)
	}
	return tag.Name() + "@" + described.Digest.String(), nil
}

func extract(archivePath, dir string) (v1.ImageIndex, *v1.Descriptor, error) {
	archive, err := os.ReadFile(archivePath)
	if err != nil {
		return nil, nil, err
	}
	files, err := unpack(bytes.NewReader(archive))
	if err != nil {
		return nil, nil, err
	}
	for _, f := range files {
		if f.Typeflag != tar.TypeReg || !filepath.IsLocal(f.Name) {
			continue
		}
		path := filepath.Join(dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.data, 0o644)); err != nil {
			return nil, nil, err
		}
	}
	outer, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, nil, err
	}
	listed, err := outer.IndexManifest()
	if err != nil {
		return nil, nil, err
	}
	if len(listed.Manifests) != 1 {
		return nil, nil, fmt.Errorf("it holds %d images, not one", len(listed.Manifests))
	}
	index, err := outer.ImageIndex(listed.Manifests[0].Digest)
	return index, &listed.Manifests[0], err
}
