package chart_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/image/eraserconfig"
	"refit.dev/refit/internal/sandbox/sandboxtest"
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

func TestInstallRefusesBesideEraser(t *testing.T) {
	crds, err := deploy.CRDs()
	must(t, err)
	theirs := crds[slices.IndexFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == "imagelists.eraser.sh" })]
	must(t, api.Create(t.Context(), theirs))
	refit(t, "install", 1, "this cluster has Eraser", theirs.Name)
	must(t, api.Delete(t.Context(), theirs))
	sandboxtest.Eventually(t, func() error {
		if err := api.Get(t.Context(), client.ObjectKeyFromObject(theirs), theirs); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the CRD is still there"), err)
		}
		return nil
	})
}
