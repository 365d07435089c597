// Package chart_test tests the packaged chart: what it renders, and what a real API server makes of it.
package chart_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	chartvalues "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/dist"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

const systemNamespace = "kruise-system"

var (
	cluster *sandbox.Cluster
	api     client.Client
)

func TestMain(m *testing.M) {
	log.SetLogger(klog.Background())
	sandboxtest.Main(m, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		var err error
		api, err = client.New(c.Config(), client.Options{Scheme: apischeme.New()})
		return nil, err
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packaged(t *testing.T) *chart.Chart {
	t.Helper()
	archive, err := dist.Chart("v1.2.3")
	must(t, err)
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	must(t, err)
	return loaded
}

// manifests is what `helm template` prints.
type manifests string

func tryRender(loaded *chart.Chart, valuesFile string) (manifests, error) {
	values, err := common.ReadValues([]byte(valuesFile))
	if err != nil {
		return "", err
	}
	scope, err := chartvalues.ToRenderValues(loaded, values, common.ReleaseOptions{Name: "refit", Namespace: "default"}, nil)
	if err != nil {
		return "", err
	}
	files, err := engine.Render(loaded, scope)
	// Helm puts namespaces first.
	text := files["refit/templates/namespaces.yaml"]
	delete(files, "refit/templates/namespaces.yaml")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text += "\n---\n" + files[name]
	}
	return manifests(text), err
}

// render leaves out the CRDs, which take most of the time.
func render(t *testing.T, valuesFile string) manifests {
	t.Helper()
	loaded := packaged(t)
	loaded.Templates = slices.DeleteFunc(loaded.Templates, func(file *common.File) bool { return file.Name == "templates/crds.yaml" })
	rendered, err := tryRender(loaded, valuesFile)
	must(t, err)
	return rendered
}

func renderWhole(t *testing.T, valuesFile string) manifests {
	t.Helper()
	rendered, err := tryRender(packaged(t), valuesFile)
	must(t, err)
	return rendered
}

// all returns the objects of a kind by name. An unknown field fails the test.
func all[T any](t *testing.T, rendered manifests, kind string) map[string]*T {
	t.Helper()
	found := map[string]*T{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(rendered))); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return found
		}
		must(t, err)
		if object.GetKind() == kind {
			found[object.GetName()] = new(T)
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, found[object.GetName()], true))
		}
	}
}
