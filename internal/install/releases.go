package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// lastRevision returns nil if Helm's Secrets hold no such release.
func (c *Cluster) lastRevision(release client.ObjectKey) (*releasev1.Release, *storage.Storage, error) {
	helm, err := c.helm(release.Namespace)
	if err != nil {
		return nil, nil, err
	}
	last, err := helm.Releases.Last(release.Name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil, fmt.Errorf("reading Helm release %s: %w", release, err)
	}
	revision, _ := last.(*releasev1.Release)
	return revision, helm.Releases, nil
}

func (c *Cluster) isDeployed(t *target) (bool, error) {
	last, _, err := c.lastRevision(t.release)
	return last != nil && last.Info.Status == common.StatusDeployed, err
}

// unlock fails the revision of a take-over that was killed while Helm applied it.
func (c *Cluster) unlock(release client.ObjectKey) error {
	last, store, err := c.lastRevision(release)
	if last == nil || !last.Info.Status.IsPending() {
		return err
	}
	last.SetStatus(common.StatusFailed, "Cut off, and resumed by refit install --take-over")
	return store.Update(last)
}

// planRelease reports whether Helm has a record of the peer.
func (t *takeOver) planRelease(p *peer) (recorded bool, err error) {
	for _, release := range p.releases() {
		last, _, err := t.lastRevision(release)
		if err != nil {
			return false, err
		}
		if release == t.target.release && last != nil && last.Chart.Name() != product {
			return false, fmt.Errorf("%s's Helm release is named %s, as Refit's will be", p.name, release)
		}
		if last == nil || release == t.target.release {
			continue
		}
		recorded = true
		t.step(fmt.Sprintf("Strike what Refit will use from Helm release %s, so that uninstalling it is safe", release), func(context.Context) error {
			return t.strike(p, release)
		})
	}
	return recorded, nil
}

// strike edits Helm's record, because an uninstall deletes what that lists, whatever the objects themselves say.
func (t *takeOver) strike(p *peer, release client.ObjectKey) error {
	last, store, err := t.lastRevision(release)
	if last == nil {
		return err
	}
	documents := releaseutil.SplitManifests(last.Manifest)
	order := slices.Collect(maps.Keys(documents))
	sort.Sort(releaseutil.BySplitManifestsOrder(order))
	var manifest strings.Builder
	for _, key := range order {
		objects, err := decodeManifest(documents[key])
		if err != nil {
			return fmt.Errorf("reading Helm release %s: %w", release, err)
		}
		if !slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return t.target.uses(object, release.Namespace) }) {
			fmt.Fprintf(&manifest, "---\n%s\n", strings.TrimSpace(documents[key]))
		}
	}
	last.Manifest = manifest.String()
	// OpenKruise's hook would refuse the uninstall while workloads exist. A chart that embeds it keeps its other hooks.
	last.Hooks = slices.DeleteFunc(last.Hooks, func(hook *releasev1.Hook) bool {
		onDelete := slices.Contains(hook.Events, releasev1.HookPreDelete) || slices.Contains(hook.Events, releasev1.HookPostDelete)
		return onDelete && strings.Contains(hook.Path+hook.Name, strings.TrimSuffix(p.prefix, "-"))
	})
	return store.Update(last)
}

// uses errs towards keeping: besides the chart's objects, it covers all that values and certificates can refer to.
func (t *target) uses(object *unstructured.Unstructured, defaultNamespace string) bool {
	namespace, home := cmp.Or(object.GetNamespace(), defaultNamespace), []string{t.namespace, secretsNamespace}
	switch group := object.GroupVersionKind().Group; {
	case t.find(object.GetKind(), namespace, object.GetName()) != nil:
		return true
	case object.IsList():
		list, err := object.ToList()
		return err != nil || slices.ContainsFunc(list.Items, func(item unstructured.Unstructured) bool { return t.uses(&item, defaultNamespace) })
	case strings.HasSuffix(group, "kruise.io"), group == "eraser.sh":
		return true
	}
	switch object.GetKind() {
	case "Namespace":
		return slices.Contains(home, object.GetName())
	case "Secret", "ConfigMap", "Certificate", "Issuer":
		return slices.Contains(home, namespace)
	}
	return slices.Contains([]string{"CustomResourceDefinition", "PriorityClass", "ClusterIssuer"}, object.GetKind())
}
