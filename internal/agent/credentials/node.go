package credentials

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Node is the credentials that belong to the node rather than to a job.
type Node struct {
	Plugins []*Plugin
	// Files are tried in order, and the first that can be read counts.
	Files []string
}

// UsualFiles are where the kubelet looks for Docker's configuration.
func UsualFiles() []string {
	const kubelet = "/var/lib/kubelet"
	home, _ := os.UserHomeDir() // without one, the working directory is tried twice
	var files []string
	for _, directory := range []string{kubelet, "", filepath.Join(home, ".docker"), "/.docker"} {
		files = append(files, filepath.Join(directory, "config.json"))
	}
	for _, directory := range []string{kubelet, "", home, "/"} {
		files = append(files, filepath.Join(directory, ".dockercfg"))
	}
	return files
}

// For returns the logins for a repository, and what went wrong with the sources that gave none.
func (n *Node) For(ctx context.Context, repository string) ([]Login, []error) {
	var keyring Keyring
	var faults []error
	for _, plugin := range n.Plugins {
		entries, err := plugin.Provide(ctx, repository)
		if keyring = append(keyring, entries...); err != nil {
			faults = append(faults, fmt.Errorf("credential provider %s: %w", plugin.name, err))
		}
	}
	for _, file := range n.Files {
		entries, err := readFile(file)
		if err == nil {
			keyring = append(keyring, entries...)
			break
		}
		if !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, fmt.Errorf("%s: %w", file, err))
		}
	}
	return keyring.For(repository), faults
}

func readFile(name string) (Keyring, error) {
	data, err := os.ReadFile(name)
	switch {
	case err != nil:
		return nil, err
	case filepath.Base(name) == ".dockercfg":
		return ParseDockercfg(data)
	default:
		return ParseConfigJSON(data)
	}
}
