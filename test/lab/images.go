package lab

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// App1 and App2 are busybox images that the workers hold from the start, and that the registry serves too.
const (
	App1 = Host + "/app:1"
	App2 = Host + "/app:2"
)

// Image is one that was pushed. It idles until SIGTERM, and its variable IMAGE holds its name without the host.
type Image struct {
	// Name is such as lab.test/web-k3fz7q:1, and Digest such as sha256:….
	Name, Digest string
}

type baseLayers struct{ busybox, withoutEnv v1.Layer }

// Repository returns a name that no runtime has seen, such as lab.test/web-k3fz7q.
func Repository(prefix string) string {
	return Host + "/" + prefix + "-" + strings.ToLower(rand.Text()[:6])
}

// Push stores a busybox image with new content under a name such as Repository("web")+":1".
func (r *Registry) Push(t testing.TB, name string) Image {
	t.Helper()
	return r.pushUnique(t, name, r.layers.busybox)
}

// PushWithoutEnv is Push for an image whose only programs are sh and sleep.
func (r *Registry) PushWithoutEnv(t testing.TB, name string) Image {
	t.Helper()
	return r.pushUnique(t, name, r.layers.withoutEnv)
}

func (r *Registry) pushUnique(t testing.TB, name string, base v1.Layer) Image {
	t.Helper()
	unique, err := layer("unique", []byte(rand.Text()))
	Must(t, err)
	image, err := r.push(name, base, unique)
	Must(t, err)
	return image
}

func (r *Registry) pushPreloaded() error {
	for _, name := range []string{App1, App2} {
		if _, err := r.push(name, r.layers.busybox); err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) push(fullName string, layers ...v1.Layer) (Image, error) {
	return r.pushConfigured(fullName, v1.Config{
		Env: []string{"PATH=/bin", "IMAGE=" + strings.TrimPrefix(fullName, Host+"/")},
		Cmd: []string{"sh", "-c", "trap 'exit 0' TERM; sleep 1000000 & wait"},
	}, layers...)
}

// PushScript stores a busybox image whose entry point runs a script as a user.
func (r *Registry) PushScript(t testing.TB, name, user, script string) Image {
	t.Helper()
	image, err := r.pushConfigured(name, v1.Config{Env: []string{"PATH=/bin"}, User: user, Entrypoint: []string{"sh", "-c", script, "script"}}, r.layers.busybox)
	Must(t, err)
	return image
}

// PushFiles stores an image of only these files, by path.
func (r *Registry) PushFiles(t testing.TB, name string, files map[string]string) Image {
	t.Helper()
	var layers []v1.Layer
	for path, content := range files {
		file, err := layer(path, []byte(content))
		Must(t, err)
		layers = append(layers, file)
	}
	image, err := r.push(name, layers...)
	Must(t, err)
	return image
}

// Fill imports that many small images, each with a layer of its own, and returns their names.
func (n *Node) Fill(t testing.TB, count int) (names []string) {
	t.Helper()
	images, repository := map[name.Tag]v1.Image{}, Repository("filler")
	for i := range count {
		tag, tagErr := name.NewTag(fmt.Sprint(repository, ":", i))
		unique, layerErr := layer("unique", []byte(rand.Text()))
		Must(t, errors.Join(tagErr, layerErr))
		image, err := build(v1.Config{}, unique)
		Must(t, err)
		images[tag], names = image, append(names, tag.String())
	}
	archive := filepath.Join(n.home, "filler.tar")
	Must(t, tarball.MultiWriteToFile(archive, images))
	n.Run(t, "ctr", "-n", "k8s.io", "images", "import", archive)
	service := n.Images(t)
	for _, image := range names {
		Eventually(t, func() error {
			answer, err := service.ImageStatus(t.Context(), &runtimeapi.ImageStatusRequest{Image: &runtimeapi.ImageSpec{Image: image}})
			if answer.GetImage() == nil {
				return errors.Join(fmt.Errorf("CRI does not list %s yet", image), err)
			}
			return nil
		})
	}
	return names
}

func build(config v1.Config, layers ...v1.Layer) (v1.Image, error) {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: config})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layers...)
}

func (r *Registry) pushConfigured(fullName string, config v1.Config, layers ...v1.Layer) (Image, error) {
	tag, err := name.NewTag(fullName, name.Insecure)
	if err != nil {
		return Image{}, err
	}
	image, err := build(config, layers...)
	if err != nil {
		return Image{}, err
	}
	digest, err := image.Digest()
	return Image{fullName, digest.String()}, errors.Join(err, remote.Write(tag, image, remote.WithTransport(direct{r.store})))
}

func newBaseLayers() (baseLayers, error) {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return baseLayers{}, err
	}
	program, readErr := os.ReadFile(path)
	applets, listErr := Try(path, "--list")
	all, allErr := layer("bin/busybox", program, slices.DeleteFunc(strings.Fields(applets), func(a string) bool { return a == "busybox" })...)
	few, fewErr := layer("bin/sh", program, "sleep")
	return baseLayers{all, few}, errors.Join(readErr, listErr, allErr, fewErr)
}

// layer holds one file, and links to it in bin.
func layer(path string, content []byte, links ...string) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	err := errors.Join(
		writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}),
		writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755}),
		writer.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(content))}),
	)
	_, writeErr := writer.Write(content)
	for _, link := range links {
		err = errors.Join(err, writer.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + link, Linkname: "/" + path}))
	}
	if err := errors.Join(err, writeErr, writer.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil },
		tarball.WithCompressedCaching)
}
