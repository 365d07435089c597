// Package metadata reports what the containers of Refit's pods were started
// with, and restarts those whose env an in-place update has changed.
package metadata

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/agent/stop"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/inplace/report"
	"refit.dev/refit/internal/pod/restart/plan"
)

const (
	firstRetry, longestRetry = 3 * time.Second, 10 * time.Minute
	// inspections bounds the runtime's load, and the agent's memory, when many pods start at once.
	inspections = 4
	// kubeletLag passes between new metadata and the stop. The kubelet's worker
	// takes a copy of the pod, and then waits for its next look at the containers,
	// a second later. Finding one ended, it would start it from that old copy,
	// and a second restart costs 10 s of back-off. Nothing shows which copy it holds.
	kubeletLag = 1500 * time.Millisecond
)

type keeper struct {
	kit     *duty.Kit
	queue   *duty.Queue[types.NamespacedName]
	stopper stop.Stopper
	withEnv bool
	turns   chan struct{}
}

// New sets the duty up.
func New(kit *duty.Kit, hosts stop.Hosts) duty.Run {
	k := &keeper{
		kit:     kit,
		stopper: stop.Stopper{Clock: kit.Clock, Record: kit.Events.For("kruise-daemon-containermeta"), Hosts: hosts},
		withEnv: kit.Gates.Enabled(features.InPlaceUpdateEnvFromMetadata),
		turns:   make(chan struct{}, inspections),
	}
	k.queue = duty.NewQueue(kit, firstRetry, longestRetry, k.keep)
	kit.Pods.Subscribe(func(_, pod *corev1.Pod) { k.consider(pod) })
	kit.Runtimes.OnConnect(func() {
		for _, pod := range kit.Pods.List() {
			k.consider(pod)
		}
	})
	return func(ctx context.Context) error {
		k.queue.Run(ctx)
		return nil
	}
}

func (k *keeper) consider(pod *corev1.Pod) {
	if pod != nil && needsLook(pod, k.withEnv) {
		k.queue.Add(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
	}
}

func (k *keeper) keep(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	pod, found := k.kit.Pods.Get(key.Namespace, key.Name)
	if !found || !needsLook(pod, k.withEnv) {
		return 0, nil
	}
	runtime, err := k.kit.Runtimes.For(ctx, anyContainerID(pod))
	if err != nil {
		return 0, err
	}
	seen, err := k.inspect(ctx, runtime, pod)
	if err == nil && k.withEnv && slices.ContainsFunc(outdated(pod, seen.report), func(name string) bool { return seen.runs[name].Running() }) {
		err = k.restart(ctx, runtime, pod, seen.report)
	}
	if apierrors.IsNotFound(err) {
		return 0, nil
	}
	return 0, errors.Join(err, seen.envFault)
}

type inspection struct {
	report report.Report
	runs   map[string]cri.Container
	// envFault leaves a hash out of the report, and holds up nothing else.
	envFault error
}

// inspect asks the runtime, and publishes the answer if it is news.
func (k *keeper) inspect(ctx context.Context, runtime *cri.Runtime, pod *corev1.Pod) (inspection, error) {
	k.turns <- struct{}{}
	defer func() { <-k.turns }()
	runs, err := runtime.Newest(ctx, pod.UID)
	if err != nil {
		return inspection{}, err
	}
	seen, stored := inspection{runs: runs}, storedReport(pod)
	for _, status := range pod.Status.ContainerStatuses {
		run, found := runs[status.Name]
		container := plan.Container(pod, status.Name)
		if !found || container == nil {
			continue
		}
		entry := stored.Find(status.Name)
		if entry.ContainerID != run.StatusID {
			hash, _ := strconv.ParseUint(run.Annotations[cri.HashAnnotation], 16, 64) // 0 if missing
			entry = report.Container{Name: status.Name, ContainerID: run.StatusID, RestartCount: run.RestartCount, Hashes: report.Hashes{Spec: hash}}
		}
		if k.withEnv && entry.Hashes.Env == 0 && run.Running() {
			if entry.Hashes.Env, err = hashEnv(ctx, runtime, pod, container, run.ID); err != nil {
				err = fmt.Errorf("cannot read the environment of container %s: %w", status.Name, err)
				seen.envFault = errors.Join(seen.envFault, err)
				if updating(pod) {
					k.stopper.Record(kube.PodReference(pod, status.Name), corev1.EventTypeWarning, "FailedToReadEnv", err.Error())
				}
			}
		}
		seen.report.Containers = append(seen.report.Containers, entry)
	}
	return seen, k.publish(ctx, pod, seen.report)
}

func (k *keeper) publish(ctx context.Context, pod *corev1.Pod, r report.Report) error {
	text, _ := json.Marshal(r) // strings and numbers always encode
	if len(r.Containers) == 0 || string(text) == pod.Annotations[pub.RuntimeContainersAnnotation] {
		return nil
	}
	quoted, _ := json.Marshal(string(text))
	// The UID cannot change, so the patch fails on a later pod of the same name.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%s}}}`, pod.UID, pub.RuntimeContainersAnnotation, quoted)
	_, err := k.kit.PodAPI.Patch(ctx, pod.Namespace, pod.Name, types.MergePatchType, patch, "status")
	return err
}

// restart decides again on fresh facts, as the update may just have been undone.
func (k *keeper) restart(ctx context.Context, runtime *cri.Runtime, earlier *corev1.Pod, r report.Report) error {
	select {
	case <-k.kit.Clock.After(kubeletLag):
	case <-ctx.Done():
	}
	pod, err := k.kit.PodAPI.Get(ctx, earlier.Namespace, earlier.Name)
	if err != nil || pod.UID != earlier.UID || !reported(pod) {
		return err
	}
	runs, err := runtime.Newest(ctx, pod.UID)
	if err != nil {
		return err
	}
	var stops errgroup.Group
	for _, name := range outdated(pod, r) {
		// Metadata that has changed again gets a pass, and a wait, of its own.
		container := plan.Container(pod, name)
		settled := report.ExpectedEnv(pod, container) == report.ExpectedEnv(earlier, container)
		if run := runs[name]; settled && run.Running() && run.StatusID == r.Find(name).ContainerID {
			stops.Go(func() error {
				err := k.stopper.Stop(ctx, stop.Order{
					Runtime: runtime, Pod: pod, Name: name, ID: run.ID,
					Grace: plan.Seconds(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0)), By: "container meta restarter",
				})
				if err != nil && ctx.Err() == nil {
					k.stopper.Record(kube.PodReference(pod, name), corev1.EventTypeWarning, "FailedToStop", fmt.Sprintf("Cannot stop container %s: %.500s", name, err.Error()))
				}
				return err
			})
		}
	}
	return stops.Wait()
}
