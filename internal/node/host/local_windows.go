package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// workstation is VER_NT_WORKSTATION. The other product types are servers.
const workstation = 1

type local struct {
	tools
	layout Layout
}

// Local returns this machine.
func Local() (Host, error) {
	system, err := windows.GetSystemDirectory()
	programFiles, filesErr := windows.KnownFolderPath(windows.FOLDERID_ProgramFiles, 0)
	programData, dataErr := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	if err := errors.Join(err, filesErr, dataErr); err != nil {
		return nil, fmt.Errorf("finding Windows' folders: %w", err)
	}
	run := func(ctx context.Context, program string, args ...string) (string, int, error) {
		output, err := exec.CommandContext(ctx, filepath.Join(system, program), args...).CombinedOutput()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
			return string(output), exit.ExitCode(), nil
		}
		return string(output), 0, err
	}
	drive := filepath.VolumeName(system) + `\`
	return local{tools{run}, Layout{
		OS: runtime.GOOS, Arch: runtime.GOARCH, Root: drive, Programs: drive + "k",
		ProgramFiles: programFiles, ProgramData: programData, Temp: os.TempDir(),
		RuntimeEndpoint: "npipe:////./pipe/containerd-containerd",
	}}, nil
}

func (l local) Layout() Layout { return l.layout }

func (l local) Facts() (Facts, error) {
	version := windows.RtlGetVersion()
	facts := Facts{
		Server: version.ProductType != workstation, Build: int(version.BuildNumber), Product: "Windows",
		Elevated: windows.GetCurrentProcessToken().IsElevated(),
	}
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Windows NT\CurrentVersion`, registry.QUERY_VALUE); err == nil {
		if name, _, err := key.GetStringValue("ProductName"); err == nil {
			facts.Product = name
		}
		_ = key.Close()
	}
	for _, path := range []string{`Component Based Servicing\RebootPending`, `WindowsUpdate\Auto Update\RebootRequired`} {
		if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Windows\CurrentVersion\`+path, registry.QUERY_VALUE); err == nil {
			facts.RebootPending = true
			_ = key.Close()
		}
	}
	addresses, _ := net.InterfaceAddrs() // Only a check needs them, and it says if there are none.
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			facts.Addresses = append(facts.Addresses, prefix.Addr())
		}
	}
	var err error
	facts.Hostname, err = os.Hostname()
	return facts, errors.Join(err, windows.GetDiskFreeSpaceEx(windows.StringToUTF16Ptr(l.layout.Root), &facts.FreeBytes, nil, nil))
}

func (local) Lock() (func(), error) {
	// The mutex is never owned. That it exists is the lock.
	mutex, err := windows.CreateMutex(nil, false, windows.StringToUTF16Ptr(`Global\refit-node`))
	release := func() { _ = windows.CloseHandle(mutex) }
	if errors.Is(err, windows.ERROR_ALREADY_EXISTS) {
		release()
		return nil, errors.New("another refit node command is changing this machine: wait until it ends")
	}
	return release, err
}

func (local) Output(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	return string(output), err
}

func (local) Access(folder string) (string, error) {
	descriptor, err := windows.GetNamedSecurityInfo(folder, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return "", fmt.Errorf("reading the access list of %s: %w", folder, err)
	}
	return descriptor.String(), nil
}

func (local) SetAccess(folder, sddl string) error {
	list, parts, err := accessList(sddl)
	if err == nil {
		err = windows.SetNamedSecurityInfo(folder, windows.SE_FILE_OBJECT, parts, nil, nil, list, nil)
	}
	if err != nil {
		return fmt.Errorf("setting the access list of %s: %w", folder, err)
	}
	return nil
}

// accessList returns the arguments of SetNamedSecurityInfo, which takes "inherits nothing" apart from the list.
func accessList(sddl string) (*windows.ACL, windows.SECURITY_INFORMATION, error) {
	descriptor, err := windows.SecurityDescriptorFromString(sddl)
	if err != nil {
		return nil, 0, err
	}
	list, _, err := descriptor.DACL()
	control, _, controlErr := descriptor.Control()
	inheritance := windows.SECURITY_INFORMATION(windows.UNPROTECTED_DACL_SECURITY_INFORMATION)
	if control&windows.SE_DACL_PROTECTED != 0 {
		inheritance = windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return list, windows.DACL_SECURITY_INFORMATION | inheritance, errors.Join(err, controlErr)
}
