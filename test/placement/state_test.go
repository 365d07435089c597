package placement

import (
	"errors"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const (
	byHost   = `requiredPersistentTopology: {keys: [kubernetes.io/hostname]}`
	generate = `annotations: {kruise.io/auto-generate-persistent-pod-state: "true", kruise.io/required-persistent-topology: "a, kubernetes.io/hostname"}`
)

func (s stage) awaitState(name string, check func(*v1beta1.PersistentPodState) error) (state *v1beta1.PersistentPodState) {
	s.Helper()
	s.Eventually(func() error {
		state = &v1beta1.PersistentPodState{}
		if err := s.API.Get(s.Context(), client.ObjectKey{Name: name}, state); err != nil {
			return err
		}
		return errors.Join(suite.Differs("generation", state.Generation, state.Status.ObservedGeneration), check(state))
	})
	return state
}

func (s stage) awaitRecords(name string, pods ...string) *v1beta1.PersistentPodState {
	s.Helper()
	return s.awaitState(name, func(state *v1beta1.PersistentPodState) error {
		return suite.Differs("records", pods, slices.Sorted(maps.Keys(state.Status.PodStates)))
	})
}

func TestTheExampleStateSendsAPodBack(t *testing.T) {
	s := parallel(t)
	_, err := s.Kubectl("", "apply", "--warnings-as-errors", "--filename", "../../examples/pod-state.yaml")
	s.Must(err)
	record, first := s.awaitRecords("db", "db-0", "db-1").Status.PodStates["db-0"], s.AwaitPods(2, scene.Ready)[0]
	home := first.Spec.NodeName
	homeZone := map[string]string{"node-1": "zone-a", "node-2": "zone-b", "node-3": "zone-c"}[home]
	s.Must(suite.Differs("record", pub.PodState{NodeName: home, NodeTopologyLabels: map[string]string{zone: homeZone, corev1.LabelHostname: home}}, record))
	s.Must(suite.Differs("a first pod's annotation", "", first.Annotations[pub.InjectedPodStateAnnotation]))

	pod := s.replace("db-0")
	s.Must(errors.Join(
		suite.Differs("annotation", "db", pod.Annotations[pub.InjectedPodStateAnnotation]),
		suite.Differs("nodeSelector", map[string]string{zone: homeZone}, pod.Spec.NodeSelector),
		suite.Differs("preferences", []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: "In", Values: []string{home}}},
		}}}, pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)))
	var older v1alpha1.PersistentPodState
	s.Get("db", &older)
	s.Must(suite.Differs("keys in v1alpha1", []string{zone}, older.Spec.RequiredPersistentTopology.NodeTopologyKeys))
}

func TestRecordsFollowTheTargetsOrdinalsAndLife(t *testing.T) {
	s := parallel(t)
	set := s.Parse(workloadOf(native, "", "web", 2, ""))
	set.Object["spec"].(map[string]any)["ordinals"] = map[string]any{"start": int64(5)}
	s.Must(s.API.Create(s.Context(), set))
	s.AwaitPods(2, scene.Ready)
	state := s.Add(stateOf(native, byHost+`, persistentPodAnnotations: [{key: shard}]`))
	s.awaitRecords("web", "web-5", "web-6")
	s.Must(suite.Differs("keys of the nodeSelector", 1, len(s.replace("web-6").Spec.NodeSelector)))

	s.Patch(s.AwaitPods(2, scene.Ready)[0], `metadata: {annotations: {shard: "7"}}`)
	s.awaitState("web", func(state *v1beta1.PersistentPodState) error {
		return suite.Differs("annotations", map[string]string{"shard": "7"}, state.Status.PodStates["web-5"].Annotations)
	})
	s.Patch(set, `spec: {replicas: 1}`)
	s.awaitRecords("web", "web-5")

	s.Patch(state, `spec: {persistentPodStateRetentionPolicy: WhenDeleted}`)
	s.awaitRecords("web", "web-5")
	s.Patch(set, `spec: {replicas: 0}`)
	s.AwaitPods(0, living)
	s.Patch(state, `spec: {persistentPodAnnotations: null}`)
	s.awaitRecords("web", "web-5")
	s.Must(s.API.Delete(s.Context(), set))
	s.awaitRecords("web")
	s.awaitWaiting(state, "TargetMissing", "StatefulSet.apps web")
}

func TestAPodThatCannotReturnIsNamed(t *testing.T) {
	s := parallel(t)
	state, set := s.Add(stateOf(advanced, byHost)), s.workload(advanced, 1)
	home := s.awaitRecords("web", "web-0").Status.PodStates["web-0"].NodeName
	s.Patch(set, `spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [`+home+`]}]}]}}}}}}`)
	s.awaitWaiting(state, "PodsCannotReturn", "web-0", home)
}

func TestAGeneratedStateFollowsTheAnnotations(t *testing.T) {
	s := parallel(t)
	set := s.Add(workloadOf(native, generate, "web", 1, ""))
	state := s.awaitRecords("web", "web-0")
	s.Must(suite.Differs("spec", v1beta1.PersistentPodStateSpec{
		TargetRef:                  pub.TargetReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "web"},
		RequiredPersistentTopology: &v1beta1.NodeTopologyTerm{Keys: []string{"a", corev1.LabelHostname}},
	}, state.Spec))
	s.Must(suite.Differs("owner", set.GetUID(), state.OwnerReferences[0].UID))

	s.Must(s.API.Delete(s.Context(), state))
	s.Patch(set, `metadata: {annotations: {kruise.io/persistent-pod-annotations: shard}}`)
	s.awaitState("web", func(again *v1beta1.PersistentPodState) error {
		return suite.Differs("annotations", []pub.PersistentPodAnnotation{{Key: "shard"}}, again.Spec.PersistentPodAnnotations)
	})
	s.Patch(set, `metadata: {annotations: {kruise.io/auto-generate-persistent-pod-state: "false"}}`)
	s.Eventually(func() error {
		var left v1beta1.PersistentPodStateList
		return errors.Join(s.API.List(s.Context(), &left), suite.Differs("states", 0, len(left.Items)))
	})
}

func TestGenerationLeavesAHandWrittenStateAlone(t *testing.T) {
	s := parallel(t)
	written := s.Add(stateOf(advanced, byHost+`, persistentPodStateRetentionPolicy: WhenDeleted`))
	set := s.Add(workloadOf(advanced, generate, "web", 1, ""))
	s.AwaitEvent("PersistentPodStateConflict", "web")
	s.Must(suite.Differs("generation", 1, s.awaitRecords("web", "web-0").Generation))

	s.Must(s.API.Delete(s.Context(), written))
	s.awaitState("web", func(state *v1beta1.PersistentPodState) error {
		var owners []types.UID
		for _, owner := range state.OwnerReferences {
			owners = append(owners, owner.UID)
		}
		return suite.Differs("owners", []types.UID{set.GetUID()}, owners)
	})
}

func TestAStateWithAPolicyThatOnlyAlphaTakesIsKept(t *testing.T) {
	s := parallel(t)
	s.Add(`apiVersion: apps.kruise.io/v1alpha1, kind: PersistentPodState, metadata: {name: web}, spec: {targetRef: {` + native + `, name: web},
		requiredPersistentTopology: {nodeTopologyKeys: [kubernetes.io/hostname]}, persistentPodStateRetentionPolicy: Sometimes}`)
	set := s.workload(native, 2)
	s.awaitRecords("web", "web-0", "web-1")
	s.Patch(set, `spec: {replicas: 1}`)
	s.awaitRecords("web", "web-0")
}
