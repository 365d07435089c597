//go:build e2e

package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

const briefPod = `{spec: {restartPolicy: Never, containers: [{name: run, image: "lab.test/app:1", imagePullPolicy: IfNotPresent, command: [sh, -c, "echo ran"]}]}}`

func createJob(t *testing.T, job client.Object, namespace, spec string) {
	t.Helper()
	lab.Must(t, lab.Decode(fmt.Sprintf("{metadata: {name: job, namespace: %s}, spec: {%s}}", namespace, spec), job))
	lab.Must(t, cluster.Client.Create(t.Context(), job))
}

func awaitJob(t *testing.T, job client.Object, reached func() bool) {
	t.Helper()
	lab.Eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(job), job); err != nil || reached() {
			return err
		}
		return fmt.Errorf("%+v", job)
	})
}

// It is not parallel, because it cordons a node.
func TestBroadcastJobRunsOnceOnEachNodeDespiteACordon(t *testing.T) {
	namespace, job := cluster.Namespace(t), &v1beta1.BroadcastJob{}
	createJob(t, job, namespace, "completionPolicy: {type: Never}, template: "+briefPod)
	runs := func(desired int32) (runs []string) {
		awaitJob(t, job, func() bool {
			return job.Status.Desired == desired && job.Status.Succeeded == 2 && job.Status.Active == 0
		})
		var pods corev1.PodList
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
		for _, pod := range pods.Items {
			runs = append(runs, pod.Spec.NodeName+" "+pod.Name)
		}
		return slices.Sorted(slices.Values(runs))
	}
	first := runs(2)
	if len(first) != 2 || !strings.HasPrefix(first[0], "node1 ") || !strings.HasPrefix(first[1], "node2 ") {
		t.Fatalf("ran on %q", first)
	}
	t.Cleanup(func() { lab.Run(t, "kubectl", "uncordon", "node2") })
	lab.Run(t, "kubectl", "cordon", "node2")
	cordoned := runs(1)
	lab.Run(t, "kubectl", "uncordon", "node2")
	if after := runs(2); !slices.Equal(first, cordoned) || !slices.Equal(first, after) {
		t.Errorf("the pods were %q, then %q, then %q", first, cordoned, after)
	}
	ending := []byte(`{"spec":{"completionPolicy":{"type":"Always","ttlSecondsAfterFinished":0}}}`)
	lab.Must(t, cluster.Client.Patch(t.Context(), job, client.RawPatch(types.MergePatchType, ending)))
	lab.Eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(job), job); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("the job outlives its TTL: %+v", job.Status)
	})
}

func TestEphemeralJobRunsInItsTarget(t *testing.T) {
	t.Parallel()
	namespace, job := cluster.Namespace(t), &v1alpha1.EphemeralJob{}
	cluster.StartPod(t, lab.AppPod(namespace, "target", cluster.Nodes[0]))
	createJob(t, job, namespace, `selector: {matchLabels: {app: target}}, template: {ephemeralContainers: [{name: look, image: "lab.test/app:1",
  imagePullPolicy: IfNotPresent, terminationMessagePolicy: File, command: [sh, -c, "echo $HOSTNAME $KRUISE_EJOB_ID"]}]}`)
	awaitJob(t, job, func() bool { return job.Status.Phase == v1alpha1.EphemeralJobSucceeded })
	if got, want := lab.Run(t, "kubectl", "logs", "-n", namespace, "target", "-c", "look"), "target "+string(job.UID); got != want {
		t.Errorf("the container printed %q, not %q", got, want)
	}
	lab.Run(t, "kubectl", "delete", "-n", namespace, "ejob/job", "--timeout=1m")
}

// The manager's image has no zone files.
func TestCronCreatesItsJobsInANamedZone(t *testing.T) {
	t.Parallel()
	for key, jobs := range map[string]client.ObjectList{"jobTemplate": &batchv1.JobList{}, "broadcastJobTemplate": &v1beta1.BroadcastJobList{}} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			namespace, cron := cluster.Namespace(t), &v1beta1.AdvancedCronJob{}
			createJob(t, cron, namespace, fmt.Sprintf(`schedule: "15 * * * *", timeZone: Asia/Kathmandu, template: {%s: {spec: {template: %s}}}`, key, briefPod))
			past := []byte(`{"status":{"lastScheduleTime":"2020-01-01T00:00:00Z"}}`)
			lab.Must(t, cluster.Client.Status().Patch(t.Context(), cron, client.RawPatch(types.MergePatchType, past)))
			awaitJob(t, cron, func() bool { return cron.Status.LastScheduleTime.Year() > 2020 && len(cron.Status.Active) == 0 })
			if last := cron.Status.LastScheduleTime.UTC(); last.Minute() != 30 {
				t.Errorf("ran for %s, which is not a quarter past the hour at UTC+05:45", last)
			}
			lab.Must(t, cluster.Client.List(t.Context(), jobs, client.InNamespace(namespace)))
			switch jobs := jobs.(type) {
			case *batchv1.JobList:
				if len(jobs.Items) == 0 || jobs.Items[0].Status.Succeeded != 1 {
					t.Errorf("jobs: %+v", jobs.Items)
				}
			case *v1beta1.BroadcastJobList:
				if len(jobs.Items) == 0 || jobs.Items[0].Status.Phase != pub.BroadcastCompleted {
					t.Errorf("jobs: %+v", jobs.Items)
				}
			}
		})
	}
}
