package workloads

import (
	"testing"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func (s *scene) trimmed() {
	s.Helper()
	s.observed(func(set *v1beta1.CloneSet) bool { return len(set.Spec.ScaleStrategy.PodsToDelete) == 0 })
}

func TestPodsToDeleteRemovesExactlyThePodsNamed(t *testing.T) {
	s := parallel(t)
	all := s.start(`spec: {replicas: 4}`)
	s.patch(`spec: {replicas: 2, scaleStrategy: {podsToDelete: [` + all[0].Name + `, ` + all[2].Name + `]}}`)
	s.trimmed()
	suite.Same(s, "pods left", pods{all[1], all[3]}.identities(), s.settled().identities())

	s.patch(`spec: {scaleStrategy: {podsToDelete: [` + all[1].Name + `]}}`)
	s.trimmed()
	suite.Same(s, "pods not replaced", all[3:].names(), s.settled().kept(all).names())
}

func TestMarkedPodsAreReplacedWithinTheBudget(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		budget                     string
		leastAvailable, mostActive int
	}{
		"one at a time": {`maxUnavailable: 1`, 3, 4},
		"surge first":   {`maxUnavailable: 0, maxSurge: 1`, 4, 5},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			before := s.start(inBeta + `spec: {replicas: 4, updateStrategy: {rollingUpdate: {` + test.budget + `}}}`)
			film := s.film()
			s.patchPod(before[0], `labels: {`+pub.SpecifiedDeleteLabel+`: "false"}`)
			s.mark(before[1])
			s.patch(inBeta + `spec: {scaleStrategy: {podsToDelete: [` + before[2].Name + `]}}`)
			for _, pod := range before[:3] {
				s.gone(pod)
			}
			s.trimmed()
			suite.Same(s, "pods kept", before[3:].names(), s.settled().kept(before).names())
			film.keptBudget(test.leastAvailable, test.mostActive)
		})
	}
}

func TestAMarkWaitsForBudgetAndCanBeWithdrawn(t *testing.T) {
	s := parallel(t)
	all := s.start(`spec: {replicas: 3, updateStrategy: {maxUnavailable: 1}}`)
	s.setUnready(all[0], true)
	s.mark(all[1])
	s.waiting("MaxUnavailableReached")
	s.patchPod(all[1], `labels: {`+pub.SpecifiedDeleteLabel+`: null}`)
	// A pod that is down already needs no budget.
	s.mark(all[0])
	s.gone(all[0])
	suite.Same(s, "pods kept", all[1:].names(), s.settled().kept(all).names())
}
