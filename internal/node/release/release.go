// Package release fetches and verifies the programs of Kubernetes and containerd.
package release

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
)

// Where the two projects publish their releases.
const (
	KubernetesURL = "https://dl.k8s.io/release"
	ContainerdURL = "https://github.com/containerd/containerd/releases/download"
)

const (
	maxDownload     = 1 << 30
	downloadTimeout = 30 * time.Minute
)

var checksum = regexp.MustCompile(`\b[0-9a-fA-F]{64}\b`)

// Source is a folder if Folder is set, and otherwise two sites.
type Source struct {
	Folder                       string
	KubernetesURL, ContainerdURL string
}

// Validate refuses a site on which a file and its checksum could both be altered on the way.
func (s Source) Validate() error {
	for flag, address := range map[string]string{"--kubernetes-url": s.KubernetesURL, "--containerd-url": s.ContainerdURL} {
		if site, err := url.Parse(address); s.Folder == "" && (err != nil || !secure(site)) {
			return fmt.Errorf("%s must begin with https://; without such a mirror, use --offline", flag)
		}
	}
	return nil
}

func secure(site *url.URL) bool {
	return site.Scheme == "https" || site.Scheme == "http" && net.ParseIP(site.Hostname()).IsLoopback()
}

// Artifact is a published file. Its checksum is published beside it.
type Artifact struct {
	Name                   string
	folder, site, checksum string
}

// Kubernetes returns a program such as kubelet, at a version such as 1.34.3.
func (s Source) Kubernetes(program, version string, layout host.Layout) Artifact {
	site := fmt.Sprintf("%s/v%s/bin/%s/%s", strings.TrimSuffix(s.KubernetesURL, "/"), version, layout.OS, layout.Arch)
	return Artifact{layout.Executable(program), s.Folder, site, ".sha256"}
}

// Containerd returns containerd's archive.
func (s Source) Containerd(version string, layout host.Layout) Artifact {
	name := fmt.Sprintf("containerd-%s-%s-%s.tar.gz", version, layout.OS, layout.Arch)
	return Artifact{name, s.Folder, strings.TrimSuffix(s.ContainerdURL, "/") + "/v" + version, ".sha256sum"}
}

// String says where the file is, without a mirror's password.
func (a Artifact) String() string {
	if site, err := url.Parse(a.site + "/" + a.Name); a.folder == "" && err == nil {
		return site.Redacted()
	}
	return filepath.Join(a.folder, a.Name)
}

// Fetch puts the file into a folder, unless its SHA-256 is wrong.
func (a Artifact) Fetch(ctx context.Context, folder string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	var want string
	err := a.read(ctx, a.checksum, func(body io.Reader) error {
		text, err := files.Text(body)
		if want = strings.ToLower(string(checksum.Find(text))); err == nil && want == "" {
			return errors.New("it holds no SHA-256")
		}
		return err
	})
	if err != nil {
		return err
	}
	path, hash := filepath.Join(folder, a.Name), sha256.New()
	err = a.read(ctx, "", func(body io.Reader) error {
		return files.Write(path, io.TeeReader(http.MaxBytesReader(nil, io.NopCloser(body), maxDownload), hash), 0o755)
	})
	if got := fmt.Sprintf("%x", hash.Sum(nil)); err == nil && got != want {
		return errors.Join(fmt.Errorf("%s has the SHA-256 %s, but %s%s says %s: fetch both again from a source that you trust",
			a, got, a.Name, a.checksum, want), os.Remove(path))
	}
	return err
}

func (a Artifact) read(ctx context.Context, suffix string, use func(io.Reader) error) error {
	body, err := a.open(ctx, a.Name+suffix)
	if err == nil {
		err = errors.Join(use(body), body.Close())
	}
	if err != nil {
		return fmt.Errorf("reading %s%s: %w; check the version, or give --offline a folder with %s and %[4]s%s", a, suffix, err, a.Name, a.checksum)
	}
	return nil
}

func (a Artifact) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if a.folder != "" {
		return os.Open(filepath.Join(a.folder, name))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.site+"/"+name, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if !secure(next.URL) || len(earlier) >= 10 {
			return errors.New("redirected too often, or away from https")
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(errors.New(response.Status), response.Body.Close())
	}
	return response.Body, nil
}
