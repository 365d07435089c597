package cleanup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/safety"
	"refit.dev/refit/internal/image/scan/handoff"
	"refit.dev/refit/internal/image/scan/worker"
)

// orderAnnotation leads from a scanner's pod to its NodeCleanup.
const orderAnnotation = "refit.dev/node-cleanup"

// relayGrace is how long a relay may outlive a scanner that has ended well.
const relayGrace = handoff.DismissalPatience + 30*time.Second

// scan starts the scanner, or follows it. Only a scanner that has answered and
// then ended with 0 condemns anything.
func (t *turn) scan(ctx context.Context) error {
	status := &t.order.Status
	if status.Scan == nil {
		return t.startScanner(ctx)
	}
	pod, key := &corev1.Pod{}, client.ObjectKey{Namespace: t.Holds.Namespace, Name: status.Scan.Pod}
	err := t.Cache.Get(ctx, key, pod)
	if apierrors.IsNotFound(err) {
		err = t.live.Get(ctx, key, pod)
	}
	if apierrors.IsNotFound(err) {
		t.end(v1alpha1.CleanupFailed, "the scanner's pod was deleted")
		return nil
	}
	if err != nil {
		return err
	}
	scanner, relay := stateOf(pod, worker.ScannerName), stateOf(pod, worker.RelayName)
	if scanner.Terminated != nil {
		status.Scan.Note = clip(scanner.Terminated.Message)
	}
	if fault := t.scannerFault(pod, scanner, relay); fault != "" {
		t.end(v1alpha1.CleanupFailed, fault+"; see pod "+pod.Name)
		return nil
	}
	if scanner.Terminated == nil || relay.Terminated == nil {
		status.Message = clip("waiting for the scanner in pod " + pod.Name + waitingCause(pod))
		return nil
	}
	condemned, err := handoff.Condemned(relay.Terminated.Message, offerOf(t.order))
	if err != nil {
		t.end(v1alpha1.CleanupFailed, err.Error())
		return nil
	}
	status.Scan.Condemned, status.Scan.AnswerTime = condemned, new(metav1.NewTime(t.Now))
	*status = v1alpha1.NodeCleanupStatus{Phase: v1alpha1.CleanupPending, Message: "the scanner has answered; waiting for the node's agent", Scan: status.Scan}
	return nil
}

func (t *turn) scannerFault(pod *corev1.Pod, scanner, relay corev1.ContainerState) string {
	switch s, r := scanner.Terminated, relay.Terminated; {
	case s != nil && r != nil && s.ExitCode == 0 && r.ExitCode == 0:
		return ""
	case t.Passed(t.deadline()):
		return "the scanner did not finish in time" + waitingCause(pod)
	case r != nil && r.ExitCode != 0:
		return fmt.Sprintf("the hand-off failed: %.300s", cmp.Or(r.Message, r.Reason))
	case s != nil && s.ExitCode != 0:
		return fmt.Sprintf("the scanner exited with %d (%s)", s.ExitCode, s.Reason)
	case pod.Status.Phase == corev1.PodFailed:
		return fmt.Sprintf("the scanner's pod failed: %s %.300s", pod.Status.Reason, pod.Status.Message)
	case s != nil && relay.Running != nil && t.Passed(s.FinishedAt.Add(relayGrace)):
		return "the scanner exited without an answer"
	case pod.Status.Phase == corev1.PodPending && t.Passed(pod.CreationTimestamp.Add(t.settings.NodeTimeout)):
		return fmt.Sprintf("the scanner did not start within %s%s", t.settings.NodeTimeout, waitingCause(pod))
	default:
		return ""
	}
}

func stateOf(pod *corev1.Pod, container string) corev1.ContainerState {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container {
			return status.State
		}
	}
	return corev1.ContainerState{}
}

func waitingCause(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" {
			return fmt.Sprintf(": %s: %.300s", waiting.Reason, waiting.Message)
		}
	}
	return ""
}

func offerOf(order *v1alpha1.NodeCleanup) []handoff.Image {
	offer := make([]handoff.Image, len(order.Status.Images))
	for i, image := range order.Status.Images {
		offer[i] = handoff.Image{ID: image.ID, Names: image.Names, Digests: safety.Digests(image.LocalImage)}
	}
	return offer
}

func (t *turn) startScanner(ctx context.Context) error {
	order, patience := t.order, t.settings.Scanner.Patience()+t.settings.NodeTimeout
	lists, err := t.Holds.ExclusionLists(ctx)
	if err != nil {
		return err
	}
	meta := metav1.ObjectMeta{
		Namespace: t.Holds.Namespace, Name: fmt.Sprintf("eraser-%s-%.4x", v1alpha1.NodeLabelValue(t.node.Name), sha256.Sum256([]byte(order.UID))),
		Annotations:     map[string]string{orderAnnotation: order.Name},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: "NodeCleanup", Name: order.Name, UID: order.UID, Controller: new(true)}},
	}
	if t.job != nil {
		meta.OwnerReferences[0] = metav1.OwnerReference{APIVersion: eraserv1.GroupVersion.String(), Kind: "ImageJob", Name: t.job.Name, UID: t.job.UID, Controller: new(true)}
	}
	pod, err := worker.Pod(worker.Order{
		Meta: *meta.DeepCopy(), Node: t.node, Config: t.settings.Config, ConfigMap: t.settings.ConfigMap, ExclusionLists: lists,
		RefitImage: t.Image, PullSecrets: t.PullSecrets, Patience: patience,
	})
	if err != nil {
		t.end(v1alpha1.CleanupFailed, err.Error())
		return nil
	}
	offer, err := json.Marshal(offerOf(order))
	if err != nil {
		return err
	}
	// A verdict gives places in this list, so it must stay as the status has it.
	offered := &corev1.ConfigMap{ObjectMeta: meta, Immutable: new(true), Data: map[string]string{worker.OfferKey: string(offer)}}
	for _, object := range []client.Object{offered, pod} {
		if err := t.client.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("starting the scanner: %w", err)
		}
	}
	order.Status.Message = "waiting for the scanner in pod " + meta.Name
	order.Status.Scan = &v1alpha1.ScanStatus{Pod: meta.Name, Offered: int32(len(order.Status.Images)), Deadline: new(metav1.NewTime(t.Now.Add(patience)))}
	return nil
}

// stopScanner frees the node and keeps the pod's logs. If it fails, the pod's own deadline does the same later.
func (t *turn) stopScanner(ctx context.Context) {
	if scan := t.order.Status.Scan; scan != nil && scan.AnswerTime == nil {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: t.Holds.Namespace, Name: scan.Pod}}
		err := t.client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"activeDeadlineSeconds":1}}`)))
		if client.IgnoreNotFound(err) != nil {
			log.FromContext(ctx).Error(err, "Cannot stop the scanner", "pod", scan.Pod)
		}
	}
}
