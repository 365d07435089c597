package workloads

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

var resizing = setup{gates: "InPlaceWorkloadVerticalScaling=true"}

func sized(policy, more string) string {
	return `spec: {replicas: 2, updateStrategy: {type: ` + policy + `, maxUnavailable: 1}, template: {spec: {
		containers: [{name: app, image: "lab.test/app:1", resources: {requests: {cpu: 10m}}, ` + more + `}]}}}`
}

func grantedCPU(pod *corev1.Pod) string {
	return statusOf(pod, "app").Resources.Requests.Cpu().String()
}

func TestAResizeKeepsPodsReadyAndUsesTheBudget(t *testing.T) {
	s := alone(t, resizing)
	before := s.start(sized("InPlaceOnly", ""))
	film := s.film()
	s.patch(strings.Replace(sized("InPlaceOnly", ""), "10m", "20m", 1))
	after := s.settled()
	suite.Same(s, "cpu", []string{"20m", "20m"}, after.each(grantedCPU))
	suite.Same(s, "containers", before.containers(), after.containers())
	film.always("both pods are ready", func(frame pods) bool { return len(frame.where(isReady)) == 2 })
	film.keptBudget(1, 2)
}

func TestAResizeThatRestartsClosesTheGateFirst(t *testing.T) {
	s := alone(t, resizing)
	before := s.start(sized("InPlaceIfPossible", `resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]`))
	film := s.film()
	s.setContainer("resources/requests/cpu", "20m")
	suite.Same(s, "pods", before.identities(), s.settled().identities())
	resized := film.order(func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Resources.Requests.Cpu().String() == "20m" })
	suite.Same(s, "pods resized, and of them while ready", []int{2, 0}, []int{len(resized), len(resized.where(isReady))})
}

func TestAnInfeasibleResizeIsReportedAndCanBeUndone(t *testing.T) {
	s := alone(t, resizing)
	before := s.start(sized("InPlaceIfPossible", ""))
	film := s.film()
	s.setContainer("resources/requests/cpu", `"1000"`)
	// Either the API server or the kubelet objects, depending on the version.
	s.observed(func(set *v1beta1.CloneSet) bool {
		for _, condition := range set.Status.Conditions {
			if strings.Contains(condition.Message, "didn't have enough") {
				return true
			}
		}
		return false
	})
	s.setContainer("resources/requests/cpu", "10m")
	after := s.settled()
	suite.Same(s, "cpu", []string{"10m", "10m"}, after.each(grantedCPU))
	suite.Same(s, "containers", before.containers(), after.containers())
	film.keptBudget(1, 2)
}

func TestAddingAResourceRecreatesEvenWithTheGate(t *testing.T) {
	s := alone(t, resizing)
	before := s.start(sized("InPlaceIfPossible", ""))
	s.setContainer("resources/requests/memory", "1Mi")
	suite.Same(s, "pods kept", nil, s.settled().kept(before).names())
}

func TestWithoutTheGateAResizeRecreates(t *testing.T) {
	s := parallel(t)
	before := s.start(sized("InPlaceIfPossible", ""))
	s.setContainer("resources/requests/cpu", "20m")
	suite.Same(s, "pods kept", nil, s.settled().kept(before).names())
}
