package features

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDefaults(t *testing.T) {
	var on []Gate
	for _, gate := range All() {
		if (Gates{}).Enabled(gate) {
			on = append(on, gate)
		}
	}
	want := []Gate{
		DaemonWatchingPod, InPlaceUpdateEnvFromMetadata, KruiseDaemon, PodIndexLabel, PodProbeMarkerGate,
		PodUnavailableBudgetDeleteGate, PodWebhook, StatefulSetAutoDeletePVC, WorkloadSpread,
	}
	if diff := cmp.Diff(want, on); diff != "" || len(All()) != 37 {
		t.Errorf("%d gates; those that are on differ:\n%s", len(All()), diff)
	}
}

func TestParse(t *testing.T) {
	for list, want := range map[string]map[Gate]bool{
		"":                                {PodWebhook: true, CloneSetShortHash: false},
		" CloneSetShortHash = true ,\r\n": {CloneSetShortHash: true},
		"CloneSetShortHash=true,CloneSetShortHash=false": {CloneSetShortHash: false},
		"AllAlpha=true":                           {TemplateNoDefaults: true, EnableExternalCerts: false, ContainerAffinity: false, ResourceDistributionGate: false},
		"CloneSetShortHash=false,AllAlpha=true":   {CloneSetShortHash: false, SidecarTerminator: true},
		"EnableExternalCerts=true,AllAlpha=false": {EnableExternalCerts: true},
		"AllBeta=true":                            {ResourcesDeletionProtection: true, CloneSetShortHash: false},
		"AllBeta=false":                           {PodIndexLabel: false},
		"EnhancedLivenessProbeGate=true,ForceDeleteTimeoutExpectationFeatureGate=true": {EnhancedLivenessProbe: true, ForceDeleteTimeoutExpectationGate: true},
		"PodWebhook=false,KruisePodReadinessGate=true":                                 {KruisePodReadinessGate: false, WorkloadSpread: false},
		"PreDownloadImageForDaemonSetUpdate=true,ImagePullJobGate=false":               {ImagePullJobGate: true},
		"KruiseDaemon=false,PreDownloadImageForInPlaceUpdate=true":                     {PreDownloadImageForInPlaceUpdate: false, ImagePullJobGate: false},
		"DeletionProtectionForCRDCascadingGate=true":                                   {DeletionProtectionForCRDCascadingGate: false},
	} {
		gates, err := Parse(list)
		if err != nil {
			t.Errorf("%q: %v", list, err)
		}
		for gate, on := range want {
			if gates.Enabled(gate) != on {
				t.Errorf("%q: want %s=%t", list, gate, on)
			}
		}
	}
}

func TestBadListsNameTheFault(t *testing.T) {
	for list, want := range map[string]string{
		"Teleport=true":    `unknown feature gate "Teleport"`,
		"=true":            `unknown feature gate ""`,
		"PodWebhook":       "write PodWebhook=true",
		"PodWebhook=maybe": "write PodWebhook=true",
	} {
		if _, err := Parse(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", list, err, want)
		}
	}
}

func TestRepeatedFlagAddsUpAndLeavesCopiesAlone(t *testing.T) {
	gates, err := Parse("PodWebhook=false,KruisePodReadinessGate=true")
	if err != nil {
		t.Fatal(err)
	}
	before := gates
	if err := gates.Set("PodWebhook=true"); err != nil {
		t.Fatal(err)
	}
	if !gates.Enabled(KruisePodReadinessGate) || before.Enabled(PodWebhook) || !strings.Contains(before.String(), "PodWebhook=false") {
		t.Errorf("got %s after %s", gates, before)
	}
}

func TestChangesGiveReasons(t *testing.T) {
	gates, err := Parse("PreDownloadImageForInPlaceUpdate=true,DeletionProtectionForCRDCascadingGate=true")
	if err != nil {
		t.Fatal(err)
	}
	want := []Change{
		{DeletionProtectionForCRDCascadingGate, false, "forced by ResourcesDeletionProtection=false"},
		{ImagePullJobGate, true, "forced by PreDownloadImageForInPlaceUpdate=true"},
		{PreDownloadImageForInPlaceUpdate, true, "set by --feature-gates"},
	}
	if diff := cmp.Diff(want, gates.Changes()); diff != "" {
		t.Error(diff)
	}
}

func TestLegacyListOfKindsMovesOnlyTheDefault(t *testing.T) {
	for _, c := range []struct {
		list, kinds string
		want        bool
	}{{"", "", true}, {"", "CloneSet", false}, {"", "CloneSet, SidecarSet", true}, {"PodWebhook=true", "CloneSet", true}} {
		gates, err := Parse(c.list)
		if gates = gates.WithCustomResources(c.kinds); err != nil || gates.Enabled(PodWebhook) != c.want || gates.Enabled(WorkloadSpread) != c.want {
			t.Errorf("%+v: got %v, %v", c, gates.Changes(), err)
		}
	}
}
