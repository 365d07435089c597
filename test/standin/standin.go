// Package standin makes installations that look like OpenKruise's and Eraser's, for tests of a take-over.
// None of their programs runs: the manager that answers the webhooks is Refit's own.
package standin

import (
	"context"
	_ "embed"
	"log/slog"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/deploy"
)

var (
	//go:embed kruise.yaml
	kruise string
	//go:embed eraser.yaml
	eraser string
)

// refusingHook fails, as OpenKruise's does while workloads exist.
const refusingHook = `
apiVersion: batch/v1
kind: Job
metadata: {name: kruise-finalizer, namespace: kruise-system, annotations: {helm.sh/hook: pre-delete}}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 1
  template: {spec: {restartPolicy: Never, containers: [{name: hook, image: "lab.test/app:1", command: ["false"]}]}}`

// Kruise returns the manifests. With alphaOnly, every kind but StatefulSet has v1alpha1 alone, as in release 1.7.
func Kruise(managerImage string, alphaOnly bool) (string, error) {
	crds, err := definitions("kruise.io", func(crd *apiextensionsv1.CustomResourceDefinition) {
		if alphaOnly && crd.Spec.Names.Kind != "StatefulSet" {
			crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name != "v1alpha1" })
			crd.Spec.Versions[0].Storage, crd.Spec.Conversion = true, nil
		}
	})
	return strings.Replace(kruise, "MANAGER_IMAGE", managerImage, 1) + crds, err
}

// Eraser returns the manifests.
func Eraser() (string, error) {
	crds, err := definitions("eraser.sh", func(*apiextensionsv1.CustomResourceDefinition) {})
	return eraser + crds, err
}

func definitions(groupSuffix string, change func(*apiextensionsv1.CustomResourceDefinition)) (manifests string, err error) {
	crds, err := deploy.CRDs()
	for _, crd := range crds {
		if strings.HasSuffix(crd.Spec.Group, groupSuffix) {
			change(crd)
			text, err := yaml.Marshal(crd)
			if err != nil {
				return "", err
			}
			manifests += "\n---\n" + string(text)
		}
	}
	return manifests, err
}

// Helm works on the releases of the namespace default.
func Helm(kubeconfig string) (*action.Configuration, error) {
	flags := genericclioptions.NewConfigFlags(true).WithDiscoveryQPS(-1)
	flags.KubeConfig, flags.Namespace = &kubeconfig, new("default")
	helm := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	return helm, helm.Init(flags, "default", "secret")
}

// Release installs manifests as a Helm release, without waiting.
func Release(ctx context.Context, helm *action.Configuration, name, manifests string) error {
	if name == "kruise" {
		manifests += "\n---" + refusingHook
	}
	install := action.NewInstall(helm)
	install.ReleaseName, install.Namespace = name, "default"
	install.TakeOwnership, install.ServerSideApply, install.DisableOpenAPIValidation, install.WaitStrategy = true, false, true, kube.HookOnlyStrategy
	_, err := install.RunWithContext(ctx, &chart.Chart{
		Metadata: &chart.Metadata{APIVersion: chart.APIVersionV2, Name: name, Version: "1.7.0"},
		// As a file, so that braces in descriptions stay text.
		Files:     []*common.File{{Name: "manifests", Data: []byte(manifests)}},
		Templates: []*common.File{{Name: "templates/all.yaml", Data: []byte(`{{ .Files.Get "manifests" }}`)}},
	}, nil)
	return err
}
