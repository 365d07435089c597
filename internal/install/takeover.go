package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/install/inherit"
)

// The releases 1.x of OpenKruise whose objects Refit knows.
const oldestKruise, newestKruise = 7, 9

// Titles of a take-over's sections.
const (
	titleFound   = "Found"
	titleCarried = "Carries over"
	titleDropped = "Does not carry over"
	titleMind    = "Mind"
)

type takeOver struct {
	*Cluster
	Plan
	kruise, eraser *peer
	target         *target
	// timeout bounds each wait.
	timeout time.Duration
}

// TakeOver plans to install Refit in place of OpenKruise and Eraser. The plan has no steps if that is done.
func (c *Cluster) TakeOver(ctx context.Context, o Options, timeout time.Duration) (*Plan, error) {
	t := &takeOver{Cluster: c, timeout: timeout}
	t.Sections = []Section{{Title: titleFound}, {Title: titleCarried}, {Title: titleDropped}, {Title: titleMind}}
	var err error
	if t.kruise, t.eraser, err = c.findPeers(ctx); err != nil {
		return nil, err
	}
	inherited, err := t.readKruise(ctx)
	if err != nil {
		return nil, err
	}
	if t.target, err = c.prepare(ctx, o, inherited); err != nil {
		return nil, err
	}
	if manager := t.kruise.manager; manager != nil && manager.Namespace != t.target.namespace {
		return nil, fmt.Errorf("installation.namespace must be OpenKruise's, %s: its certificate and its SidecarSet revisions are there", manager.Namespace)
	}
	if !t.kruise.found() && !t.eraser.found() {
		t.tell(titleFound, "Neither OpenKruise nor Eraser")
		if finished, err := c.isDeployed(t.target); err != nil || finished {
			return &t.Plan, err
		}
	}
	if err := errors.Join(t.inspect(t.kruise), t.inspect(t.eraser)); err != nil {
		return nil, err
	}
	if err := t.planEraser(ctx); err != nil {
		return nil, err
	}
	t.planKruise()
	t.step(fmt.Sprintf("Apply Helm release %s, which starts Refit's controllers and agents", t.target.release), t.finish)
	for _, p := range []*peer{t.eraser, t.kruise} {
		if p.manager != nil {
			t.step(fmt.Sprintf("Delete %s's stopped workloads, accounts and rights", p.name), func(ctx context.Context) error { return c.retire(ctx, p, t.target) })
		}
	}
	return &t.Plan, nil
}

// inspect refuses what Refit could not read, and says what the command cannot protect.
func (t *takeOver) inspect(p *peer) error {
	if !p.found() {
		return nil
	}
	for _, part := range p.parts {
		live, isCRD := part.object.(*apiextensionsv1.CustomResourceDefinition)
		if !isCRD {
			continue
		}
		own, err := rendered[apiextensionsv1.CustomResourceDefinition](t.target, part)
		if err != nil {
			return err
		}
		for _, stored := range live.Status.StoredVersions {
			if !slices.ContainsFunc(own.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == stored }) {
				return fmt.Errorf("%s stores objects as %s, which this version of Refit cannot read", part, stored)
			}
		}
	}
	recorded, err := t.planRelease(p)
	if p.manager == nil {
		return err
	}
	if !recorded {
		t.tell(titleMind, fmt.Sprintf("Never run kubectl delete -f on %s's manifests: that would delete the CRDs, and every object with them", p.name))
	}
	marks := slices.Concat(slices.Collect(maps.Keys(p.manager.Labels)), slices.Collect(maps.Keys(p.manager.Annotations)))
	if slices.ContainsFunc(marks, func(key string) bool {
		return strings.Contains(key, "argocd.argoproj.io/") || strings.Contains(key, ".toolkit.fluxcd.io/")
	}) {
		t.tell(titleMind, fmt.Sprintf("A GitOps tool manages %s. Suspend it first, and never let it prune the CRDs or the namespaces", p.name))
	}
	return err
}

// readKruise returns its settings as values.
func (t *takeOver) readKruise(ctx context.Context) (map[string]any, error) {
	for _, p := range []*peer{t.kruise, t.eraser} {
		if p.found() {
			t.tell(titleFound, p.String())
		}
	}
	manager := t.kruise.manager
	if manager == nil {
		return nil, nil
	}
	if minor, known := t.kruise.minor(); known && minor < oldestKruise {
		return nil, fmt.Errorf("OpenKruise runs %s: upgrade it to 1.%d or later, then take over", t.kruise.image(), oldestKruise)
	} else if minor > newestKruise {
		t.tell(titleMind, fmt.Sprintf("This OpenKruise is newer than 1.%d. Fields that Refit does not know are dropped from its objects", newestKruise))
	}
	source := inherit.Source{Namespace: manager.Namespace, Replicas: t.kruise.replicas(), Manager: manager.Spec.Template.Spec}
	for _, set := range t.kruise.daemons {
		if set.Name == kruiseDaemon {
			source.Daemon = set.Spec.Template.Spec.DeepCopy()
			delete(source.Daemon.NodeSelector, stoppedKey)
		}
	}
	callers, err := t.callers(ctx)
	if err != nil {
		return nil, err
	}
	if mutating := callers[0].object; mutating != nil {
		source.WebhookAnnotations = mutating.GetAnnotations()
	}
	var secret corev1.Secret
	certificate := client.ObjectKey{Namespace: manager.Namespace, Name: "kruise-webhook-certs"}
	if err := t.api.Get(ctx, certificate, &secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	source.SelfIssued = len(secret.Data["ca-key.pem"]) > 0
	settings, err := inherit.Read(source)
	if source.SelfIssued || settings.Gates.Enabled(features.EnableExternalCerts) {
		t.tell(titleCarried, "The certificate in Secret "+certificate.String())
	}
	t.tell(titleCarried, settings.Carried...)
	t.tell(titleDropped, settings.Dropped...)
	return settings.Values, err
}

// planKruise keeps some manager behind the Service at every moment. The configurations come last, because OpenKruise
// would rewrite them while it runs, and Refit answers OpenKruise's entries too.
func (t *takeOver) planKruise() {
	if !t.kruise.found() {
		return
	}
	running := t.kruise.manager != nil
	beside := running && !t.target.external && !t.target.recorded
	if beside {
		t.step("Start Refit's manager beside OpenKruise's, without the right to run controllers", t.startStandby)
	} else if running && t.target.external {
		t.tell(titleMind, "With --external-manager nothing answers the webhooks until you start refit-manager. Until then pods can be neither created nor deleted")
	}
	t.step("Replace the CRDs, and point the webhook Service at Refit's manager", func(ctx context.Context) error {
		// Between the two, versions that only Refit converts cannot be read. So an interrupt waits for both.
		whole := context.WithoutCancel(ctx)
		if err := t.replaceCRDs(whole, t.kruise); err != nil {
			return err
		}
		if err := t.switchService(whole); err != nil || !beside {
			return err
		}
		return t.awaitEndpoints(ctx)
	})
	if running {
		t.step("Stop OpenKruise's manager and daemons", func(ctx context.Context) error { return t.stop(ctx, t.kruise, t.timeout) })
	}
	t.step("Replace the webhook configurations", t.replaceConfigurations)
}

func (t *takeOver) finish(ctx context.Context) error {
	if t.target.recorded {
		if err := t.unlock(t.target.release); err != nil {
			return err
		}
	} else if err := t.remove(ctx, &coordinationv1.Lease{ObjectMeta: named(t.target.namespace, leaseName)}); err != nil {
		// Its holder has ended, and the next would wait for it to expire.
		return err
	}
	if err := t.apply(ctx, t.target); err != nil {
		return err
	}
	return t.disown(ctx)
}
