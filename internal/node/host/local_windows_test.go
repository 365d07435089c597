package host

import (
	"slices"
	"testing"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc/mgr"
)

// Wine keeps no access list, so this looks at what is passed to Windows.
func TestPrivateAdmitsTwoAndInheritsNothing(t *testing.T) {
	list, parts, err := accessList(Private)
	if err != nil || list.AceCount != 2 || parts != windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION {
		t.Fatalf("%+v, %#x, %v", list, parts, err)
	}
	if _, parts, err = accessList("D:AI(A;OICIID;FA;;;BU)"); err != nil || parts&windows.UNPROTECTED_DACL_SECURITY_INFORMATION == 0 {
		t.Errorf("a restored list would not inherit: %#x, %v", parts, err)
	}
}

func TestAServicesArgumentsStayText(t *testing.T) {
	command := []string{`C:\Program Files\a.exe`, `--x=a "b" & c\`, ""}
	config := serviceConfig(Service{Command: command, DependsOn: []string{"containerd"}})
	parsed, err := windows.DecomposeCommandLine(config.BinaryPathName)
	if err != nil || !slices.Equal(parsed, command) || config.StartType != mgr.StartAutomatic || !slices.Equal(config.Dependencies, []string{"containerd"}) {
		t.Errorf("%+v gives %q, %v", config, parsed, err)
	}
}

func TestTheLockAdmitsOneCommand(t *testing.T) {
	for range 2 {
		unlock, err := local{}.Lock()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := (local{}).Lock(); err == nil {
			t.Error("a second command got the lock")
		}
		unlock()
	}
}
