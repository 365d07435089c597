package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/journal"
)

// ResetOptions describe a reset.
type ResetOptions struct {
	// RemoveContainerd also undoes the runtime and the Windows features, if a join added them.
	RemoveContainerd bool
	// Networks names HNS networks to remove. A CNI makes them, so no journal has them.
	Networks []string
	DryRun   bool
	// Confirm is asked before the first change.
	Confirm func(question string) error
}

// Reset undoes the journal, last entry first. It can be repeated after a failure.
func (m *Machine) Reset(ctx context.Context, o ResetOptions) error {
	end, err := m.begin(o.DryRun)
	if err != nil {
		return err
	}
	defer end()
	member := m.journal.Node
	steps := m.resetSteps(o)
	if len(steps) == 0 {
		m.tell(Note, "there is nothing to undo")
	} else if !o.DryRun {
		question := "Undo what refit node join did to this machine?"
		if member != nil {
			question = fmt.Sprintf("Stop the node %s, and delete its pods, their local data and its keys?", member.Settings.Name)
		}
		if err := o.Confirm(question); err != nil {
			return err
		}
	}
	if err := m.run(ctx, o.DryRun, steps...); err != nil || o.DryRun {
		return err
	}
	if len(m.journal.Entries) > 0 {
		m.tell(Note, "containerd and the Windows features stay; refit node reset --remove-containerd removes them")
	}
	if member != nil {
		m.tell(Note, "the cluster may still list this machine; remove it with: kubectl delete node "+member.Settings.Name)
	}
	// Also a journal that was killed while it was first written goes.
	return m.journal.Save()
}

func (m *Machine) resetSteps(o ResetOptions) (steps []step) {
	member := m.journal.Node
	if member != nil && m.journal.Has(journal.Service, kubelet) {
		steps = append(steps,
			step{title: "stop the kubelet", act: func(ctx context.Context) error {
				// From here on the machine is no node, and a join would finish what is left.
				member.Joined = false
				return errors.Join(m.journal.Save(), m.host.StopService(ctx, kubelet))
			}},
			m.throughRuntime("remove all pods", member.Settings.RuntimeEndpoint, removePods))
	}
	if o.RemoveContainerd && m.journal.Has(journal.Service, containerd) {
		steps = append(steps, m.throughRuntime("remove all images", m.layout.RuntimeEndpoint, removeImages))
	}
	for _, name := range o.Networks {
		steps = append(steps, step{title: "remove the HNS network " + name, act: func(context.Context) error { return m.host.RemoveNetwork(name) }})
	}
	// Services go first whatever their place, as they hold files open and write new ones.
	entries := slices.Clone(m.journal.Entries)
	slices.Reverse(entries)
	for _, services := range []bool{true, false} {
		for _, entry := range entries {
			if (entry.Kind == journal.Service) == services && (o.RemoveContainerd || !entry.Runtime) && (member != nil || o.RemoveContainerd) {
				steps = append(steps, m.undo(entry))
			}
		}
	}
	if member != nil {
		steps = append(steps, step{title: "forget the cluster " + member.Server, act: func(context.Context) error {
			m.journal.Node = nil
			return m.journal.Save()
		}})
	}
	return steps
}

func (m *Machine) throughRuntime(title, endpoint string, use func(context.Context, *grpc.ClientConn) error) step {
	return step{title: title, act: func(ctx context.Context) error {
		if _, err := describeRuntime(ctx, endpoint); err != nil {
			m.tell(Note, fmt.Sprintf("skipped, as no runtime answers at %s; a reboot ends containers that still run", endpoint))
			return context.Cause(ctx)
		}
		if err := withRuntime(ctx, endpoint, removalTimeout, use); err != nil {
			return fmt.Errorf("%w\nTo go on without this, run Stop-Service containerd first", err)
		}
		return nil
	}}
}

var undoTitles = map[journal.Kind]string{
	journal.File: "remove", journal.Folder: "remove the folder", journal.Contents: "empty", journal.Access: "restore the access list of",
	journal.Service: "remove the service", journal.FirewallRule: "remove the firewall rule", journal.Feature: "disable the Windows feature",
}

func (m *Machine) undo(entry journal.Entry) step {
	return step{title: undoTitles[entry.Kind] + " " + entry.Name, act: func(ctx context.Context) error {
		if entry.Kind == journal.Folder && m.holdsOthers(entry.Name) {
			return nil // The entry stays for the reset that removes containerd.
		}
		if entry.Runtime {
			m.journal.Containerd = ""
		}
		if err := m.revert(ctx, entry); err != nil {
			return err
		}
		return m.journal.Forget(entry)
	}}
}

func (m *Machine) holdsOthers(folder string) bool {
	return slices.ContainsFunc(m.journal.Entries, func(e journal.Entry) bool { return strings.HasPrefix(e.Name, folder+string(filepath.Separator)) })
}

func (m *Machine) revert(ctx context.Context, entry journal.Entry) error {
	switch entry.Kind {
	case journal.Service:
		if err := m.host.StopService(ctx, entry.Name); err != nil {
			return err
		}
		return m.host.DeleteService(entry.Name)
	case journal.FirewallRule:
		return m.host.RemoveFirewallRule(ctx, entry.Name)
	case journal.Feature:
		rebootDue, err := m.host.SetFeature(ctx, entry.Name, false)
		if rebootDue {
			m.tell(Note, "the feature "+entry.Name+" goes with the next reboot")
		}
		return err
	case journal.File:
		return files.Remove(entry.Name)
	}
	present, err := os.ReadDir(entry.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case entry.Kind == journal.Access:
		return m.host.SetAccess(entry.Name, entry.Previous)
	case entry.Kind == journal.Contents:
		return empty(entry, present)
	case len(present) > 0:
		m.tell(Note, fmt.Sprintf("%s stays: it holds %s, which Refit did not make", entry.Name, present[0].Name()))
		return nil
	}
	return os.Remove(entry.Name)
}

func empty(entry journal.Entry, present []fs.DirEntry) error {
	var faults []error
	for _, found := range present {
		if !slices.Contains(entry.Keep, found.Name()) {
			// It removes a link, a junction or a volume's mount point, and not what lies behind it.
			faults = append(faults, os.RemoveAll(filepath.Join(entry.Name, found.Name())))
		}
	}
	return errors.Join(faults...)
}
