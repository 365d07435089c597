package manager

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/admission/protection"
	"refit.dev/refit/internal/admission/scope"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/pod/budget"
	"refit.dev/refit/internal/pod/podstate"
	"refit.dev/refit/internal/pod/probe"
	"refit.dev/refit/internal/pod/readiness"
	"refit.dev/refit/internal/pod/spread"
)

// pipeline lists the steps for new pods in order, each with the pods that it must see.
type pipeline struct {
	steps []pods.Step
	scope.Options
}

func (p *pipeline) add(steps []pods.Step, sources []scope.Source, standing ...scope.Interest) {
	p.steps, p.Sources, p.Standing = append(p.steps, steps...), append(p.Sources, sources...), append(p.Standing, standing...)
}

func (w *wiring) pipeline() *pipeline {
	creation := []admissionv1.RuleWithOperations{scope.Rule("pods", admissionv1.Create)}
	reminder, unprotected := protection.Scope(w.Gates)
	p := &pipeline{Options: scope.Options{
		Namespace: w.Webhook.Namespace, WatchNamespace: w.WatchNamespace, CheckLead: w.fence.check, Ready: w.certificates.Ready(), Standing: unprotected,
		Hooks: append(budget.Hooks(w.Gates), reminder, scope.Hook{Name: scope.Required, Rules: creation}, scope.Hook{Name: scope.Optional, Rules: creation}),
	}}
	if !w.Gates.Enabled(features.PodWebhook) {
		return p
	}
	everyPod := w.Gates.Enabled(features.KruisePodReadinessGate)
	if p.add([]pods.Step{readiness.Step(everyPod)}, nil); everyPod {
		p.add(nil, nil, scope.Interest{Hook: scope.Optional})
	}
	if w.Gates.Enabled(features.WorkloadSpread) {
		p.add(w.whereWatched(w.steering.spreads.Step), []scope.Source{spread.Source()})
	}
	p.add(w.sidecarSteps(), []scope.Source{scope.SourceOf(&v1beta1.SidecarSet{}, &v1beta1.SidecarSetList{}, sidecarInterests)}, launchPriorityInterest)
	if budget.Enabled(w.Gates) {
		p.add([]pods.Step{w.budgets.Link}, []scope.Source{budget.Source()})
	}
	p.add(w.whereWatched(w.steering.states.Step), []scope.Source{podstate.Source()})
	if w.Gates.Enabled(features.EnhancedLivenessProbe) {
		p.add([]pods.Step{probe.EnhancedLiveness}, nil, probe.AsksForEnhancedLiveness())
	}
	if w.Gates.Enabled(features.EnablePodProbeMarkerOnServerless) && w.Gates.Enabled(features.PodProbeMarkerGate) {
		p.add(w.whereWatched(probe.Serverless(w.manager.GetCache())), []scope.Source{probe.ServerlessSource()}, probe.NamesMarkers())
	}
	return p
}

func sidecarInterests(set *v1beta1.SidecarSet) []scope.Interest {
	if set.Spec.Selector == nil || set.Spec.InjectionStrategy.Paused {
		return nil
	}
	return []scope.Interest{{Hook: scope.Required, Labels: set.Spec.Selector, Namespaces: set.Spec.NamespaceSelector}}
}

var launchPriorityInterest = scope.Interest{Hook: scope.Required, Condition: `size(object.spec.?containers.orValue([])) > 1 && (` +
	`object.metadata.?annotations[?"apps.kruise.io/container-launch-priority"].hasValue() || ` +
	`object.spec.containers.exists(c, c.?env.orValue([]).exists(e, e.name == "KRUISE_CONTAINER_PRIORITY")))`}

func (w *wiring) podWebhooks() error {
	p := w.pipeline()
	keeper, err := scope.Add(w.manager, p.Options)
	if err != nil {
		return err
	}
	w.answer("/validate-scope", keeper)
	w.answer("/mutate-pod", pods.Handler(append([]pods.Step{keeper.CatchUp}, p.steps...)...))
	w.answer("/validate-pod", w.budgets)
	return nil
}
