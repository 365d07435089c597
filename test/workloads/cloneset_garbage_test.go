package workloads

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

func TestGarbageOnOnePodIsReportedThereAndStopsNothing(t *testing.T) {
	t.Parallel()
	for _, annotation := range []string{pub.InPlaceStateAnnotation, pub.InPlaceGraceAnnotation, pub.RuntimeContainersAnnotation} {
		t.Run(annotation, func(t *testing.T) {
			s := parallel(t)
			before := s.start(`spec: {replicas: 3, updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 1}}`)
			s.patchPod(before[0], `annotations: {`+annotation+`: "{not json"}`)
			s.Eventually(func() error {
				for _, event := range s.events() {
					if event.Type == corev1.EventTypeWarning && event.InvolvedObject.UID == before[0].UID {
						s.Says(event.Message, annotation)
						return nil
					}
				}
				return fmt.Errorf("no warning on %s", before[0].Name)
			})
			film := s.film()
			s.setImage(newImage)
			suite.Same(s, "the other pods", before[1:].identities(), s.split(0, 3).kept(before[1:]).identities())
			film.keptBudget(2, 3)
		})
	}
}

func TestAMalformedSetSaysSoAndStopsNoOther(t *testing.T) {
	s := alone(t, setup{})
	const unchecked = inBeta + `metadata: {labels: {` + skipAdmission + `: ""}}, `
	malformed := map[string]string{
		"template": `template: {spec: {containers: text}}`,
		"claims":   `volumeClaimTemplates: {not: a list}`,
		"selector": `selector: {matchExpressions: [{key: a, operator: Near}]}`,
	}
	for name, spec := range malformed {
		s.name = name
		s.create(unchecked + `spec: {replicas: 1, ` + spec + `}`)
	}
	s.name = "strategy"
	s.create(unchecked + `spec: {replicas: 0, updateStrategy: {type: Sideways, rollingUpdate: {partition: some, maxSurge: "-"}}}`)
	// A new manager has to list them all before it does anything.
	s.restartManager()

	s.name = "web"
	healthy := s.start(`spec: {replicas: 2}`)
	for name := range malformed {
		s.name = name
		s.Eventually(func() error {
			return suite.Differs("reason", "InvalidSpec", conditionOf(s.set(), pub.WorkloadWaiting).Reason)
		})
		suite.Same(s, "name in v1alpha1", name, s.alphaView().Name)
	}
	suite.Same(s, "pods", healthy.names(), s.pods().names())
}
