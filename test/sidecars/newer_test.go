package sidecars

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

// newerCluster makes hideWorkingDir apply to the requests that begin while it is set.
var newerCluster atomic.Bool

func hideWorkingDir(next http.RoundTripper) http.RoundTripper {
	return wire.Func(func(request *http.Request) (*http.Response, error) {
		if !newerCluster.Load() || !strings.Contains(request.URL.Path, "/pods") {
			return next.RoundTrip(request)
		}
		return wire.HideWorkingDir(next).RoundTrip(request)
	})
}

func TestPodFieldsNewerThanRefitSurviveInjectionAndBothUpdates(t *testing.T) {
	s := alone(t)
	newerCluster.Store(true)
	defer newerCluster.Store(false)
	s.withoutRefit(func() {})
	sidecar := func(tag string) string {
		return `containers: [{name: side, image: "lab.test/side:` + tag + `", workingDir: /side}]`
	}
	template := func(tag string) string {
		return `template: {metadata: {labels: {scene: NAME}}, spec: {containers: [{name: app, image: "lab.test/app:` + tag + `", workingDir: /app}]}}`
	}
	s.createSet(sidecar("1"))
	workload := s.create("apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet", `spec: {replicas: 2, updateStrategy: {type: InPlaceOnly}, `+selected+`, `+template("1")+`}`)
	s.counts(2, 2, 2)
	sidecars := s.containerIDs("side")
	s.Must(s.tryPatch(workload, `spec: {`+template("2")+`}`))
	s.Eventually(func() error { return suite.Differs("the apps' images", "app:2 app:2", s.images("app")) })
	suite.Same(s, "the sidecars' containers", sidecars, s.containerIDs("side"))
	s.patchSet(sidecar("2"))
	s.counts(2, 2, 2)
	for _, pod := range s.pods() {
		suite.Same(s, "fields", []string{"/app", "/side"}, []string{record.Container(&pod, "app").WorkingDir, record.Container(&pod, "side").WorkingDir})
	}

	// No API server here sends admission an unknown field, so the handler is asked directly.
	submitted := s.json(`metadata: {labels: {scene: NAME}}, spec: {containers: [{name: app, futureKnob: /app}]}`)
	operations, err := json.Marshal(s.podHandler().Handle(s.Context(), s.creation(submitted)).Patches)
	s.Must(err)
	patch, err := jsonpatch.DecodePatch(operations)
	s.Must(err)
	admitted, err := patch.Apply(submitted)
	s.Must(err)
	type container struct{ Name, FutureKnob string }
	var pod struct {
		Spec struct{ Containers []container }
	}
	s.Must(json.Unmarshal(admitted, &pod))
	suite.Same(s, "containers", []container{{"side", ""}, {"app", "/app"}}, pod.Spec.Containers)
}
