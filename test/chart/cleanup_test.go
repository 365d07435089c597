package chart_test

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/image/eraserconfig"
)

func TestCleanupValuesBecomeFilesThatTheManagerReads(t *testing.T) {
	if all[corev1.ConfigMap](t, render(t, ""), "ConfigMap")["eraser-manager-config"] != nil {
		t.Error("the chart takes the user's ConfigMap although no value asks for it")
	}
	rendered := render(t, `
imagePullSecrets: [{name: a}, {name: b}]
cleanup:
  exclude: ["docker.io/library/*", 'odd "name"']
  config: {manager: {scheduling: {repeatInterval: 1h}}, components: {collector: {enabled: true}}}`)
	files := all[corev1.ConfigMap](t, rendered, "ConfigMap")
	config, err := eraserconfig.Parse([]byte(files["eraser-manager-config"].Data[eraserconfig.Key]))
	must(t, err)
	patterns, err := eraserconfig.Exclusions(files["refit-excluded-images"])
	must(t, err)
	if !config.Scheduled || config.RepeatInterval != time.Hour || !slices.Equal(patterns, []string{"docker.io/library/*", `odd "name"`}) {
		t.Errorf("%+v, %q", config, patterns)
	}
	manager := all[appsv1.Deployment](t, rendered, "Deployment")["refit-manager"].Spec.Template.Spec.Containers[0]
	if !slices.Contains(manager.Args, "--worker-image="+manager.Image) || !slices.Contains(manager.Env, corev1.EnvVar{Name: "ERASER_PULL_SECRET_NAMES", Value: "a,b"}) {
		t.Errorf("%q, %v", manager.Args, manager.Env)
	}
}
