package safety_test

import (
	"strings"
	"testing"

	"github.com/distribution/reference"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/safety"
)

var (
	id, digest = "sha256:ab12" + strings.Repeat("0", 60), "sha256:" + strings.Repeat("d", 64)
	image      = v1alpha1.LocalImage{ID: id, Names: []string{"docker.io/library/alpine:latest", "reg:5000/team/app:1"}, Digests: []string{"reg:5000/team/app@" + digest}}
)

func TestAHoldFitsWhateverARuntimeWouldTakeItFor(t *testing.T) {
	for hold, want := range map[string]bool{
		"alpine": true, "library/alpine": true, "index.docker.io/alpine:latest": true, "reg:5000/team/app:1": true,
		id: true, id[7:]: true, "ab12": true, "sha256:ab": true, "other@" + digest: true, "other:2@" + digest: true, "alpine:latest@sha256:ee": true,
		"": false, "sha256:": false, "alpine:3": false, "alpine@sha256:ee": false, "team/app:1": false, "reg:5000/team/app": false, "b12": false,
	} {
		var guard safety.Guard
		guard.Hold(hold, v1alpha1.KeptForPod, "holder")
		if reason, _ := guard.Holding(image); (reason == v1alpha1.KeptForPod) != want {
			t.Errorf("%q gives %q", hold, reason)
		}
	}
}

func TestAShortNameFitsAnyRegistryWhereTheRuntimeSearchesSeveral(t *testing.T) {
	guard := safety.Guard{AnyRegistry: true}
	guard.Hold("eam/app:1", v1alpha1.KeptInUse, "part of a name")
	guard.Hold("team/app:1", v1alpha1.KeptForPod, "first")
	guard.Hold(id, v1alpha1.KeptForPull, "second")
	if _, holder := guard.Holding(image); holder != "first" {
		t.Errorf("held by %q", holder)
	}
}

func TestExclusionsCoverEveryIdentifier(t *testing.T) {
	for pattern, want := range map[string]bool{
		id: true, digest: true, "reg:5000/team/app@" + digest: true, "reg:5000/team/app:1": true,
		"docker.io/*": true, "docker.io/library/alp:*": true, "reg:1/other:*": true,
		"*": false, "": false, "alpine:latest": false, "docker.io/lib*": false, "docker.io/other/*": false, "reg:5000/team/app": false,
	} {
		var guard safety.Guard
		guard.Brief(&v1alpha1.Briefing{Excluded: []string{pattern}})
		if reason, _ := guard.Holding(image); (reason == v1alpha1.KeptExcluded) != want {
			t.Errorf("%q gives %q", pattern, reason)
		}
	}
}

func FuzzFullNameAgreesWithTheReferenceParser(f *testing.F) {
	for _, name := range []string{"a", "a/b:1", "localhost/a", "localhost:1/a", "localhost", "a.b/c", "A/b", "index.docker.io/a", "docker.io/a/b/c", "[::1]:1/a", "a:1"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		got := safety.FullName(name)
		if want, err := reference.ParseDockerRef(name); err == nil && !strings.Contains(name, "@") && got != want.String() {
			t.Errorf("%q became %q, not %q", name, got, want)
		}
	})
}
