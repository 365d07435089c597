package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes"

	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/journal"
	"refit.dev/refit/internal/node/kubeletconfig"
	"refit.dev/refit/internal/node/readiness"
)

const backup = ".previous"

// UpgradeOptions describe an upgrade.
type UpgradeOptions struct {
	Install
	// Patches replace those of the join if ReplacePatches is true.
	Patches        []json.RawMessage
	ReplacePatches bool
	// Admin drains the node. If it is nil, the node must be drained already.
	Admin kubernetes.Interface
}

type upgrade struct {
	*Machine
	UpgradeOptions
	member   *journal.Membership
	own      credential
	from, to *version.Version
	settings kubeletconfig.Settings
	config   kubeletconfig.Config
}

// Upgrade brings the programs and the kubelet's configuration up to date. If the kubelet then fails, it restores both.
func (m *Machine) Upgrade(ctx context.Context, o UpgradeOptions) (readiness.State, error) {
	wanted, err := o.validate()
	if err != nil {
		return readiness.State{}, err
	}
	end, err := m.begin(o.DryRun)
	if err != nil {
		return readiness.State{}, err
	}
	defer end()
	if !m.joined() {
		return readiness.State{}, errors.New("this machine has not joined with Refit: run refit node join")
	}
	u := &upgrade{Machine: m, UpgradeOptions: o, member: m.journal.Node, to: wanted}
	if err := u.perform(ctx); err != nil || o.DryRun {
		return readiness.State{}, err
	}
	return stateOf(ctx, u.own.api, u.settings.Name)
}

func (u *upgrade) perform(ctx context.Context) (err error) {
	if u.from, err = version.ParseSemantic(u.member.Version); err != nil {
		return fmt.Errorf("the journal %s is damaged: %w", u.layout.Journal(), err)
	}
	if u.member.UpgradingTo != "" {
		u.tell(Note, "an upgrade to v"+u.member.UpgradingTo+" was interrupted")
		if err := u.run(ctx, u.DryRun, u.rollback()); err != nil {
			return err
		}
	}
	if err := u.plan(ctx); err != nil {
		return err
	}
	if u.hasPrograms(u.to) && files.Holds(u.layout.Path(configFile), u.config.YAML) && sameSettings(u.settings, u.member.Settings) {
		u.tell(Already, fmt.Sprintf("run kubelet v%s with the cluster's configuration", u.to))
		return u.run(ctx, u.DryRun, u.finish()...)
	}
	swapsPrograms := !u.hasPrograms(u.to)
	if err := u.run(ctx, u.DryRun, u.stagePrograms(u.Source, u.to), u.drain(), u.backUp()); err != nil {
		return err
	}
	failure := u.run(ctx, u.DryRun, u.swap(ctx, swapsPrograms)...)
	if failure != nil {
		// Also an interrupt must not leave the node without a kubelet.
		ctx = context.WithoutCancel(ctx)
		if err := u.run(ctx, u.DryRun, u.rollback()); err != nil {
			return fmt.Errorf("%w\n%w\nRun refit node upgrade to try again", failure, err)
		}
		failure = fmt.Errorf("%w\nThe node is rolled back, and kubelet v%s runs again", failure, u.from)
	}
	return errors.Join(failure, u.run(ctx, u.DryRun, u.finish()...))
}

func (u *upgrade) plan(ctx context.Context) (err error) {
	if u.own, err = u.credential(); err != nil {
		return err
	}
	cluster, err := discovery.Read(ctx, u.own.api)
	if err != nil {
		return err
	}
	u.to = cmp.Or(u.to, numbers(cluster.Version))
	if u.to.Minor() < u.from.Minor() || u.to.Minor() > u.from.Minor()+1 {
		return fmt.Errorf("v%s to v%s is not a step of one minor version: give --kubernetes-version a release of %d.%d or %[3]d.%[5]d",
			u.from, u.to, u.from.Major(), u.from.Minor(), u.from.Minor()+1)
	}
	// A node that has fallen too far behind must be able to catch up.
	if u.to.Minor() > cluster.Version.Minor() || u.to.Major() != cluster.Version.Major() {
		return fmt.Errorf("%w: upgrade the control plane first", cluster.Admits(u.to))
	}
	if u.settings = u.member.Settings; u.ReplacePatches {
		u.settings.Patches = u.Patches
	}
	u.config, err = kubeletconfig.Render(cluster.KubeletConfig, u.settings, u.layout)
	return err
}

// swapped lists the files that an upgrade replaces.
func (m *Machine) swapped() []string {
	paths := []string{m.layout.Path(configFile)}
	for _, program := range programs {
		paths = append(paths, m.layout.Program(program))
	}
	return paths
}

func (u *upgrade) backUp() step {
	return step{title: fmt.Sprintf("back up v%s and its configuration", u.from), act: func(context.Context) error {
		for _, path := range u.swapped() {
			if err := (maker{Machine: u.Machine}).install(path+backup, path); err != nil {
				return err
			}
		}
		u.member.UpgradingTo = u.to.String()
		return u.journal.Save()
	}}
}

func (u *upgrade) swap(ctx context.Context, swapsPrograms bool) []step {
	mk := maker{Machine: u.Machine}
	return []step{
		{title: "stop the kubelet", act: func(ctx context.Context) error { return u.host.StopService(ctx, kubelet) }},
		{fmt.Sprintf("install Kubernetes v%s", u.to), func() bool { return !swapsPrograms }, func(context.Context) error { return u.installPrograms() }},
		mk.write(u.layout.Path(configFile), u.config.YAML, 0o644),
		u.openPort(ctx, u.config.Port),
		mk.register(u.kubeletService(u.settings, u.to)),
		{title: fmt.Sprintf("start kubelet v%s", u.to), act: func(ctx context.Context) error {
			if err := u.startKubelet(ctx, u.config, u.to, u.Install, ""); err != nil {
				return err
			}
			before := *u.member
			u.member.Version, u.member.Settings, u.member.UpgradingTo = u.to.String(), u.settings, ""
			err := u.journal.Save()
			if err != nil {
				*u.member = before
			}
			return err
		}},
	}
}

// rollback copies the backups, so that it too can be interrupted and repeated.
func (u *upgrade) rollback() step {
	return step{title: fmt.Sprintf("roll back to v%s", u.from), act: func(ctx context.Context) error {
		if err := u.host.StopService(ctx, kubelet); err != nil {
			return err
		}
		for _, path := range u.swapped() {
			if err := files.Copy(path, path+backup); err != nil {
				return err
			}
		}
		text, err := os.ReadFile(u.layout.Path(configFile))
		if err != nil {
			return err
		}
		config, err := kubeletconfig.Parse(text)
		if err != nil {
			return err
		}
		if err := u.host.PutService(u.kubeletService(u.member.Settings, u.from)); err != nil {
			return err
		}
		// The files are whole again, whether or not the kubelet starts.
		u.member.UpgradingTo = ""
		if err := u.journal.Save(); err != nil {
			return err
		}
		// Too short a timeout may be why the upgrade failed.
		return u.startKubelet(ctx, config, u.from, Install{Timeout: max(u.Timeout, time.Minute), MinReady: u.MinReady}, "")
	}}
}

func (u *upgrade) finish() []step {
	if u.DryRun {
		return nil
	}
	var backups []string
	for _, path := range u.swapped() {
		backups = append(backups, path+backup)
	}
	discard := each("remove", backups, func(path string) bool { return !u.journal.Has(journal.File, path) }, func(path string) error {
		if err := files.Remove(path); err != nil {
			return err
		}
		return u.journal.Forget(journal.Entry{Kind: journal.File, Name: path})
	})
	discard.title = "remove the backups"
	return append([]step{discard}, u.uncordon()...)
}
