package chart_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/common"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/features"
)

func TestChartResolvesGatesAsTheProgramsDo(t *testing.T) {
	probe := packaged(t)
	probe.Schema = nil
	probe.Templates = slices.DeleteFunc(probe.Templates, func(file *common.File) bool { return !strings.HasSuffix(file.Name, ".tpl") })
	probe.Templates = append(probe.Templates, &common.File{
		Name: "templates/probe", Data: []byte(`{"flag": {{ include "refit.gateList" . | toJson }}, "gates": {{ include "refit.gates" . }}}`),
	})

	names := []string{"AllAlpha", "AllBeta", "EnhancedLivenessProbeGate", "ForceDeleteTimeoutExpectationFeatureGate"}
	for _, gate := range features.All() {
		names = append(names, string(gate))
	}
	lists := []string{"", " KruiseDaemon = F , ,AllAlpha=1,", "PodWebhook=false,PodWebhook=True"}
	for _, name := range names {
		lists = append(lists, name+"=true", name+"=false", "AllAlpha=true,AllBeta=true,"+name+"=false", "ImagePullJobGate=false,"+name+"=true")
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		items := make([]string, random.IntN(20))
		for i := range items {
			items[i] = fmt.Sprintf("%s=%t", names[random.IntN(len(names))], random.IntN(2) == 0)
		}
		lists = append(lists, strings.Join(items, ","))
	}

	for _, list := range lists {
		rendered, err := tryRender(probe, fmt.Sprintf("featureGates: %q", list))
		must(t, err)
		var got struct {
			Flag  string
			Gates map[features.Gate]bool
		}
		must(t, json.Unmarshal([]byte(strings.TrimPrefix(string(rendered), "\n---\n")), &got))
		gates, err := features.Parse(got.Flag)
		must(t, err)
		want := map[features.Gate]bool{}
		for _, gate := range features.All() {
			want[gate] = gates.Enabled(gate)
		}
		if diff := cmp.Diff(want, got.Gates); diff != "" {
			t.Errorf("%q: (-programs +chart)\n%s", list, diff)
		}
		if !strings.HasSuffix(got.Flag, list) {
			t.Errorf("%q became %q", list, got.Flag)
		}
		if !strings.Contains(list, "ImagePullJobGate") && want[features.ImagePullJobGate] != want[features.KruiseDaemon] {
			t.Errorf("%q moved ImagePullJobGate", list)
		}
	}
}

// The chart would silently drop a right with a misspelt field.
func TestFeatureFilesNameOnlyWhatTheChartKnows(t *testing.T) {
	files, err := deploy.Features()
	must(t, err)
	for _, file := range files {
		for _, rights := range file.Rights {
			if !slices.Contains([]string{"manager", "agent"}, rights.For) || !slices.Contains([]string{"", "system", "secrets"}, rights.In) {
				t.Errorf("rights for %q in %q", rights.For, rights.In)
			}
			for _, gate := range rights.Gates {
				if !slices.Contains(features.All(), features.Gate(gate)) {
					t.Errorf("unknown gate %q", gate)
				}
			}
		}
	}
}
