package affinity

import (
	"crypto/rand"
	"errors"
	"runtime"
	"testing"

	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/system"
)

// On Windows the pin takes. Under Wine it does not, and must then be reported as failed.
func TestARealJobIsPinnedOnlyIfItReadsBackSo(t *testing.T) {
	local, name := system.Local(), rand.Text()
	machine, err := local.Topology()
	if err != nil || machine.CPUs.Len() < runtime.NumCPU() {
		t.Fatalf("the machine has CPUs %s: %v", machine.CPUs, err)
	}
	if _, err := local.Jobs.Affinity(name); !errors.Is(err, system.ErrNoJob) {
		t.Fatalf("before the job exists: %v", err)
	}
	release, err := local.NewJob(name)
	if err != nil {
		t.Fatal(err)
	}
	k, wanted := &keeper{file: &stateFile{state: state{Pins: map[string]pin{}}}, metrics: newMetrics()}, cpus.Of(0)
	pinned := &target{run: &container{id: name}, wanted: wanted}
	pinned.fault = k.move(t.Context(), jobObjects{jobs: local.Jobs}, pinned.run, wanted)
	observed, unread := local.Jobs.Affinity(name)
	if errors.Is(unread, system.ErrNoJob) || errors.Is(unread, system.ErrRefused) {
		t.Errorf("the job cannot be opened: %v", unread)
	}
	want := "PinFailed"
	if unread == nil && observed == wanted {
		want = "Pinned"
	}
	reason, message := pinned.judge(nil)
	if t.Logf("%s: %s", reason, message); reason != want {
		t.Errorf("want %s, as the job reads back as %q, %v", want, observed, unread)
	}
	release()
	if _, err := local.Jobs.Affinity(name); !errors.Is(err, system.ErrNoJob) {
		t.Errorf("a handle keeps the job alive: %v", err)
	}
}
