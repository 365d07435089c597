package install

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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
	embedded, err := loadChart()
	if err != nil {
		return err
	}
	values, err := o.values(nil, false)
	if err != nil {
		return err
	}
	existing, err := c.find(ctx)
	switch {
	case errors.Is(err, ErrNotInstalled):
	case err != nil:
		return err
	case existing.release.Name == "":
		return errors.New("this cluster's Refit was applied from rendered manifests, not by Helm: upgrade it the same way")
	default:
		if values, err = c.upgradeValues(existing, o); err != nil {
			return err
		}
	}
	dropNulls(values, embedded.Values)
	effective, err := check(embedded, values)
	if err != nil {
		return err
	}
	if err := c.refuseOpenKruise(ctx); err != nil {
		return err
	}
	namespace, create := namespaceOf(effective)
	release := existing.release
	if release.Name == "" {
		release = client.ObjectKey{Namespace: namespace, Name: product}
	}
	if err := c.ensureNamespace(ctx, namespace, create && namespace == release.Namespace); err != nil {
		return err
	}
	if external, _ := effective["externalManager"].(bool); !external {
		if err := c.restoreServices(ctx, namespace); err != nil {
			return err
		}
	}
	return c.release(ctx, release, embedded, values)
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

// check refuses bad values before anything is written, and returns them with the chart's defaults.
func check(embedded *chart.Chart, values map[string]any) (map[string]any, error) {
	scope, err := chartvalues.ToRenderValues(embedded, values, common.ReleaseOptions{Name: product}, nil)
	if err == nil {
		_, err = engine.Render(embedded, scope)
	}
	if err != nil {
		return nil, fmt.Errorf("checking the values: %w", err)
	}
	return chartvalues.CoalesceValues(embedded, values)
}

func (c *Cluster) upgradeValues(existing installation, o Options) (map[string]any, error) {
	helm, err := c.helm(existing.release.Namespace)
	if err != nil {
		return nil, err
	}
	before, err := action.NewGetValues(helm).Run(existing.release.Name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("reading Helm release %s: %w", existing.release, err)
	}
	return o.values(before, existing.version != version.Current())
}

// ensureNamespace makes the release's own namespace, which Helm needs before it reads the chart.
func (c *Cluster) ensureNamespace(ctx context.Context, name string, create bool) error {
	if !create {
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
	kube.ManagedFieldsManager = "helm"
	helm := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	return helm, helm.Init(c.connection, namespace, "secret")
}

// release takes ownership because CRDs outlive a release, and may bear the name of another. They are Refit's, or Apply would have refused.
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
