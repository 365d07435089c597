package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chartvalues "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/version"
)

const keptRevisions = 10

// Options says what to install.
type Options struct {
	// Image is a reference, with the tag of this version if it has none.
	Image string
	// Set holds values as Helm's --set takes them.
	Set             []string
	ExternalManager bool
}

// Apply installs the embedded chart, or upgrades the release that is there and keeps its values. It does not wait.
func (c *Cluster) Apply(ctx context.Context, o Options) error {
	t, err := c.prepare(ctx, o, nil)
	if err != nil {
		return err
	}
	if err := c.refuseOpenKruise(ctx); err != nil {
		return err
	}
	return c.apply(ctx, t)
}

// target is a release that has been checked, and not yet written.
type target struct {
	release client.ObjectKey
	// recorded says that Helm knows the release already.
	recorded bool
	chart    *chart.Chart
	values   map[string]any

	namespace                 string
	createNamespace, external bool
	objects                   []*unstructured.Unstructured
}

// prepare writes nothing. The inherited values count only for a first release, apart from the gates, which --set adds to.
func (c *Cluster) prepare(ctx context.Context, o Options, inherited map[string]any) (*target, error) {
	embedded, err := loadChart()
	if err != nil {
		return nil, err
	}
	gates, _ := inherited["featureGates"].(string)
	t := &target{chart: embedded}
	if t.values, err = o.values(inherited, false); err != nil {
		return nil, err
	}
	existing, err := c.find(ctx)
	switch {
	case errors.Is(err, ErrNotInstalled):
	case err != nil:
		return nil, err
	case existing.release.Name == "":
		return nil, errors.New("this cluster's Refit was applied from rendered manifests, not by Helm: upgrade it the same way")
	default:
		t.release = existing.release
		if err := c.keepValues(t, o, existing.version != version.Current()); err != nil {
			return nil, err
		}
	}
	if given, _ := t.values["featureGates"].(string); gates != "" {
		t.values["featureGates"] = withGates(gates, given)
	}
	dropNulls(t.values, embedded.Values)
	if err := t.check(); err != nil {
		return nil, fmt.Errorf("checking the values: %w", err)
	}
	return t, nil
}

func (c *Cluster) apply(ctx context.Context, t *target) error {
	if err := c.ensureNamespace(ctx, t); err != nil {
		return err
	}
	if !t.external {
		if err := c.restoreServices(ctx, t.namespace); err != nil {
			return err
		}
	}
	return c.release(ctx, t.release, t.chart, t.values)
}

func loadChart() (*chart.Chart, error) {
	files, err := deploy.Chart(version.Current())
	if err != nil {
		return nil, err
	}
	buffered := make([]*archive.BufferedFile, len(files))
	for i, file := range files {
		buffered[i] = &archive.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return loader.LoadFiles(buffered)
}

// check refuses bad values, and fills in what follows from good ones.
func (t *target) check() error {
	scope, err := chartvalues.ToRenderValues(t.chart, t.values, common.ReleaseOptions{Name: product}, nil)
	if err != nil {
		return err
	}
	files, err := engine.Render(t.chart, scope)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		objects, err := decodeManifest(files[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		t.objects = append(t.objects, objects...)
	}
	effective, err := chartvalues.CoalesceValues(t.chart, t.values)
	t.namespace, t.createNamespace = namespaceOf(effective)
	t.external, _ = effective["externalManager"].(bool)
	if t.release.Name == "" {
		t.release = client.ObjectKey{Namespace: t.namespace, Name: product}
	}
	return err
}

func decodeManifest(text string) (objects []*unstructured.Unstructured, err error) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if object.GetKind() != "" {
			objects = append(objects, object)
		}
	}
}

func (c *Cluster) keepValues(t *target, o Options, newVersion bool) error {
	before, err := c.valuesOf(t.release)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	t.recorded = true
	t.values, err = o.values(before, newVersion)
	return err
}

func (c *Cluster) valuesOf(release client.ObjectKey) (map[string]any, error) {
	helm, err := c.helm(release.Namespace)
	if err != nil {
		return nil, err
	}
	values, err := action.NewGetValues(helm).Run(release.Name)
	if err != nil {
		return nil, fmt.Errorf("reading Helm release %s: %w", release, err)
	}
	return values, nil
}

// ensureNamespace makes the release's own namespace, which Helm needs before it reads the chart.
func (c *Cluster) ensureNamespace(ctx context.Context, t *target) error {
	name := t.namespace
	if !t.createNamespace || name != t.release.Namespace {
		return nil
	}
	err := c.api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"},
	}})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	return nil
}

func (c *Cluster) helm(namespace string) (*action.Configuration, error) {
	// Under the program's own name, a later `helm upgrade` would conflict on every field that it changes.
	kube.ManagedFieldsManager = helmManager
	helm := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	return helm, helm.Init(c.connection, namespace, "secret")
}

// release takes ownership because CRDs outlive a release, and may bear the name of another. They are Refit's by now.
func (c *Cluster) release(ctx context.Context, release client.ObjectKey, embedded *chart.Chart, values map[string]any) error {
	helm, err := c.helm(release.Namespace)
	if err != nil {
		return err
	}
	last, err := action.NewGetMetadata(helm).Run(release.Name)
	switch {
	case errors.Is(err, driver.ErrReleaseNotFound), err == nil && last.Status == "uninstalled":
		install := action.NewInstall(helm)
		install.ReleaseName, install.Namespace = release.Name, release.Namespace
		install.Replace, install.ForceConflicts, install.WaitStrategy = true, true, kube.HookOnlyStrategy
		install.TakeOwnership = true
		_, err = install.RunWithContext(ctx, embedded, values)
	case err == nil && strings.HasPrefix(last.Status, "pending"):
		err = fmt.Errorf("another install is running, or was killed; if none runs, unlock the release with:\nkubectl delete secret -n %s sh.helm.release.v1.%s.v%d",
			release.Namespace, release.Name, last.Revision)
	case err == nil:
		upgrade := action.NewUpgrade(helm)
		upgrade.Namespace, upgrade.MaxHistory, upgrade.ServerSideApply = release.Namespace, keptRevisions, "true"
		upgrade.ResetValues, upgrade.ForceConflicts, upgrade.WaitStrategy = true, true, kube.HookOnlyStrategy
		upgrade.TakeOwnership = true
		_, err = upgrade.RunWithContext(ctx, release.Name, embedded, values)
	}
	if err != nil {
		return fmt.Errorf("applying Helm release %s: %w", release, err)
	}
	return nil
}
