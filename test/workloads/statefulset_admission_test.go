package workloads

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/suite"
)

// hasSpec compares a stored set's spec, in one version and without its selector and template, with fields.
func (s *scene) hasSpec(version, fields string) {
	s.Helper()
	set := s.manifest(version)
	s.get(s.name, set)
	unstructured.RemoveNestedField(set.Object, "spec", "selector")
	unstructured.RemoveNestedField(set.Object, "spec", "template")
	spec, err := json.Marshal(set.Object["spec"])
	s.Must(err)
	suite.Same(s, "spec with "+version, string(s.json(fields)), string(spec))
}

func TestAStatefulSetGetsItsDefaultsInBothVersions(t *testing.T) {
	s := parallel(t).of(statefulSet)
	const shared = `replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: OrderedReady,
		updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0, maxUnavailable: 1, podUpdatePolicy: ReCreate, minReadySeconds: 0}}`
	for _, test := range []struct{ name, version, spec string }{{"alpha", inAlpha, shared}, {"beta", inBeta, shared + `, ` + retaining("Retain", "Retain")}} {
		s.name = test.name
		suite.Same(s, "output", "statefulset.apps.kruise.io/"+s.name+" created\n", s.apply(test.version))
		s.hasSpec(test.version, test.spec)
		s.Says(string(s.statefulSet().Spec.Template.JSON), `"dnsPolicy":"ClusterFirst"`)
		s.apply(test.version, "--server-side", "--force-conflicts")
		s.patch(inBeta + `metadata: {labels: {by: beta}}`)
		s.patch(inAlpha + `metadata: {labels: {by: alpha}}`)
		suite.Same(s, "generation", 1, s.statefulSet().Generation)
	}
}

func TestEveryFaultOfAStatefulSetIsNamedAtOnce(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.name = "with.dot"
	const faults = `replicas: -1, revisionHistoryLimit: -1, selector: {matchLabels: {app: db}}, template: {spec: {restartPolicy: Never}},
		updateStrategy: {rollingUpdate: {partition: -1, maxUnavailable: 2, minReadySeconds: 301, podUpdatePolicy: InPlaceOnly, unorderedUpdate: {}}}`
	want := []string{
		"metadata.name", "spec.replicas", "spec.revisionHistoryLimit", "spec.template.metadata.labels",
		"spec.template.spec.readinessGates", "spec.template.spec.restartPolicy",
		"spec.updateStrategy.rollingUpdate.maxUnavailable", "spec.updateStrategy.rollingUpdate.minReadySeconds",
		"spec.updateStrategy.rollingUpdate.partition", "spec.updateStrategy.rollingUpdate.unorderedUpdate",
	}
	suite.Same(s, "fields in v1alpha1", want, s.refusedAt(api.Create(s.Context(), s.manifest(inAlpha+`spec: {`+faults+`}`))))
	want = append(want, "spec.ordinals.start", "spec.persistentVolumeClaimRetentionPolicy.whenScaled", "spec.scaleStrategy.maxUnavailable",
		"spec.reserveOrdinals[1]", "spec.reserveOrdinals[2]", "spec.reserveOrdinals[3]", "spec.reserveOrdinals[4]")
	slices.Sort(want)
	suite.Same(s, "fields in v1beta1", want, s.refusedAt(api.Create(s.Context(), s.manifest(`spec: {`+faults+`, ordinals: {start: -1},
		reserveOrdinals: [1, "3", "5-4", -1, "a-b", "1-2"], scaleStrategy: {maxUnavailable: 0}, `+retaining("Keep", "Retain")+`}`))))
}

func TestAStatefulSetWithABadPodSpecIsAdmittedWithAWarning(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.Says(s.apply(`spec: {replicas: 0, template: {spec: {containers: [{name: app}]}}}`), "Warning: spec.template.spec.containers[0].image")
}

func TestWritesThroughAlphaLoseNoBetaFieldOfAStatefulSet(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.create(`spec: {replicas: 0, reserveOrdinals: [0, "2-4"], ordinals: {start: 1}, lifecycle: {preDelete: {` + hookLabel + `}},
		scaleStrategy: {maxUnavailable: 1}, volumeClaimUpdateStrategy: {type: OnDelete}, ` + retaining("Delete", "Delete") + `}`)
	want := s.statefulSet().Spec.StatefulSetExtensions
	for _, write := range []func(){
		func() { s.patch(inAlpha + `spec: {revisionHistoryLimit: 3}`) },
		func() { s.apply(inAlpha+`spec: {revisionHistoryLimit: 4}`, "--server-side", "--force-conflicts") },
		func() { s.apply(inAlpha + `spec: {revisionHistoryLimit: 5}`) },
		func() {
			s.Eventually(func() error {
				alpha := &v1alpha1.StatefulSet{}
				s.get(s.name, alpha)
				alpha.Spec.RevisionHistoryLimit = new(int32(6))
				return api.Update(s.Context(), alpha)
			})
		},
		func() { // as kubectl replace does
			s.Eventually(func() error {
				alpha := &v1alpha1.StatefulSet{}
				s.get(s.name, alpha)
				alpha.Annotations, alpha.Spec.RevisionHistoryLimit = nil, new(int32(7))
				return api.Update(s.Context(), alpha)
			})
		},
	} {
		generation := s.statefulSet().Generation
		write()
		stored := s.statefulSet()
		suite.Same(s, "generation", generation+1, stored.Generation)
		suite.Same(s, "fields", want, stored.Spec.StatefulSetExtensions)
		suite.Same(s, "annotation in v1beta1", "", stored.Annotations[pub.BetaFieldsAnnotation])
	}
	annotate := func(value string) []string {
		return s.refusedAt(s.tryPatch(inAlpha + `metadata: {annotations: {` + pub.BetaFieldsAnnotation + `: '` + value + `'}}`))
	}
	suite.Same(s, "fields", []string{"metadata.annotations[" + pub.BetaFieldsAnnotation + "]"}, annotate(`{not json`))
	suite.Same(s, "fields", []string{"spec.reserveOrdinals[0]"}, annotate(`{"reserveOrdinals": ["x"]}`))
}

func TestDeletionProtectionCoversStatefulSetsAndNotDaemonSets(t *testing.T) {
	s := alone(t, setup{gates: "ResourcesDeletionProtection=true"}).of(daemonSet)
	s.create(`metadata: {labels: {` + pub.DeleteProtectionLabel + `: Always}}`)
	s.Must(api.Delete(s.Context(), s.daemonSet()))
	s.of(statefulSet).create(`metadata: {labels: {` + pub.DeleteProtectionLabel + `: Cascading}}`)
	s.Says(fmt.Sprint(api.Delete(s.Context(), s.statefulSet())), "forbidden by ResourcesProtectionDeletion")
	s.scale(0)
	s.Must(api.Delete(s.Context(), s.statefulSet()))
}
