package migrate

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/access"
)

var (
	deployment          = appsv1.SchemeGroupVersion.WithKind("Deployment")
	replicaSet          = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	statefulSet         = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	daemonSet           = appsv1.SchemeGroupVersion.WithKind("DaemonSet")
	cloneSet            = v1beta1.GroupVersion.WithKind("CloneSet")
	advancedStatefulSet = v1beta1.GroupVersion.WithKind("StatefulSet")
	advancedDaemonSet   = v1beta1.GroupVersion.WithKind("DaemonSet")
)

// Kinds lists what can be migrated. The built-in kinds come first, so that they get the names that both have.
func Kinds() []access.Kind {
	return append([]access.Kind{
		{GroupVersionKind: deployment, Plural: "deployments", ShortNames: []string{"deploy"}, Namespaced: true},
		{GroupVersionKind: statefulSet, Plural: "statefulsets", ShortNames: []string{"sts"}, Namespaced: true},
		{GroupVersionKind: daemonSet, Plural: "daemonsets", ShortNames: []string{"ds"}, Namespaced: true},
	}, slices.DeleteFunc(access.Kinds(), func(kind access.Kind) bool { return routeFrom(kind.GroupVersionKind).translate == nil })...)
}

// route leads from one kind to its counterpart.
type route struct {
	from, to  schema.GroupVersionKind
	translate func(*translation)
}

func routeFrom(kind schema.GroupVersionKind) route {
	for _, r := range []route{
		{deployment, cloneSet, toCloneSet}, {cloneSet, deployment, toDeployment},
		{statefulSet, advancedStatefulSet, toAdvancedStatefulSet}, {advancedStatefulSet, statefulSet, toStatefulSet},
		{daemonSet, advancedDaemonSet, keepDaemonSet}, {advancedDaemonSet, daemonSet, toDaemonSet},
	} {
		if r.from == kind {
			return r
		}
	}
	return route{}
}

func (r route) leavesRefit() bool { return r.to.Group == appsv1.GroupName }

const (
	strategyType = "updateStrategy.type"
	rolling      = "updateStrategy.rollingUpdate."
)

func toCloneSet(t *translation) {
	t.keep("replicas", "minReadySeconds", "progressDeadlineSeconds")
	t.drop("strategy.type", string(pub.RollingUpdate))
	t.move("strategy.rollingUpdate.maxUnavailable", rolling+"maxUnavailable")
	t.move("strategy.rollingUpdate.maxSurge", rolling+"maxSurge")
	t.move("paused", rolling+"paused")
}

func toDeployment(t *translation) {
	t.keep("replicas", "minReadySeconds", "progressDeadlineSeconds")
	t.drop(strategyType, string(pub.RollingUpdate))
	t.move(rolling+"maxUnavailable", "strategy.rollingUpdate.maxUnavailable")
	t.move(rolling+"maxSurge", "strategy.rollingUpdate.maxSurge")
	t.move(rolling+"paused", "paused")
	// These bear only on claims and hooks, which are refused.
	t.take("scaleStrategy.enablePVCReuse")
	t.take("scaleStrategy.excludePreparingDelete")
	leaveInPlace(t, "podUpdatePolicy")
}

func keepStatefulSet(t *translation) {
	if t.drop(rolling+"maxUnavailable", int64(1)); t.find(strategyType) == string(pub.OnDelete) || t.find(strategyType) == string(pub.RollingUpdate) {
		t.keep(strategyType)
	}
	t.keep("replicas", "serviceName", "podManagementPolicy", "volumeClaimTemplates", "ordinals", "persistentVolumeClaimRetentionPolicy",
		rolling+"partition", rolling+"maxUnavailable")
}

func toAdvancedStatefulSet(t *translation) {
	if t.find(strategyType) == string(pub.RollingUpdate) {
		t.move("minReadySeconds", rolling+"minReadySeconds")
	}
	keepStatefulSet(t)
}

func toStatefulSet(t *translation) {
	keepStatefulSet(t)
	t.move(rolling+"minReadySeconds", "minReadySeconds")
	t.drop("volumeClaimUpdateStrategy.type", string(v1beta1.ClaimsOnDelete))
	leaveInPlace(t, "podUpdatePolicy")
}

func keepDaemonSet(t *translation) {
	t.keep("minReadySeconds", strategyType, rolling+"maxUnavailable", rolling+"maxSurge")
}

func toDaemonSet(t *translation) {
	keepDaemonSet(t)
	t.drop("burstReplicas", int64(250))
	t.drop(rolling+"rollingUpdateType", string(pub.RollStandard))
	leaveInPlace(t, "rollingUpdateType")
	// The built-in kind ignores os.name, and would put pods on nodes of the other system.
	if system, _, _ := unstructured.NestedString(t.to, "template", "spec", "os", "name"); system != "" {
		t.set(system, "template", "spec", "nodeSelector", corev1.LabelOSStable)
	}
}

// leaveInPlace gives up updates in place, unless the set insists on them.
func leaveInPlace(t *translation, policyField string) {
	t.drop(rolling+policyField, string(pub.Recreate))
	if t.drop(rolling+policyField, string(pub.InPlaceIfPossible)) {
		t.notes = append(t.notes, "Updates will recreate the pods: the built-in kinds change nothing in place.")
	}
	t.take(rolling + "inPlaceUpdateStrategy")

	// Nothing would open InPlaceUpdateReady on a built-in kind's new pods. Those that run keep their open gates.
	path := []string{"template", "spec", "readinessGates"}
	gates, _, _ := unstructured.NestedSlice(t.to, path...)
	others := slices.DeleteFunc(slices.Clone(gates), func(item any) bool {
		gate, _ := item.(tree)
		return gate["conditionType"] == string(pub.InPlaceUpdateReady) || gate["conditionType"] == string(pub.KruisePodReady)
	})
	if len(others) < len(gates) {
		t.notes = append(t.notes, "Refit's readiness gates are left out of the template, since new pods would never turn ready with them.")
	}
	if unstructured.RemoveNestedField(t.to, path...); len(others) > 0 {
		t.set(others, path...)
	}
}
