package placement

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/settings"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

func TestCustomKindsFollowTheAllowListsAndOutlastABadEdit(t *testing.T) {
	s := parallel(t)
	const (
		shard     = `apiVersion: example.test/v1, kind: Shard`
		spreadKey = "WorkloadSpread_Watch_Custom_Workload_WhiteList"
		stateKey  = "PPS_Watch_Custom_Workload_WhiteList"
		list      = "\ufeff" + `{"Workloads": [{"Group": "example.test", "version": "v1", "kind": "Shard", "replicasPath": "spec.groups.1.size"}]}` + "\r\n"
		halves    = `subsets: [{name: a, maxReplicas: 50%}, {name: b}]`
	)
	s.Add(`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: shards.example.test}, spec: {group: example.test,
		scope: Namespaced, names: {kind: Shard, plural: shards}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`)
	owner := s.Parse(shard + `, metadata: {name: web, ` + generate + `}, spec: {replicas: 3, groups: [{size: 9}, {size: 2}]}`)
	s.Eventually(func() error { return s.API.Create(s.Context(), owner) })
	s.Refused(s.try(spreadOf(shard, halves)), spreadKey)

	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kruise-system", Name: settings.Name}, Data: map[string]string{spreadKey: list, stateKey: list},
	}
	s.Must(admin.Create(s.Context(), stored))
	spread := s.Add(spreadOf(shard, halves))
	for i, want := range []string{"a", "b"} {
		s.Must(suite.Differs("subset", want, subsetOf(s.create(podOf(owner, fmt.Sprint("web-", i))))))
	}
	s.awaitCounts("web", "1/0", "1/-1")
	s.awaitRecords("web", "web-0", "web-1")

	// This one's pods are its ReplicaSet's.
	far := alone(t)
	far.Add(spreadOf(shard, halves))
	top := far.Add(shard + `, metadata: {name: web}, spec: {groups: [{size: 9}, {size: 4}]}`)
	far.Add(workloadOf(`apiVersion: apps/v1, kind: ReplicaSet`,
		fmt.Sprintf(`ownerReferences: [{%s, name: web, uid: %q, controller: true}]`, shard, top.GetUID()), "web-1", 3, ""))
	far.awaitCounts("web", "2/0", "1/-1")

	stored.Data = map[string]string{spreadKey: `{"workloads": [],}`, stateKey: `{"workloads": [`}
	s.Must(admin.Update(s.Context(), stored))
	s.Eventually(func() error {
		var events corev1.EventList
		s.Must(admin.List(s.Context(), &events, client.InNamespace(stored.Namespace), client.MatchingFields{"reason": "InvalidAllowList"}))
		return suite.Lacks(events.String(), spreadKey, stateKey, "not the JSON expected")
	})
	s.Refused(s.try(spreadOf(`apiVersion: example.test/v1, kind: Other`, halves)), "not the JSON expected")
	// The name sends this one's pods through the pipeline, though they are not the shard's.
	s.Add(workloadOf(native, "", "web-other", 1, ""))
	s.AwaitPods(3, scene.Ready)
	s.Must(s.API.Delete(s.Context(), s.Pods(living)[0], client.GracePeriodSeconds(0)))
	again := s.create(podOf(owner, "web-0"))
	s.Must(suite.Differs("subset and nodeSelector keys", "a 1", fmt.Sprint(subsetOf(again), " ", len(again.Spec.NodeSelector))))

	s.Must(admin.Delete(s.Context(), stored))
	s.awaitWaiting(spread, "KindNotAllowed", spreadKey)
}
