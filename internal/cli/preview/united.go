package preview

import (
	"context"
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/access"
	"refit.dev/refit/internal/forecast"
	"refit.dev/refit/internal/workload/united/planner"
)

// previewSubsets has the UnitedDeployment's planner write the subsets, and plays each.
func previewSubsets(ctx context.Context, cluster *access.Cluster, set *v1beta1.UnitedDeployment) ([]Workload, error) {
	snapshot := planner.Snapshot{Set: set, Now: time.Now()}
	var err error
	if snapshot.Workloads, err = cluster.SubsetWorkloads(ctx, set.Namespace); err != nil {
		return nil, err
	}
	var revisions appsv1.ControllerRevisionList
	if err := cluster.List(ctx, &revisions, client.InNamespace(set.Namespace)); err != nil {
		return nil, fmt.Errorf("listing revisions: %w", err)
	}
	for i := range revisions.Items {
		snapshot.Revisions = append(snapshot.Revisions, &revisions.Items[i])
	}
	pods, err := cluster.Selected(ctx, set.Namespace, set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	podsOf := map[planner.WorkloadKey][]*corev1.Pod{}
	for i := range pods {
		key, _ := planner.WorkloadOf(&pods[i])
		snapshot.Pods, podsOf[key] = append(snapshot.Pods, &pods[i]), append(podsOf[key], &pods[i])
	}
	plan, err := planner.Decide(snapshot)
	if err != nil {
		return nil, err
	}
	var workloads []Workload
	add := func(subset string, w Workload) {
		w.Object, w.Namespace, w.Subset = cluster.Name(set), set.Namespace, subset
		workloads = append(workloads, w)
	}
	for _, subset := range plan.Subsets {
		workload, err := previewSubset(ctx, cluster, subset, podsOf)
		if err != nil {
			return workloads, fmt.Errorf("subset %s: %w", subset.Name, err)
		}
		if plan.Frozen != nil {
			workload.Notes = append(workload.Notes, "The subset keeps its size: "+plan.Frozen.Error())
		}
		add(subset.Name, workload)
	}
	for _, surplus := range plan.Surplus {
		gone := Workload{Forecast: forecast.Forecast{Pods: []forecast.Fate{}, Waves: []forecast.Wave{}}}
		for _, pod := range podsOf[planner.KeyOf(surplus.Workload)] {
			gone.Pods = append(gone.Pods, fateOf(pod, forecast.Remove, "its subset's workload is deleted"))
		}
		add(surplus.Workload.GetLabels()[pub.UnitedSubsetLabel], gone)
	}
	return workloads, nil
}

func previewSubset(ctx context.Context, cluster *access.Cluster, subset planner.Subset, podsOf map[planner.WorkloadKey][]*corev1.Pod) (Workload, error) {
	if subset.Fault != nil {
		return Workload{}, subset.Fault
	}
	// A dry run gives the workload the defaults by which its pods are compared.
	wanted, api := subset.Wanted.DeepCopy(), client.NewDryRunClient(cluster.Client)
	var err error
	if subset.Present == nil {
		wanted.SetOwnerReferences(nil)
		err = tryCreate(ctx, cluster, api, wanted)
	} else if subset.Changed() {
		err = api.Update(ctx, wanted)
	}
	if err != nil {
		return Workload{}, err
	}
	typed, err := cluster.Typed(wanted)
	if err != nil {
		return Workload{}, err
	}
	if wanted.GroupVersionKind().Group != appsv1.GroupName {
		return play(ctx, cluster, typed)
	}
	return previewNative(typed, templateChanged(subset.Present, wanted), podsOf[planner.KeyOf(wanted)]), nil
}

func templateChanged(present, wanted *unstructured.Unstructured) bool {
	if present == nil {
		return false
	}
	was, _, _ := unstructured.NestedFieldNoCopy(present.Object, "spec", "template")
	will, _, _ := unstructured.NestedFieldNoCopy(wanted.Object, "spec", "template")
	return !equality.Semantic.DeepEqual(was, will)
}

func fateOf(pod *corev1.Pod, verdict forecast.Verdict, cause string) forecast.Fate {
	return forecast.Fate{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Verdict: verdict, Cause: cause}
}

// previewNative gives verdicts without waves: the pace is that of Kubernetes' controller.
func previewNative(workload client.Object, changed bool, pods []*corev1.Pod) Workload {
	w := Workload{Forecast: forecast.Forecast{Pods: []forecast.Fate{}, Waves: []forecast.Wave{}}, Notes: []string{"Kubernetes' own controller sets the pace."}}
	kept := func(pod *corev1.Pod, held bool) forecast.Fate {
		if changed && !held {
			return fateOf(pod, forecast.Recreate, "the template changes, and this kind updates nothing in place")
		}
		return fateOf(pod, forecast.Unchanged, "")
	}
	bounded := func(replicas *int32) int32 {
		w.CutShort = ptr.Deref(replicas, 1) > forecast.MaxLives
		return min(ptr.Deref(replicas, 1), forecast.MaxLives)
	}
	const surplus = "it is beyond the pods wanted"
	newPod := forecast.Fate{Namespace: workload.GetNamespace(), Verdict: forecast.Add}
	switch set := workload.(type) {
	case *appsv1.Deployment:
		replicas := int(bounded(set.Spec.Replicas))
		for i, pod := range pods {
			fate := kept(pod, set.Spec.Paused)
			if i >= replicas {
				fate = fateOf(pod, forecast.Remove, surplus)
			}
			if len(pods) > replicas && replicas > 0 { // the Deployment's controller chooses which
				fate.Name, fate.Node = "", ""
			}
			w.Pods = append(w.Pods, fate)
		}
		for range replicas - len(pods) {
			w.Pods = append(w.Pods, newPod)
		}
	case *appsv1.StatefulSet:
		byName := map[string]*corev1.Pod{}
		for _, pod := range pods {
			byName[pod.Name] = pod
		}
		strategy, start := set.Spec.UpdateStrategy, ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
		partition := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
		for rank := range bounded(set.Spec.Replicas) {
			newPod.Name = set.Name + "-" + strconv.Itoa(int(start+rank))
			if pod := byName[newPod.Name]; pod != nil {
				w.Pods = append(w.Pods, kept(pod, rank < partition || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType))
			} else {
				w.Pods = append(w.Pods, newPod)
			}
			delete(byName, newPod.Name)
		}
		for _, pod := range pods {
			if byName[pod.Name] != nil && metav1.IsControlledBy(pod, set) {
				w.Pods = append(w.Pods, fateOf(pod, forecast.Remove, surplus))
			}
		}
	}
	return w
}
