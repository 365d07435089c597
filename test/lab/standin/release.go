// Package standin has what takes the place of a Windows node's programs in tests. They run no container.
package standin

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Behaviours of a kubelet.
const (
	Healthy = "healthy"
	// Dies exits at its start, after it has logged its bootstrap kubeconfig.
	Dies = "dies"
	// Falters exits a second after its first health check.
	Falters = "falters"
	// Sick runs, and fails its health check.
	Sick = "sick"
)

// Stamp appends a version and a behaviour to a program, so that one build serves as many releases.
func Stamp(program []byte, version, behaviour string) []byte {
	return fmt.Appendf(bytes.Clone(program), "\n%s %s", version, behaviour)
}

// ReadStamp returns what Stamp appended to a file.
func ReadStamp(path string) (version, behaviour string, err error) {
	content, err := os.ReadFile(path)
	version, behaviour, _ = strings.Cut(string(content[bytes.LastIndexByte(content, '\n')+1:]), " ")
	return version, behaviour, err
}

// Publish writes a file and its checksum as Kubernetes and containerd do.
func Publish(folder, name string, content []byte) error {
	suffix, sum := ".sha256", fmt.Sprintf("%x", sha256.Sum256(content))
	if strings.HasSuffix(name, ".tar.gz") {
		suffix, sum = ".sha256sum", sum+"  "+name+"\n"
	}
	path := filepath.Join(folder, name)
	return errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(path, content, 0o755), os.WriteFile(path+suffix, []byte(sum), 0o644))
}

// Archive returns a tar.gz of the files.
func Archive(files map[string][]byte) ([]byte, error) {
	var archive bytes.Buffer
	compressed, err := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	if err != nil {
		return nil, err
	}
	entries := tar.NewWriter(compressed)
	for name, content := range files {
		if err := entries.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := entries.Write(content); err != nil {
			return nil, err
		}
	}
	err = errors.Join(entries.Close(), compressed.Close())
	return archive.Bytes(), err
}
