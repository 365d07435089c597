// Package journal records what a join made on a node, so that another run can resume and a reset can undo it.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/kubeletconfig"
)

// Format is the version of the stored form. Every later release must read it.
const Format = 1

// Kind says how an entry is undone.
type Kind string

// The kinds of entry.
const (
	File Kind = "file"
	// Folder is removed only when empty.
	Folder Kind = "folder"
	// Contents is all that a service puts in a folder, apart from the names in Keep.
	Contents Kind = "contents"
	// Access is a folder's access list, which was Previous.
	Access       Kind = "access"
	Service      Kind = "service"
	FirewallRule Kind = "firewallRule"
	Feature      Kind = "feature"
)

// Entry is written before the change that it describes, so its subject may not exist.
type Entry struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Runtime marks what belongs to containerd, which a reset keeps unless asked.
	Runtime  bool     `json:"runtime,omitempty"`
	Keep     []string `json:"keep,omitempty"`
	Previous string   `json:"previous,omitempty"`
}

// Membership is the machine's place in a cluster. It holds no credential.
type Membership struct {
	Server   string                 `json:"server"`
	CAPins   []string               `json:"caPins"`
	Settings kubeletconfig.Settings `json:"settings"`
	// Version is that of the programs, once all are installed.
	Version string `json:"version,omitempty"`
	Joined  bool   `json:"joined,omitempty"`
	// UpgradingTo is set while the files may be a mix of two versions. Their backups are then complete.
	UpgradingTo string `json:"upgradingTo,omitempty"`
	// Cordoned is true while the Node is unschedulable because of an upgrade.
	Cordoned bool `json:"cordoned,omitempty"`
}

// Journal is the stored state of a node.
type Journal struct {
	Format int         `json:"format"`
	Node   *Membership `json:"node,omitempty"`
	// Containerd is the version that a join installed completely.
	Containerd   string  `json:"containerd,omitempty"`
	AwaitsReboot bool    `json:"awaitsReboot,omitempty"`
	Entries      []Entry `json:"entries"`

	path string
}

// Open reads a journal, or returns an empty one. It writes nothing.
func Open(path string) (*Journal, error) {
	text, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Journal{Format: Format, path: path}, nil
	}
	if err != nil {
		return nil, err
	}
	j := &Journal{path: path}
	err = json.Unmarshal(text, j)
	if j.Format > Format {
		return nil, fmt.Errorf("the journal %s has format %d, and this refit reads up to %d: use a newer refit", path, j.Format, Format)
	}
	if err == nil {
		err = j.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the journal %s is damaged: %w; restore it, or remove it and what it lists", path, err)
	}
	return j, nil
}

func (j *Journal) validate() error {
	if j.Format < 1 {
		return errors.New("it names no format")
	}
	for _, entry := range j.Entries {
		switch entry.Kind {
		case File, Folder, Contents, Access:
			if !filepath.IsAbs(entry.Name) || filepath.Dir(entry.Name) == filepath.Clean(entry.Name) {
				return fmt.Errorf("%q is not a full path below a drive", entry.Name)
			}
		case Service, FirewallRule, Feature:
		default:
			return fmt.Errorf("%q is not a kind of entry", entry.Kind)
		}
	}
	return nil
}

// Save writes the journal, or removes it once it records nothing.
func (j *Journal) Save() error {
	folder := filepath.Dir(j.path)
	if j.Node == nil && len(j.Entries) == 0 {
		err := files.Remove(j.path)
		_ = os.Remove(folder) // It stays if users keep something there.
		return err
	}
	text, err := json.MarshalIndent(j, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return files.Write(j.path, bytes.NewReader(append(text, '\n')), 0o644)
}

// Has reports whether something was made by a join.
func (j *Journal) Has(kind Kind, name string) bool {
	return slices.ContainsFunc(j.Entries, func(e Entry) bool { return e.Kind == kind && e.Name == name })
}

// Record adds an entry. An earlier one stands, since it describes the machine before the first run.
func (j *Journal) Record(entry Entry) error {
	if j.Has(entry.Kind, entry.Name) {
		return nil
	}
	j.Entries = append(j.Entries, entry)
	return j.Save()
}

// Forget drops an entry that has been undone.
func (j *Journal) Forget(entry Entry) error {
	j.Entries = slices.DeleteFunc(j.Entries, func(e Entry) bool { return e.Kind == entry.Kind && e.Name == entry.Name })
	return j.Save()
}
