package workloads

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

func TestADaemonSetGetsItsDefaultsAndKeepsItsTemplate(t *testing.T) {
	s := parallel(t).of(daemonSet)
	for i, test := range []struct{ version, given, want string }{
		{inBeta, ``, `maxUnavailable: 1, maxSurge: 0`},
		{inAlpha, ``, `maxUnavailable: 1, maxSurge: 0`},
		{inBeta, `maxSurge: 2`, `maxSurge: 2`},
		{inAlpha, `rollingUpdateType: Surging`, `maxUnavailable: 0, maxSurge: 1`},
	} {
		manifest := test.version + `spec: {template: {spec: {nodeName: nowhere}}, updateStrategy: {rollingUpdate: {` + test.given + `}}}`
		apply := func(fields string) {
			s.Must(api.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(s.manifest(fields)), client.FieldOwner("test")))
		}
		for j, writes := range [][]func(string){{s.create, s.patch}, {apply, apply}} {
			s.name = fmt.Sprintf("web-%d-%d", i, j)
			for _, write := range writes {
				write(manifest)
			}
			s.hasSpec(inBeta, `burstReplicas: 250, revisionHistoryLimit: 10,
				updateStrategy: {type: RollingUpdate, rollingUpdate: {rollingUpdateType: Standard, `+test.want+`}}`)
			set := s.daemonSet()
			suite.Same(s, "generation of "+s.name, 1, set.Generation)
			suite.Same(s, "template", string(s.json(`metadata: {labels: {app: web}}, spec: {nodeName: nowhere, containers: [{name: app, image: "lab.test/app:1"}]}`)),
				string(set.Spec.Template.JSON))
		}
	}
}

func TestEveryFaultOfADaemonSetIsNamedAtOnce(t *testing.T) {
	s := parallel(t).of(daemonSet)
	for _, version := range []string{inAlpha, inBeta} {
		suite.Same(s, "fields with "+version, []string{
			"spec.burstReplicas", "spec.lifecycle.inPlaceUpdate", "spec.minReadySeconds", "spec.revisionHistoryLimit",
			"spec.template.metadata.labels", "spec.template.spec.containers[0].image", "spec.template.spec.restartPolicy",
			"spec.updateStrategy.rollingUpdate.maxSurge", "spec.updateStrategy.rollingUpdate.partition",
			"spec.updateStrategy.rollingUpdate.rollingUpdateType", "spec.updateStrategy.rollingUpdate.selector.matchExpressions[0].operator",
		}, s.refusedAt(api.Create(s.Context(), s.manifest(version+`spec: {burstReplicas: -1, lifecycle: {inPlaceUpdate: {}}, minReadySeconds: -1,
			revisionHistoryLimit: -1, selector: {matchLabels: {app: db}}, template: {spec: {restartPolicy: Never, containers: [{name: app}]}},
			updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceOnly, maxSurge: 1, maxUnavailable: 1, partition: 101%,
			selector: {matchExpressions: [{key: a, operator: Near}]}}}}`))))
	}
}

func TestTheProgressiveAnnotationIsPartitionedScalingInAlphaAlone(t *testing.T) {
	s := parallel(t).of(daemonSet)
	partitioned := func() bool {
		scale := s.daemonSet().Spec.ScaleStrategy
		return scale != nil && scale.PartitionedScaling
	}
	s.create(inAlpha + `metadata: {annotations: {` + pub.ProgressiveCreateAnnotation + `: "true"}}, spec: {template: {spec: {nodeName: nowhere}}}`)
	suite.Same(s, "after the annotation", true, partitioned())
	s.patch(`spec: {scaleStrategy: null}`)
	s.patch(inAlpha + `spec: {minReadySeconds: 1}`)
	suite.Same(s, "after a later write through v1alpha1", false, partitioned())
}
