package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/journal"
)

// step is one change. The process may die anywhere in it, and taking it again finishes it.
type step struct {
	title string
	// done looks at the machine. Without it, the step is always taken.
	done func() bool
	act  func(context.Context) error
}

func (m *Machine) run(ctx context.Context, dryRun bool, steps ...step) error {
	for _, step := range steps {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case step.done != nil && step.done():
			m.tell(Already, step.title)
		case dryRun:
			m.tell(Planned, step.title)
		default:
			m.tell(Doing, step.title)
			if err := step.act(ctx); errors.Is(err, ErrRebootDue) {
				return err
			} else if err != nil {
				return fmt.Errorf("could not %s: %w", step.title, err)
			}
		}
	}
	return nil
}

// maker records each thing in the journal before it makes it.
type maker struct {
	*Machine
	// runtime marks the entries as containerd's.
	runtime bool
}

func (m maker) record(kind journal.Kind, name string) error {
	return m.journal.Record(journal.Entry{Kind: kind, Name: name, Runtime: m.runtime})
}

func (m maker) mkdir(path string) error {
	if files.Exists(path) {
		return nil
	}
	if err := m.mkdir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := m.record(journal.Folder, path); err != nil {
		return err
	}
	return os.Mkdir(path, 0o755)
}

// claim makes a file's folder, and the file Refit's.
func (m maker) claim(path string) error {
	if files.Exists(path) && !m.journal.Has(journal.File, path) {
		return fmt.Errorf("%s is another installation's: move it away", path)
	}
	if err := m.mkdir(filepath.Dir(path)); err != nil {
		return err
	}
	return m.record(journal.File, path)
}

func (m maker) install(to, from string) error {
	if err := m.claim(to); err != nil {
		return err
	}
	return files.Copy(to, from)
}

func (m maker) write(path string, content []byte, mode fs.FileMode) step {
	return step{"write " + path, func() bool { return files.Holds(path, content) }, func(context.Context) error {
		if err := m.claim(path); err != nil {
			return err
		}
		return files.Write(path, bytes.NewReader(content), mode)
	}}
}

// each is a step that does one thing to several folders.
func each(verb string, folders []string, done func(string) bool, act func(string) error) step {
	all := func() bool { return !slices.ContainsFunc(folders, func(folder string) bool { return !done(folder) }) }
	return step{verb + " " + strings.Join(folders, ", "), all, func(context.Context) error {
		for _, folder := range folders {
			if err := act(folder); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (m maker) folders(paths ...string) step { return each("make", paths, files.Exists, m.mkdir) }

// dataFolders are filled by a service. A reset empties them of all that was not there before.
func (m maker) dataFolders(paths ...string) step {
	done := func(path string) bool { return files.Exists(path) && m.journal.Has(journal.Contents, path) }
	return each("prepare", paths, done, func(path string) error {
		if err := m.mkdir(path); err != nil {
			return err
		}
		present, err := os.ReadDir(path)
		if err != nil {
			return err
		}
		entry := journal.Entry{Kind: journal.Contents, Name: path, Runtime: m.runtime}
		for _, found := range present {
			entry.Keep = append(entry.Keep, found.Name())
		}
		return m.journal.Record(entry)
	})
}

// protect is for keys, and for programs that SYSTEM runs: any user may add files to a new folder under C:\.
func (m maker) protect(paths ...string) step {
	done := func(path string) bool {
		access, err := m.host.Access(path)
		return err == nil && access == host.Private
	}
	return each("admit only SYSTEM and Administrators to", paths, done, func(path string) error {
		if err := m.mkdir(path); err != nil {
			return err
		}
		previous, err := m.host.Access(path)
		if err == nil && !m.journal.Has(journal.Folder, path) {
			err = m.journal.Record(journal.Entry{Kind: journal.Access, Name: path, Runtime: m.runtime, Previous: previous})
		}
		if err != nil {
			return err
		}
		return m.host.SetAccess(path, host.Private)
	})
}

// register is always taken, as a service that exists may lack its restart policy or have an earlier run's flags.
func (m maker) register(service host.Service) step {
	return step{title: "register the service " + service.Name + ": " + strings.Join(service.Command, " "), act: func(context.Context) error {
		if err := m.record(journal.Service, service.Name); err != nil {
			return err
		}
		return m.host.PutService(service)
	}}
}
