package kubelet

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
)

// FailImage makes pulls of image fail, in every namespace. Containers that
// already run it go on running.
func (k *Kubelets) FailImage(image string) {
	k.change(metav1.NamespaceAll, func() { k.images.failing[normalize(image)] = true })
}

// RestoreImage undoes FailImage. Containers that wait for the image start.
func (k *Kubelets) RestoreImage(image string) {
	k.change(metav1.NamespaceAll, func() { delete(k.images.failing, normalize(image)) })
}

// AliasImage makes alias a second name for the image of. A container started
// from alias reports the name and the image ID of the latter, as runtimes do.
func (k *Kubelets) AliasImage(alias, of string) {
	k.change(metav1.NamespaceAll, func() { k.images.aliases[normalize(alias)] = normalize(of) })
}

// SetUnready makes the readiness probes of the pod with that name fail, or
// pass again. The setting outlasts restarts, and the pod itself.
func (k *Kubelets) SetUnready(namespace, name string, unready bool) {
	k.change(namespace, func() { k.unready[cache.NewObjectName(namespace, name)] = unready })
}

// Pause stops all work on a namespace's pods, deletions included. No write
// is in flight when it returns.
func (k *Kubelets) Pause(namespace string) {
	k.change(namespace, func() { k.paused[namespace] = true })
}

// Resume undoes Pause.
func (k *Kubelets) Resume(namespace string) {
	k.change(namespace, func() { delete(k.paused, namespace) })
}

// Finish ends a pod's containers for good, with phase Succeeded or Failed.
func (k *Kubelets) Finish(ctx context.Context, namespace, name string, phase corev1.PodPhase) error {
	if phase != corev1.PodSucceeded && phase != corev1.PodFailed {
		return fmt.Errorf("a pod cannot finish as %q: use Succeeded or Failed", phase)
	}
	pods := k.client.CoreV1().Pods(namespace)
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	return retry.RetryOnConflict(backoff, func() error {
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		pod.Status = *finishedStatus(pod, phase, time.Now())
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	})
}

// change edits the settings, then revisits the pods they may concern.
func (k *Kubelets) change(namespace string, edit func()) {
	k.controls.Lock()
	edit()
	k.controls.Unlock()
	pods, _ := k.pods.Pods(namespace).List(labels.Everything()) // Listing a cache cannot fail.
	for _, pod := range pods {
		k.enqueue(pod)
	}
}
