package predownload

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"refit.dev/refit/api/apps/pub"
)

func TestSettingsComeFromFieldsThenAnnotations(t *testing.T) {
	fields := &pub.InPlaceUpdateStrategy{ImagePreDownloadParallelism: new(intstr.FromString("50%")), ImagePreDownloadMinUpdatedReadyPods: new(int32(0))}
	for _, c := range []struct {
		written [3]string
		fields  *pub.InPlaceUpdateStrategy
		want    Settings
	}{
		{want: Settings{new(int32(1)), 300, 0}},
		{written: [3]string{"4", "60", "2"}, want: Settings{new(int32(4)), 60, 2}},
		{written: [3]string{"25%", "50%", "1%"}, want: Settings{new(int32(3)), 300, 1}},
		{written: [3]string{"-1", "soon", "99999999999"}, want: Settings{new(int32(1)), 300, 0}},
		{written: [3]string{"4", "60", "2"}, fields: fields, want: Settings{new(int32(5)), 60, 0}},
	} {
		got := ReadSettings(map[string]string{
			pub.PreDownloadParallelismAnnotation: c.written[0], pub.PreDownloadTimeoutAnnotation: c.written[1], pub.PreDownloadMinReadyAnnotation: c.written[2],
		}, c.fields, 10)
		if diff := cmp.Diff(c.want, got.orDefaults()); diff != "" {
			t.Errorf("%q: %s", c.written, diff)
		}
	}
}

func TestLongJobNamesStayValidAndDistinct(t *testing.T) {
	revision, container := strings.Repeat("r", 234), strings.Repeat("c", 62)
	a, b := jobName(revision, container+"a"), jobName(revision, container+"b")
	if faults := validation.IsDNS1123Subdomain(a); a == b || len(faults) > 0 {
		t.Errorf("%s and %s: %v", a, b, faults)
	}
}
