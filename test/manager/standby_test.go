package manager_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/test/scene"
)

var queueAdds = regexp.MustCompile(`(?m)^workqueue_adds_total\{controller="([^"]+)".* (\d+)$`)

// Nothing empties a standby's queues, so what is queued for each pod would grow without end.
func TestAStandbyQueuesNothingForPodsThatComeAndGo(t *testing.T) {
	service := behindService(t)
	// Only a leader issues the certificate. It must be gone, as managers in one process share their metrics.
	must(t, service.start(t, cluster.Config()).Stop())
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, GenerateName: "held-"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("another"), LeaseDurationSeconds: new(int32(3600))},
	}
	must(t, api.Create(t.Context(), lease))
	standby := service.start(t, cluster.Config(), withGates(t, "SidecarTerminator=true"), func(o *manager.Options) {
		o.LeaderElection.Enabled, o.LeaderElection.ID = true, lease.Name
	})
	s := scene.New(t, cluster, apischeme.New())
	queued := func() map[string]int {
		counts := map[string]int{}
		for _, line := range queueAdds.FindAllStringSubmatch(s.Fetch(standby.MetricsURL()), -1) {
			counts[line[1]], _ = strconv.Atoi(line[2]) // The pattern has only digits there.
		}
		return counts
	}
	// A set's own pod is queued, which shows that the events before it have arrived.
	catchUp := func(set string) map[string]int {
		before := queued()["daemonset-controller"]
		s.Await("the set is queued", func() bool {
			// The garbage collector may take one before the controller has started.
			s.Add(fmt.Sprintf(`apiVersion: v1, kind: Pod, spec: {containers: [{name: app, image: "app:1"}]}, metadata: {generateName: %s-,
				ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: DaemonSet, name: %[1]s, uid: %[1]s, controller: true}]}`, set))
			return queued()["daemonset-controller"] > before
		})
		return queued()
	}

	const pods = 20
	before := catchUp("first")
	for i := range pods {
		s.Add(fmt.Sprintf(`apiVersion: v1, kind: Pod, metadata: {name: job%d-x}, spec: {restartPolicy: Never, readinessGates: [{conditionType: KruisePodReady}],
			containers: [{name: app, image: "app:1"}, {name: side, image: "side:1", env: [{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT, value: "true"}]}]}`, i))
	}
	s.Must(s.API.DeleteAllOf(t.Context(), &corev1.Pod{}, client.GracePeriodSeconds(0)))
	for controller, count := range catchUp("last") {
		if added := count - before[controller]; added >= pods/2 {
			t.Errorf("%s queued %d requests for %d pods", controller, added, pods)
		}
	}
}
