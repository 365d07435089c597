//go:build e2e

package e2e_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/test/lab"
)

// Finished jobs stay, so that the tests can find them.
const (
	scheduledCleanup = "components: {collector: {enabled: true}}\n"
	keptJobs         = "cleanup: {delayOnSuccess: 1h}"
)

func awaitImageJob(t *testing.T, wanted func(eraserv1.ImageJob) bool) (found eraserv1.ImageJob) {
	t.Helper()
	lab.Eventually(t, func() error {
		var jobs eraserv1.ImageJobList
		lab.Must(t, cluster.Client.List(t.Context(), &jobs, client.MatchingLabels{eraserv1.OwnerLabel: eraserv1.ScheduledOwner}))
		if len(jobs.Items) > 1 {
			t.Fatalf("several scheduled jobs exist: %+v", jobs.Items)
		}
		if len(jobs.Items) == 0 || !wanted(jobs.Items[0]) {
			return fmt.Errorf("the jobs are %+v", jobs.Items)
		}
		found = jobs.Items[0]
		return nil
	})
	return found
}

func jobIn(phase eraserv1.JobPhase) func(eraserv1.ImageJob) bool {
	return func(job eraserv1.ImageJob) bool { return job.Status.Phase == phase }
}

func TestCleanupKeepsWhatIsHeldAndNothingElse(t *testing.T) {
	node, namespace := cluster.Nodes[0], cluster.Namespace(t)
	place := func(prefix string) string { return cluster.Place(t, prefix, node) }
	secondName := func(image string) string {
		name := strings.TrimSuffix(image, "1") + "2"
		node.Run(t, "ctr", "-n", "k8s.io", "images", "tag", image, name)
		return name
	}
	free, used, exited, excluded, unstarted, paused, standing := place("free"), place("used"), place("exited"), place("excluded"), place("unstarted"), place("paused"), place("standing")
	secondNames := []string{secondName(free), secondName(used), secondName(excluded)}
	cluster.Exclude(t)
	list := &corev1.ConfigMap{}
	lab.Must(t, lab.Decode(fmt.Sprintf(`{metadata: {name: held, namespace: %s, labels: {eraser.sh/exclude.list: "true"}}, data: {a.json: '{"excluded": [%q]}'}}`, lab.SystemNamespace, excluded), list))
	cluster.Create(t, list)
	running, finished, waiting := lab.AppPod(namespace, "running", node), lab.AppPod(namespace, "finished", node), lab.AppPod(namespace, "waiting", node)
	running.Spec.Containers[0].Image = used
	finished.Spec.RestartPolicy, finished.Spec.Containers[0].Image, finished.Spec.Containers[0].Command = corev1.RestartPolicyNever, exited, []string{"true"}
	waiting.Spec.InitContainers, waiting.Spec.Containers[0].Image = []corev1.Container{{Name: "forever", Image: lab.App1}}, unstarted
	holders := []client.Object{running, finished, waiting}
	for _, pod := range holders {
		cluster.Create(t, pod)
	}
	here := fmt.Sprintf("selector: {names: [%s]}, ", node.Name)
	holders = append(holders, list, startPull(t, namespace, paused, here+"parallelism: 0"), startPull(t, namespace, standing, here+"completionPolicy: {type: Never}"))
	cluster.AwaitReady(t, running)
	lab.Run(t, "kubectl", "wait", "-n", namespace, "pod/finished", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=2m")
	held := map[string]string{
		lab.Pause: "SandboxImage", used: "InUse", exited: "InUse", excluded: "Excluded", unstarted: "NamedByPod", paused: "WantedByPull", standing: "WantedByPull",
	}

	named := cluster.AwaitRecord(t, cluster.RunList(t, append(secondNames, lab.Pause)...).Job+"-"+node.Name, refitv1alpha1.CleanupSucceeded)
	named.Expect(t, node, held)
	named.Expect(t, node, map[string]string{free: "removed", secondNames[0]: "removed"})
	if first := named.Status.Images[0]; named.Status.Removed != 1 || named.Status.FreedBytes != first.SizeBytes || first.SizeBytes == 0 || !strings.HasPrefix(first.ID, "sha256:") {
		t.Errorf("%+v", named.Status)
	}

	node.Pull(t, free)
	held[free] = "removed"
	cluster.ConfigureCleanup(t, scheduledCleanup+"manager: {imageJob: {%s}}", keptJobs)
	cluster.AwaitRecord(t, awaitImageJob(t, jobIn(eraserv1.JobCompleted)).Name+"-"+node.Name, refitv1alpha1.CleanupSucceeded).Expect(t, node, held)

	// Without their holders the same images go, so each rule is what kept its image.
	for _, holder := range holders {
		lab.Must(t, cluster.Client.Delete(t.Context(), holder, client.GracePeriodSeconds(1)))
	}
	lab.Eventually(t, func() error {
		record := cluster.AwaitRecord(t, cluster.RunList(t, "*").Job+"-"+node.Name, refitv1alpha1.CleanupSucceeded)
		record.Expect(t, node, map[string]string{lab.Pause: "SandboxImage"})
		for image := range held {
			if image != lab.Pause && node.HasImage(t, image) {
				return fmt.Errorf("%s is kept as %s", image, record.Outcome(image))
			}
		}
		return nil
	})
	cluster.StartPod(t, lab.AppPod(namespace, "afterwards", node))
}

// killLeader also deletes the Lease, which only spares the test the wait for its expiry.
func killLeader(t *testing.T) {
	t.Helper()
	lease, leader := &coordinationv1.Lease{}, &corev1.Pod{}
	lab.Eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: lab.SystemNamespace, Name: "kruise-manager"}, lease); err != nil {
			return err
		}
		name, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
		if err := cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: lab.SystemNamespace, Name: name}, leader); err != nil {
			return err
		}
		return lab.Ready(leader)
	})
	node := cluster.Nodes[slices.IndexFunc(cluster.Nodes, func(n *lab.Node) bool { return n.Name == leader.Spec.NodeName })]
	node.Kill(t, leader)
	lab.Must(t, errors.Join(cluster.Client.Delete(t.Context(), leader, client.GracePeriodSeconds(1)), cluster.Client.Delete(t.Context(), lease)))
}

func TestCleanupOutlastsASilentNodeAndKilledManagers(t *testing.T) {
	cluster.Exclude(t)
	silent := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "silent"}}
	cluster.Create(t, silent)
	old := cluster.Place(t, "old", cluster.Nodes...)
	cluster.ConfigureCleanup(t, scheduledCleanup)
	job := awaitImageJob(t, jobIn(eraserv1.JobRunning))
	killLeader(t)
	for _, node := range cluster.Nodes {
		cluster.AwaitRecord(t, job.Name+"-"+node.Name, refitv1alpha1.CleanupSucceeded).Expect(t, node, map[string]string{old: "removed"})
	}
	cluster.ConfigureCleanup(t, scheduledCleanup+"manager: {imageJob: {nodeTimeout: 1s, cleanup: {delayOnFailure: 1h}}}")
	ended := awaitImageJob(t, jobIn(eraserv1.JobFailed))
	if s := ended.Status; ended.UID != job.UID || s.Succeeded != 2 || s.Failed != 1 || !strings.Contains(s.Message, "node silent: the node's agent did not start") {
		t.Errorf("%s became %s: %+v", job.Name, ended.Name, s)
	}

	later := cluster.Place(t, "later", cluster.Nodes...)
	for range 4 {
		killLeader(t)
	}
	// The round that serves a list would also start a scheduled run.
	cluster.RunList(t, "none")
	if awaitImageJob(t, jobIn(eraserv1.JobFailed)).UID != job.UID || !cluster.Nodes[0].HasImage(t, later) {
		t.Error("a restart began another run")
	}

	cluster.ConfigureCleanup(t, scheduledCleanup+"manager: {scheduling: {repeatInterval: 1s}}")
	next := awaitImageJob(t, func(next eraserv1.ImageJob) bool {
		return next.UID != job.UID && next.Status.Phase == eraserv1.JobRunning
	})
	lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: next.Name + "-silent"}, &refitv1alpha1.NodeCleanup{}))
	cluster.AwaitRecord(t, next.Name+"-node1", refitv1alpha1.CleanupSucceeded).Expect(t, cluster.Nodes[0], map[string]string{later: "removed"})
	cluster.ConfigureCleanup(t, "")
	lab.Run(t, "kubectl", "rollout", "status", "-n", lab.SystemNamespace, "deployment/refit-manager", "--timeout=2m")
}

func TestPolicyKeepsAnImageAndReleasesTheNode(t *testing.T) {
	node, image := cluster.Nodes[1], cluster.Registry.Push(t, lab.Repository("kept")+":1").Name
	release, policy := cluster.Registry.Hold(t, image), &refitv1alpha1.ImagePolicy{}
	lab.Must(t, lab.Decode(fmt.Sprintf("{metadata: {name: test}, spec: {keep: [%q], keepRevisions: 2, startupDeadline: 9999h, nodeSelector: {matchLabels: {kubernetes.io/hostname: %s}}}}", image, node.Name), policy))
	cluster.Create(t, policy)
	lab.Run(t, "kubectl", "wait", "imagepolicy/test", "--for=jsonpath={.status.conditions[0].reason}=Pulling", "--timeout=2m")
	lab.Run(t, "kubectl", "taint", "node", node.Name, refitv1alpha1.StartupTaint+":PreferNoSchedule")
	release()
	lab.Eventually(t, func() error {
		if taints := lab.Run(t, "kubectl", "get", "node", node.Name, "-o", "jsonpath={.spec.taints}"); taints != "" {
			return errors.New(taints)
		}
		return nil
	})
	cluster.AwaitRecord(t, cluster.RunList(t, image).Job+"-"+node.Name, refitv1alpha1.CleanupSucceeded).Expect(t, node, map[string]string{image: "KeptByPolicy"})
}

func TestPolicyPullsARemovedImageAgain(t *testing.T) {
	t.Parallel()
	node, image, policy := cluster.Nodes[1], cluster.Registry.Push(t, lab.Repository("kept")+":1").Name, &refitv1alpha1.ImagePolicy{}
	lab.Must(t, lab.Decode(fmt.Sprintf("{metadata: {name: again}, spec: {keep: [%q], nodeSelector: {matchLabels: {kubernetes.io/hostname: %s}}}}", image, node.Name), policy))
	cluster.Create(t, policy)
	present := func() error {
		if !node.HasImage(t, image) {
			return errors.New("the image has not been pulled")
		}
		return nil
	}
	lab.Eventually(t, present)
	lab.Run(t, "kubectl", "wait", "imagepolicy/again", "--for=condition=Ready", "--timeout=2m")
	lab.Must(t, removeOverCRI(t.Context(), node.Images(t), image))
	lab.Eventually(t, present)
}

func TestCleanupsWritersAreConfined(t *testing.T) {
	t.Parallel()
	agent, agentErr := lab.NewClient(cluster.ConfigOf(t, cluster.Nodes[0].AwaitAgent(t)))
	asManager := rest.CopyConfig(cluster.Config)
	asManager.Impersonate.UserName = "system:serviceaccount:kruise-system:refit-manager"
	manager, managerErr := lab.NewClient(asManager)
	lab.Must(t, errors.Join(agentErr, managerErr))
	patch := func(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }
	for i, node := range cluster.Nodes {
		order := &refitv1alpha1.NodeCleanup{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}, Spec: refitv1alpha1.NodeCleanupSpec{NodeName: node.Name}}
		cluster.Create(t, order)
		if err := agent.Status().Patch(t.Context(), order, patch(`{"status":{"removed":1}}`), client.DryRunAll); apierrors.IsForbidden(err) != (i == 1) {
			t.Errorf("the record of %s: %v", node.Name, err)
		}
	}
	foreign := &refitv1alpha1.NodeImagePolicy{ObjectMeta: metav1.ObjectMeta{Name: "another-node"}}
	cluster.Create(t, foreign)
	if err := agent.Status().Patch(t.Context(), foreign, patch(`{"status":{"message":"x"}}`), client.DryRunAll); !apierrors.IsForbidden(err) {
		t.Errorf("another node's NodeImagePolicy: %v", err)
	}
	for _, change := range []string{`{"metadata":{"labels":{"a":"b"}}}`, `{"spec":{"unschedulable":true}}`, `{"spec":{"taints":[{"key":"a","effect":"NoExecute"}]}}`} {
		err := manager.Patch(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node1"}}, patch(change), client.DryRunAll)
		if !strings.Contains(fmt.Sprint(err), "nothing of a node but") {
			t.Errorf("%s: %v", change, err)
		}
	}
}
