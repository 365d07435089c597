package node

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/journal"
	"refit.dev/refit/internal/node/kubeletconfig"
)

const (
	oldestBuild = 17763
	// leastRoom holds the programs twice. A Server Core image alone takes several GiB.
	leastRoom, amplyRoom = 2 << 30, 20 << 30
)

var releases = map[int]string{oldestBuild: "2019", 20348: "2022", 26100: "2025"}

func elevation(facts host.Facts) Finding {
	const c check = "elevation"
	if !facts.Elevated {
		return c.fail("this process is not elevated").fix("Start the shell with Run as administrator.")
	}
	return c.ok("this process is elevated")
}

func system(facts host.Facts) Finding {
	const c check = "os"
	switch release, known := releases[facts.Build]; {
	case !facts.Server || facts.Build < oldestBuild:
		return c.fail("%s, build %d, cannot be a node", facts.Product, facts.Build).fix("Use Windows Server 2019, 2022 or 2025.")
	case !known:
		return c.warn("%s has build %d, which is not that of Server 2019, 2022 or 2025", facts.Product, facts.Build).
			fix("Make sure that Kubernetes and your images support this build.")
	default:
		return c.ok("%s, build %d: process-isolated images must suit Server %s", facts.Product, facts.Build, release)
	}
}

func (m *Machine) features(ctx context.Context, s *survey) Finding {
	const c check = "features"
	for _, name := range s.features() {
		switch state, err := m.host.Feature(ctx, name); {
		case err != nil:
			return c.fail("%v", err).fix(`See C:\Windows\Logs\DISM\dism.log.`)
		case state != host.Enabled && m.joined():
			return c.fail("%s is not enabled", name).fix("Run Enable-WindowsOptionalFeature -Online -All -FeatureName %s, and restart.", name)
		case state == host.Pending:
			return c.warn("%s waits for a reboot", name).fix("Run Restart-Computer.")
		case state == host.Disabled:
			return c.warn("%s is not enabled", name).fix("The join enables it; expect one reboot.")
		}
	}
	return c.ok("enabled: %s", strings.Join(s.features(), ", "))
}

func reboot(facts host.Facts) Finding {
	const c check = "reboot"
	if facts.RebootPending {
		return c.warn("Windows waits for a reboot").fix("Run Restart-Computer before the node takes pods.")
	}
	return c.ok("none is pending")
}

func disk(facts host.Facts, drive string) Finding {
	const c check = "disk"
	finding := c.ok("%.1f GiB free on %s", float64(facts.FreeBytes)/(1<<30), drive)
	if facts.FreeBytes >= amplyRoom {
		return finding
	}
	if finding.Level = Warning; facts.FreeBytes < leastRoom {
		finding.Level = Failure
	}
	return finding.fix("Free %d GiB or more: Windows images are large.", amplyRoom>>30)
}

func address(facts host.Facts, chosen []string) Finding {
	const c check = "address"
	if len(facts.Addresses) == 0 {
		return c.warn("Windows lists no address of this machine").fix("Compare --node-ip with ipconfig.")
	}
	for _, text := range chosen {
		if ip := netip.MustParseAddr(text); !ip.IsUnspecified() && !slices.Contains(facts.Addresses, ip) {
			return c.fail("%s is not an address of this machine", ip).fix("Give --node-ip one of %v.", facts.Addresses)
		}
	}
	if len(chosen) > 0 {
		return c.ok("%s", strings.Join(chosen, ", "))
	}
	if v4 := slices.DeleteFunc(slices.Clone(facts.Addresses), netip.Addr.Is6); len(v4) > 1 {
		return c.warn("the kubelet will choose among %v", v4).fix("Give --node-ip the one that the cluster reaches.")
	}
	return c.ok("%v", facts.Addresses)
}

// leftovers finds what a join would overwrite, and a reset could not bring back.
func (m *Machine) leftovers() Finding {
	const c check = "files"
	var foreign, paths []string
	for _, path := range []string{caFile, bootstrapFile, kubeconfigFile, configFile, instanceFile, flagsFile, certDir + "/kubelet-client-current.pem"} {
		paths = append(paths, m.layout.Path(path))
	}
	if m.journal.Has(journal.Contents, m.layout.Path(certDir)) {
		paths = paths[:len(paths)-1]
	}
	for _, program := range programs {
		paths = append(paths, m.layout.Program(program))
	}
	for _, path := range paths {
		if files.Exists(path) && !m.journal.Has(journal.File, path) {
			foreign = append(foreign, path)
		}
	}
	state, err := m.host.Service(kubelet)
	if err != nil {
		return c.fail("%v", err).fix("Check that sc.exe query kubelet answers.")
	}
	if state != host.Absent && !m.journal.Has(journal.Service, kubelet) {
		foreign = append(foreign, "the "+string(state)+" service kubelet")
	}
	if len(foreign) > 0 {
		return c.fail("another installation left %s", strings.Join(foreign, ", ")).
			fix("If the machine is no longer a node, run kubeadm reset and sc.exe delete kubelet, and remove these files.")
	}
	return c.ok("no other installation is in the way")
}

func (m *Machine) ports(config kubeletconfig.Config) Finding {
	const c check = "ports"
	if state, _ := m.host.Service(kubelet); state == host.Running && m.journal.Has(journal.Service, kubelet) {
		return c.ok("held by this node's kubelet")
	}
	addresses := slices.DeleteFunc([]string{":" + strconv.Itoa(config.Port), config.Healthz}, func(a string) bool { return a == "" })
	for _, address := range addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return c.fail("%v", err).fix("Stop the program that has the port; netstat -abno names it.")
		}
		_ = listener.Close()
	}
	return c.ok("free: %s", strings.Join(addresses, ", "))
}
