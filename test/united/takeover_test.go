package united

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/workload/united/planner"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const (
	// The name is not the hash of any encoding, so only the meaning can lead to it.
	inherited = "web-5c9d7b6f48"
	// encodedPod has the zero values that Kubernetes 1.32 writes.
	encodedPod = `template: {metadata: {creationTimestamp: null, labels: {app: web}}, spec: {containers: [{name: app, image: "lab.test/app:1", resources: {}}]}}`
	// defaultedPod is what admission makes of it in a statefulSetTemplate.
	defaultedPod = `template: {metadata: {creationTimestamp: null, labels: {app: web}}, spec: {containers: [{name: app, image: "lab.test/app:1", resources: {},
		imagePullPolicy: Always, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}],
		dnsPolicy: ClusterFirst, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {}, terminationGracePeriodSeconds: 30}}`
)

// inheritance is a UnitedDeployment as another controller stored it.
type inheritance struct {
	kind planner.Kind
	// version is that of the UnitedDeployment; pod and zeros are its revision's.
	version, pod, strategy, zeros string
	// apiVersion and own are the workload's.
	apiVersion, own string
}

func (i inheritance) store(s stage) *unstructured.Unstructured {
	s.Helper()
	set := s.Add(manifest(i.version, templateOf(i.kind, "app:1", i.strategy)+`, topology: {subsets: [
		{name: a, `+inZone("zone-a")+`, tolerations: [{key: spot, operator: Exists}], patch: {metadata: {annotations: {site: "a&b"}}}}]}`))
	owner := fmt.Sprintf(`ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, kind: UnitedDeployment, name: web, uid: %q, controller: true, blockOwnerDeletion: true}]`, set.GetUID())
	s.Add(`apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: ` + inherited + `, labels: {controller.kubernetes.io/hash: 5c9d7b6f48}, ` + owner + `}, revision: 1,
		data: {spec: {template: {$patch: replace, ` + i.kind.Field + `: {metadata: {creationTimestamp: null, labels: {app: web}}, spec: {` + selector + `, ` + i.pod + `, ` + i.zeros + i.strategy + `}}}}}`)

	marks := `app: web, apps.kruise.io/subset-name: a, apps.kruise.io/controller-revision-hash: ` + inherited
	pod := strings.NewReplacer(`labels: {app: web}`, `labels: {`+marks+`}, annotations: {site: "a&b"}`, `spec: {containers`, `spec: {
		tolerations: [{key: spot, operator: Exists}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}]}]}}}, containers`).Replace(i.pod)
	return s.Add(`apiVersion: ` + i.apiVersion + `, kind: ` + i.kind.Kind + `, metadata: {name: web-a-x7k2p, labels: {` + marks + `}, ` + owner + `,
		annotations: {apps.kruise.io/subset-patch: '{"metadata":{"annotations":{"site":"a&b"}}}'}},
		spec: {replicas: 1, selector: {matchLabels: {app: web, apps.kruise.io/subset-name: a}}, ` + pod + `, ` + i.own + `}`)
}

func TestStoredSubsetsAreTakenOverUnchanged(t *testing.T) {
	const older, newer = "apps.kruise.io/v1alpha1", "apps.kruise.io/v1beta1"
	cases := []inheritance{
		{planner.Deployment, "v1alpha1", encodedPod, "", "strategy: {}", "apps/v1", ""},
		{planner.StatefulSet, "v1beta1", defaultedPod, "", `serviceName: "", updateStrategy: {}`, "apps/v1", "updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}"},
		{planner.AdvancedStatefulSet, "v1alpha1", encodedPod, "", "updateStrategy: {}, volumeClaimUpdateStrategy: {}", newer, ""},
		{planner.CloneSet, "v1alpha1", encodedPod, "updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 2}", "scaleStrategy: {}, ", older, "updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 2, partition: 0}"},
		{planner.CloneSet, "v1alpha1", encodedPod, "", "scaleStrategy: {}, updateStrategy: {}", older, ""},
		{planner.CloneSet, "v1beta1", encodedPod, "", "scaleStrategy: {}, updateStrategy: {}", newer, ""},
	}
	stages, stored := make([]stage, len(cases)), make([]*unstructured.Unstructured, len(cases))
	for i := range cases {
		stages[i] = stage{scene.New(t, cluster, scheme)}
	}
	// This manager admits everywhere, but its controllers look elsewhere.
	stages[0].Must(errors.Join(refit.Stop(), start(func(o *manager.Options) { o.WatchNamespace = "default" })))
	for i, c := range cases {
		c.store(stages[i])
		stored[i] = &stages[i].workloads(c.kind)[0]
	}
	stages[0].Must(errors.Join(refit.Stop(), start()))

	for i, c := range cases {
		s := stages[i]
		set := s.rests("", 1)
		var revisions appsv1.ControllerRevisionList
		s.Must(s.API.List(s.Context(), &revisions))
		for _, r := range revisions.Items {
			if r.OwnerReferences[0].UID == set.UID && r.Name != inherited {
				t.Errorf("%+v got revision %s", c, r.Name)
			}
		}
		now := s.workloads(c.kind)
		s.Must(errors.Join(suite.Differs("revision", inherited, set.Status.UpdatedRevision), suite.Differs("workloads", 1, len(now)),
			suite.Differs("spec of "+c.kind.Field, stored[i].Object["spec"], now[0].Object["spec"])))
		s.Patch(set, `spec: {replicas: 2}`)
	}
	// The first rewrite must not roll the pods either.
	for i, c := range cases {
		s := stages[i]
		s.rests("", 2)
		before, _, _ := unstructured.NestedMap(stored[i].Object, "spec", "template")
		after, _, _ := unstructured.NestedMap(s.workloads(c.kind)[0].Object, "spec", "template")
		s.Must(suite.Differs("template of "+c.kind.Field, before, after))
		s.AwaitPods(2, readyWith(pub.UnitedRevisionLabel, inherited))
	}
}
