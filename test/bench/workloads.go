package main

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/workload/daemonset/planner"
)

const (
	oldImage = "example.com/app:1"
	newImage = "example.com/app:2"
	// maxUnavailablePercent holds for every workload's update.
	maxUnavailablePercent = 20
)

// workload is one kind to measure.
type workload struct {
	kind string
	// nodes is the size of the cluster for that many pods.
	nodes  func(pods int) int
	object func(meta metav1.ObjectMeta, selector *metav1.LabelSelector, template pub.PodTemplate, pods int32) client.Object
	// place gives a pod of the floor what the kind would add to the template.
	place func(pod *corev1.Pod, node string)
}

func (w workload) set(namespace, name string, pods int) (client.Object, error) {
	from := template()
	from.Labels["app"] = name
	raw, err := pub.NewPodTemplate(from)
	return w.object(metav1.ObjectMeta{Namespace: namespace, Name: name}, &metav1.LabelSelector{MatchLabels: from.Labels}, raw, int32(pods)), err
}

func workloads() []workload {
	maxUnavailable := new(intstr.FromString(fmt.Sprintf("%d%%", maxUnavailablePercent)))
	fewNodes := func(pods int) int { return pods/100 + 1 }
	return []workload{{
		kind: "CloneSet", nodes: fewNodes, place: func(*corev1.Pod, string) {},
		object: func(meta metav1.ObjectMeta, selector *metav1.LabelSelector, template pub.PodTemplate, pods int32) client.Object {
			return &v1beta1.CloneSet{ObjectMeta: meta, Spec: v1beta1.CloneSetSpec{
				Replicas: &pods, Selector: selector, Template: template,
				UpdateStrategy: v1beta1.CloneSetUpdateStrategy{RollingUpdate: &v1beta1.CloneSetRollingUpdate{
					PodUpdatePolicy: pub.InPlaceIfPossible, MaxUnavailable: maxUnavailable,
				}},
			}}
		},
	}, {
		kind: "StatefulSet", nodes: fewNodes, place: func(pod *corev1.Pod, _ string) { pod.Spec.Hostname = pod.Name },
		object: func(meta metav1.ObjectMeta, selector *metav1.LabelSelector, template pub.PodTemplate, pods int32) client.Object {
			return &v1beta1.StatefulSet{ObjectMeta: meta, Spec: v1beta1.StatefulSetSpec{
				Replicas: &pods, Selector: selector, Template: template, PodManagementPolicy: appsv1.ParallelPodManagement,
				UpdateStrategy: pub.StatefulSetUpdateStrategy{RollingUpdate: &pub.StatefulSetRollingUpdate{
					PodUpdatePolicy: pub.InPlaceIfPossible, MaxUnavailable: maxUnavailable,
				}},
			}}
		},
	}, {
		kind: "DaemonSet", nodes: func(pods int) int { return pods },
		place: func(pod *corev1.Pod, node string) {
			nodefit.Pin(&pod.Spec, node)
			pod.Spec.Tolerations = planner.Tolerations(&pod.Spec)
		},
		object: func(meta metav1.ObjectMeta, selector *metav1.LabelSelector, template pub.PodTemplate, _ int32) client.Object {
			return &v1beta1.DaemonSet{ObjectMeta: meta, Spec: v1beta1.DaemonSetSpec{
				Selector: selector, Template: template,
				UpdateStrategy: pub.DaemonSetUpdateStrategy{RollingUpdate: &pub.DaemonSetRollingUpdate{
					Type: pub.RollInPlaceIfPossible, MaxUnavailable: maxUnavailable,
				}},
			}}
		},
	}}
}

func template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "bench"}},
		Spec: corev1.PodSpec{
			Containers:     []corev1.Container{{Name: "app", Image: oldImage}},
			ReadinessGates: []corev1.PodReadinessGate{{ConditionType: pub.InPlaceUpdateReady}},
		},
	}
}
