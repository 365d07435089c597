//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/lab"
)

func TestMigrationThereAndBackFailsNoCall(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	set := func(version, kind, name, more string) string {
		return fmt.Sprintf(`---
{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[3]s}},
  template: {metadata: {labels: {app: %[3]s}}, spec: {terminationGracePeriodSeconds: 1, containers: [%[4]s]}}, %[5]s}}
`, version, kind, name, lab.ServerContainer, more)
	}
	// The lab has no provisioner.
	volume := fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce],
  hostPath: {path: /tmp}, claimRef: {namespace: %[1]s, name: data-db-0}}}
`, namespace)
	t.Cleanup(func() { lab.Run(t, "kubectl", "delete", "persistentvolume", namespace, "--wait=false") })
	applyText(t, namespace, volume+set("apps/v1", "Deployment", "web", "replicas: 2")+set("apps/v1", "DaemonSet", "proxy", "")+
		set("apps/v1", "StatefulSet", "db", `replicas: 1, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: [{metadata: {name: data},
  spec: {volumeName: `+namespace+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]`)+
		// Its pod has Refit's readiness gates, and takes them to the Deployment.
		set("apps.kruise.io/v1beta1", "CloneSet", "gated", "replicas: 1"))
	for _, target := range []string{"deployment/web", "daemonset/proxy", "statefulset/db"} {
		lab.Run(t, "kubectl", "rollout", "status", "-n", namespace, target, "--timeout=2m")
	}
	refit := func(args ...string) string { return lab.Run(t, refitProgram, append(args, "-n", namespace)...) }
	refit("rollout", "status", "cloneset/gated", "--timeout=2m")

	identities := func() (text string) {
		var pods corev1.PodList
		var claims corev1.PersistentVolumeClaimList
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
		lab.Must(t, cluster.Client.List(t.Context(), &claims, client.InNamespace(namespace)))
		for _, pod := range pods.Items {
			text += fmt.Sprint(pod.Name, " ", pod.UID, " owners ", len(pod.OwnerReferences))
			for _, status := range pod.Status.ContainerStatuses {
				text += fmt.Sprint(" restarts ", status.RestartCount)
			}
			text += "\n"
		}
		for _, claim := range claims.Items {
			text += fmt.Sprintln(claim.Name, claim.UID, claim.Status.Phase, claim.DeletionTimestamp)
		}
		return text
	}
	caller, before := cluster.Call(t, namespace, nil), identities()
	for _, step := range [][2]string{
		{"cloneset/gated", "apps/v1"},
		{"deployment/web", "apps.kruise.io/v1beta1"}, {"statefulset/db", "apps.kruise.io/v1beta1"}, {"daemonset/proxy", "apps.kruise.io/v1beta1"},
		{"cloneset/web", "apps/v1"}, {"asts/db", "apps/v1"}, {"ads/proxy", "apps/v1"},
		{"deployment/gated", "apps.kruise.io/v1beta1"},
	} {
		manifest := refit("migrate", step[0])
		if !strings.HasPrefix(manifest, "apiVersion: "+step[1]+"\n") {
			t.Fatalf("%s became:\n%s", step[0], manifest)
		}
		applyText(t, namespace, manifest)
	}
	calls, err := caller.Stop()
	if after := identities(); err != nil || after != before {
		t.Errorf("%v\nthe pods and claims went from\n%sto\n%s", err, before, after)
	}
	t.Logf("%d calls to\n%s", calls, before)
}
