package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/image/cleanup"
	"refit.dev/refit/internal/image/holds"
)

var errNothingToRemove = errors.New("this cluster has no Refit, so there is nothing to uninstall")

// Removal says how to uninstall.
type Removal struct {
	// CRDs removes those too.
	CRDs bool
	// HandBack stores each kind in the version that it had before a take-over.
	HandBack bool
	// Force waits neither for updates under way nor for agents.
	Force bool
	// Timeout bounds each wait.
	Timeout time.Duration
}

type uninstall struct {
	*Cluster
	Plan
	Removal
	installation
	crds []*apiextensionsv1.CustomResourceDefinition
}

// Uninstall plans to remove Refit.
func (c *Cluster) Uninstall(ctx context.Context, removal Removal) (*Plan, error) {
	u := &uninstall{Cluster: c, Removal: removal}
	installed, err := u.locate(ctx)
	if err != nil {
		return nil, err
	}
	if !installed && (!u.CRDs || len(u.crds) == 0) {
		return nil, errNothingToRemove
	}
	if u.CRDs {
		if err := u.refuseWhileInUse(ctx); err != nil {
			return nil, err
		}
	}
	if installed {
		if err := u.describe(ctx); err != nil {
			return nil, err
		}
		u.planRemoval()
	}
	if u.CRDs {
		u.step(fmt.Sprintf("Delete the %d CRDs", len(u.crds)), u.deleteCRDs)
	}
	return &u.Plan, nil
}

// locate also finds what an uninstall that was cut off, or plain Helm, has left.
func (u *uninstall) locate(ctx context.Context) (installed bool, err error) {
	kruise, eraser, err := u.findPeers(ctx)
	if err != nil {
		return false, err
	}
	callers, err := u.callers(ctx)
	if err != nil {
		return false, err
	}
	for _, part := range callers {
		if crd, ok := part.object.(*apiextensionsv1.CustomResourceDefinition); ok && !part.foreign() {
			u.crds = append(u.crds, crd)
		}
	}
	u.installation, err = u.find(ctx)
	if errors.Is(err, ErrNotInstalled) {
		err = u.locateRemains(ctx)
	}
	if installed = u.namespace != ""; err != nil || !installed {
		return false, err
	}
	for _, p := range []*peer{kruise, eraser} {
		if p.found() {
			return false, fmt.Errorf("%s is here too, and uses the same webhooks or CRDs: finish refit install --take-over first", p.name)
		}
	}
	return true, nil
}

func (u *uninstall) locateRemains(ctx context.Context) error {
	for _, crd := range u.crds {
		if converts(crd) {
			u.namespace = DefaultNamespace
			if service := crd.Spec.Conversion.Webhook.ClientConfig.Service; service != nil {
				u.namespace = service.Namespace
			}
		}
	}
	if len(u.crds) == 0 || releaseOf(u.crds[0]).Name == "" {
		return nil
	}
	last, _, err := u.lastRevision(releaseOf(u.crds[0]))
	if last != nil {
		u.installation.release = releaseOf(u.crds[0])
		if u.namespace, _ = namespaceOf(last.Config); u.namespace == "" {
			u.namespace = DefaultNamespace
		}
	}
	return err
}

func (u *uninstall) isExternal() bool { return !slices.Contains(u.installation.workloads, managerName) }

// planRemoval uses the manager while it is there: to convert objects, and to finish updates. The CRDs lose their conversion
// only once it has ended, or it could misread an object and act on that.
func (u *uninstall) planRemoval() {
	if !u.CRDs && slices.ContainsFunc(u.crds, u.needsRewrite) {
		u.step("Store every object in one version of its kind", u.rewriteObjects)
	}
	if !u.Force {
		u.step(fmt.Sprintf("Wait up to %s for pods that are being updated in place", u.drainTime()), u.awaitUpdates)
	}
	u.step("Delete the webhook configurations and stop the manager", u.stopManager)
	if !u.CRDs {
		u.step("Make the CRDs work without a conversion webhook", u.dropConversion)
	}
	u.step("Have the agents give pinned CPUs back", u.releaseCPUs)
	u.step("Open Refit's readiness gates and launch barriers, and remove its finalizers and startup taints", func(ctx context.Context) error {
		return errors.Join(u.releasePods(ctx), u.dropFinalizers(ctx), u.dropTaints(ctx))
	})
	u.step("Delete the agents, the rights and the rest of the installation", u.deleteRest)
}

// stopManager deletes the webhooks first, so that none is ever without an answer.
func (u *uninstall) stopManager(ctx context.Context) error {
	err := u.remove(ctx,
		&admissionv1.MutatingWebhookConfiguration{ObjectMeta: named("", certs.MutatingConfiguration)},
		&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: named("", certs.ValidatingConfiguration)},
		&appsv1.Deployment{ObjectMeta: named(u.namespace, managerName)})
	if err != nil {
		return err
	}
	if u.HandBack && u.isExternal() {
		return u.awaitNoConversion(ctx)
	}
	return u.awaitEnd(ctx, u.Timeout, u.namespace, func(pod *corev1.Pod) bool {
		return pod.Labels[nameLabel] == product && pod.Labels["app.kubernetes.io/component"] == "manager"
	})
}

func (u *uninstall) deleteRest(ctx context.Context) error {
	err := u.remove(ctx,
		&corev1.ConfigMap{ObjectMeta: named(u.namespace, cleanup.ScheduleName)},
		&corev1.ConfigMap{ObjectMeta: named(u.namespace, holds.LastGoodName)},
		&coordinationv1.Lease{ObjectMeta: named(u.namespace, leaseName)})
	if err != nil {
		return err
	}
	if err := u.api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(u.namespace), client.HasLabels{eraserv1.WorkerLabel}); err != nil {
		return err
	}
	if u.installation.release.Name != "" {
		helm, err := u.helm(u.installation.release.Namespace)
		if err != nil {
			return err
		}
		removal := action.NewUninstall(helm)
		removal.IgnoreNotFound, removal.WaitStrategy, removal.DeletionPropagation = true, kube.HookOnlyStrategy, "background"
		if _, err := removal.Run(u.installation.release.Name); err != nil {
			return fmt.Errorf("uninstalling Helm release %s: %w", u.installation.release, err)
		}
	}
	return u.deleteByLabel(ctx)
}

// deleteByLabel is for an installation from rendered manifests. The binding by which it is found goes last.
func (u *uninstall) deleteByLabel(ctx context.Context) error {
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: named("", managerName)}
	for group, kinds := range map[schema.GroupVersion][]string{
		appsv1.SchemeGroupVersion:      {"DaemonSet"},
		policyv1.SchemeGroupVersion:    {"PodDisruptionBudget"},
		corev1.SchemeGroupVersion:      {"Service", "ServiceAccount", "ConfigMap"},
		admissionv1.SchemeGroupVersion: {"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"},
		rbacv1.SchemeGroupVersion:      {"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"},
	} {
		for _, kind := range kinds {
			err := u.eachOf(ctx, group.WithKind(kind), func(object *metav1.PartialObjectMetadata) error {
				home := slices.Contains([]string{"", u.namespace, secretsNamespace, metav1.NamespaceSystem}, object.Namespace)
				if !home || kind == "ClusterRoleBinding" && object.Name == binding.Name {
					return nil
				}
				return u.remove(ctx, object)
			}, client.MatchingLabels{nameLabel: product, versionLabel: u.version})
			if err != nil {
				return err
			}
		}
	}
	return u.remove(ctx, binding)
}
