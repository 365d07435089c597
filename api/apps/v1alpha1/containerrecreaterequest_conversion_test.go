package v1alpha1_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

type (
	alphaRestart = v1alpha1.ContainerRecreateRequest
	betaRestart  = v1beta1.ContainerRecreateRequest
)

func restartUp(t *testing.T, alpha *alphaRestart) *betaRestart {
	t.Helper()
	beta := &betaRestart{}
	if err := alpha.ConvertTo(beta); err != nil {
		t.Fatal(err)
	}
	return sent(t, beta)
}

func restartDown(t *testing.T, beta *betaRestart) *alphaRestart {
	t.Helper()
	alpha := &alphaRestart{}
	if err := alpha.ConvertFrom(beta); err != nil {
		t.Fatal(err)
	}
	return sent(t, alpha)
}

func TestARestartsStatusMapsToAnnotations(t *testing.T) {
	alpha := parse[alphaRestart](t, `
metadata:
  annotations:
    crr.apps.kruise.io/sync-container-statuses: '[{"name":"app","ready":true,"restartCount":1,"containerID":"containerd://2"}]'
    crr.apps.kruise.io/unready-acquired: "2026-01-02T03:04:05Z"
status: {phase: Recreating}`)
	beta := parse[betaRestart](t, `
status:
  phase: Recreating
  containerStatusSnapshot: [{name: app, ready: true, restartCount: 1, containerID: "containerd://2"}]
  conditions: [{type: PreRecreateGrace, status: "True", reason: PreRecreateGrace, lastTransitionTime: "2026-01-02T03:04:05Z"}]`)
	same(t, "up", beta, restartUp(t, alpha))
	same(t, "down", alpha, restartDown(t, beta))
}

func TestDrainingBegunThroughAlphaKeepsOtherConditions(t *testing.T) {
	alpha := restartDown(t, parse[betaRestart](t, `status: {conditions: [{type: Other, status: "False", reason: Why, lastTransitionTime: "2026-01-01T00:00:00Z"}]}`))
	alpha.Annotations[v1alpha1.RecreateDrainAnnotation] = "2026-01-02T03:04:05Z"
	var kinds []string
	for _, condition := range restartUp(t, alpha).Status.Conditions {
		kinds = append(kinds, condition.Type)
	}
	same(t, "conditions", []string{"Other", pub.PreRecreateGrace}, kinds)
}

func randomRestart[T any](t *testing.T, seed int64, annotations map[string][]string) *T {
	t.Helper()
	object := new(T)
	randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 2).Funcs(
		func(*metav1.TypeMeta, randfill.Continue) {},
		func(meta *metav1.ObjectMeta, c randfill.Continue) {
			for _, key := range []string{v1alpha1.RecreateDrainAnnotation, v1alpha1.RecreateSnapshotAnnotation, "other"} {
				if values := annotations[key]; values != nil && c.Bool() {
					metav1.SetMetaDataAnnotation(meta, key, oneOf(c, values...))
				}
			}
		},
		func(condition *metav1.Condition, c randfill.Continue) {
			*condition = metav1.Condition{
				Type: oneOf(c, pub.PreRecreateGrace, "Other"), Status: oneOf(c, metav1.ConditionTrue, metav1.ConditionFalse),
				Reason: oneOf(c, pub.PreRecreateGrace, "Other"), Message: oneOf(c, "", "text"), LastTransitionTime: metav1.NewTime(time.Unix(c.Int63n(1<<31), 0)),
			}
		},
	).Fill(object)
	return sent(t, object)
}

func TestAnyRestartSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds) {
		beta := randomRestart[betaRestart](t, seed, map[string][]string{"other": {"x"}})
		same(t, fmt.Sprint("v1beta1, seed ", seed), beta, restartUp(t, restartDown(t, beta)))
		alpha := randomRestart[alphaRestart](t, seed, map[string][]string{
			v1alpha1.RecreateDrainAnnotation:    {"", "soon", "0001-01-01T00:00:00Z", "2026-01-02T03:04:05Z"},
			v1alpha1.RecreateSnapshotAnnotation: {"", "{", "[]", "null", `[{"name":1}]`, `[{"name":"app","ready":false,"restartCount":3}]`},
		})
		same(t, fmt.Sprint("v1alpha1, seed ", seed), alpha, restartDown(t, restartUp(t, alpha)))
	}
}
