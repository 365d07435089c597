//go:build !windows

package cri

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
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

// Configured returns the endpoint for a socket that settings name by its path on
// the host. It is empty if they name none for this system.
func (l Location) Configured(address, _ string) (string, error) {
	if address == "" {
		return "", nil
	}
	path, isSocket := strings.CutPrefix(address, "unix://")
	file, err := filepath.Rel(inRun(l.HostDirectory), inRun(path))
	if !isSocket || err != nil || !filepath.IsLocal(file) {
		return "", fmt.Errorf("the configured runtime %s is no socket under %s, which is all that the agent sees: set the chart's daemon.socketLocation", address, l.HostDirectory)
	}
	endpoints, err := Location{Directory: l.Directory, SocketFile: file}.Endpoints()
	if err != nil {
		return "", err
	}
	return endpoints[0], nil
}

// inRun follows the link from /var/run to /run, which the agent cannot see.
func inRun(path string) string {
	if path = filepath.Clean(path); strings.HasPrefix(path+"/", "/var/run/") {
		return strings.TrimPrefix(path, "/var")
	}
	return path
}
