package workloads

import (
	"bytes"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

func (s *scene) expectUntouched(before pods) {
	s.Helper()
	status := s.waiting("HeldByPartition").Status
	s.cleared(pub.CloneSetFailedUpdate)
	suite.Same(s, "revisions", []string{inheritedRevision, "web-5b7b4fc944"}, []string{status.CurrentRevision, status.UpdateRevision})
	suite.Same(s, "containers", before.containers(), s.pods().where(isAvailable).containers())
	s.wroteNoPodOrRevision()
}

func TestASetIsTakenOverWithoutAWriteAndRollsOn(t *testing.T) {
	s := alone(t, setup{})
	before := s.takeOver(s.inherited())
	s.expectUntouched(before)

	manifest, err := os.ReadFile(inheritedManifest)
	s.Must(err)
	manifest = bytes.Replace(manifest, []byte(oldImage), []byte(newImage), 1)
	for _, flags := range [][]string{{"--server-side", "--force-conflicts"}, {"--server-side=false"}} {
		_, err := s.tryKubectl(manifest, append([]string{"apply", "--filename", "-"}, flags...)...)
		s.Must(err)
		suite.Same(s, "generation after applying with "+flags[0], 1, s.set().Generation)
	}
	s.patch(`spec: {revisionHistoryLimit: 9}`)
	s.expectUntouched(before)

	s.patch(`spec: {updateStrategy: {partition: 0}}`)
	after := s.split(0, 3)
	suite.Same(s, "pods", before.identities(), after.identities())
	for i, pod := range after {
		suite.Same(s, "the injected sidecar", statusOf(before[i], "shipper").ContainerID, statusOf(pod, "shipper").ContainerID)
	}
	suite.Same(s, "revisions", map[string]int64{inheritedRevision: 1, "web-5b7b4fc944": 2}, s.revisions())
}

func TestATemplateFieldThatTheInheritedRevisionLacksStartsNoRollout(t *testing.T) {
	s := alone(t, setup{})
	objects := s.inherited()
	s.Must(unstructured.SetNestedField(objects["CloneSet/web"].Object, "host", "spec", "template", "spec", "hostnameOverride"))
	before := s.takeOver(objects)
	s.expectUntouched(before)
	s.patch(`spec: {revisionHistoryLimit: 9}`)
	s.expectUntouched(before)
	s.restartManager()
	s.patch(`spec: {revisionHistoryLimit: 8}`)
	s.expectUntouched(before)

	s.roll("lab.test/app:3")
	suite.Same(s, "revisions after the template changed", 3, len(s.revisions()))
}
