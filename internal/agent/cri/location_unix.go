//go:build !windows

package cri

import (
	"net/url"
	"path/filepath"
)

// Endpoints lists where to look, the preferred one first.
func (l Location) Endpoints() ([]string, error) {
	files := []string{l.SocketFile}
	if l.SocketFile == "" {
		files = []string{"containerd.sock", "containerd/containerd.sock", "crio.sock", "crio/crio.sock", "cri-dockerd.sock", "cri-dockerd/cri-dockerd.sock"}
	}
	var endpoints []string
	for _, file := range files {
		path, err := filepath.Abs(filepath.Join(l.Directory, file))
		if err != nil {
			return nil, err
		}
		endpoints = append(endpoints, (&url.URL{Scheme: "unix", Path: path}).String())
	}
	return endpoints, nil
}
