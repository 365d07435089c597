package affinity

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"refit.dev/refit/internal/affinity/allocator"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/node/files"
)

const stateVersion = 1

// state is a stored format: fields may be added, and any other change needs a new version.
type state struct {
	Version int `json:"version"`
	// Topology is the fingerprint of the machine that Assignments and Memory are about.
	Topology    string                `json:"topology,omitempty"`
	Memory      map[int]int64         `json:"memory,omitempty"`
	Assignments allocator.Assignments `json:"assignments,omitempty"`
	// Pins are by container ID. One is stored before it is made, so that none is ever forgotten.
	Pins map[string]pin `json:"pins,omitempty"`
}

type pin struct {
	// Sent is what the runtime was last told, where the job object could not be opened.
	Sent cpus.Set `json:"sent,omitzero"`
}

type stateFile struct {
	state
	path   string
	loaded bool
	// stored is the file's content, if it exists.
	stored []byte
}

func newStateFile(kubeletDir string) *stateFile {
	return &stateFile{path: filepath.Join(kubeletDir, "refit", "affinity.json")}
}

func (f *stateFile) exists() bool {
	_, err := os.Stat(f.path)
	return err == nil
}

// load reads the file once. It sets a corrupt one aside, and says what was wrong with it.
func (f *stateFile) load() (corruption, err error) {
	if f.loaded {
		return nil, nil
	}
	text, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		f.loaded = true
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var read state
	// The version is read alone, as a later format may not fit this one's types.
	var head struct{ Version int }
	if corruption = json.Unmarshal(text, &head); corruption == nil && head.Version > stateVersion {
		return nil, fmt.Errorf("%s has format %d, from a later Refit: upgrade again, or delete it", f.path, head.Version)
	}
	if corruption = json.Unmarshal(text, &read); corruption == nil && read.Version != stateVersion {
		corruption = errors.New("it has no format version")
	}
	if corruption == nil {
		f.state, f.stored, f.loaded = read, text, true
		return nil, nil
	}
	if err := os.Rename(f.path, f.path+".corrupt"); err != nil {
		return nil, err
	}
	f.loaded = true
	return corruption, nil
}

// save writes only what has changed. Without pins or a topology there is no file.
func (f *stateFile) save() error {
	if f.Topology == "" && len(f.Pins) == 0 {
		if f.stored = nil; !f.exists() {
			return nil
		}
		return files.Remove(f.path)
	}
	f.Version = stateVersion
	text, err := json.Marshal(f.state)
	if err != nil || bytes.Equal(text, f.stored) && f.exists() {
		return err
	}
	if err = os.MkdirAll(filepath.Dir(f.path), 0o700); err == nil {
		err = files.Write(f.path, bytes.NewReader(text), 0o600)
	}
	if err == nil {
		f.stored = text
	}
	return err
}
