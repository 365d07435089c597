package workloads

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// inheritedRevision is the name that OpenKruise gave to the template of
// inheritedManifest.
const inheritedRevision = "web-b465c7897"

var inheritedManifest = filepath.Join("testdata", "cloneset-manifest.yaml")

// roll returns the image's revision once the set is settled.
func (s *scene) roll(image string) string {
	s.Helper()
	s.setImage(image)
	s.settled()
	return s.set().Status.UpdateRevision
}

func TestARevisionIsWhatOpenKruiseWouldHaveStored(t *testing.T) {
	s := parallel(t)
	s.kubectl("apply", "--filename", inheritedManifest)
	s.settled()
	var got appsv1.ControllerRevision
	s.get(inheritedRevision, &got)
	want := s.inherited()["ControllerRevision/"+inheritedRevision]
	data, err := json.Marshal(want.Object["data"])
	s.Must(err)
	suite.Same(s, "data", string(data), string(got.Data.Raw))
	suite.Same(s, "labels", want.GetLabels(), got.Labels)
	suite.Same(s, "annotations", []string{"kruise.io/cloneset-volumeclaimtemplate-hash", "kubectl.kubernetes.io/last-applied-configuration"}, sortedKeys(got.Annotations))
	suite.Same(s, "is controlled by the set", true, metav1.IsControlledBy(&got, s.set()))
}

func TestARollbackReusesTheRevision(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {updateStrategy: {type: InPlaceIfPossible}}`)
	first := s.set().Status.UpdateRevision
	second := s.roll(newImage)
	suite.Same(s, "revisions", map[string]int64{first: 1, second: 2}, s.revisions())

	// Tools undo a rollout by applying a revision's data as a merge patch.
	var revision appsv1.ControllerRevision
	s.get(first, &revision)
	undo := strings.Replace(string(revision.Data.Raw), `"$patch":"replace",`, "", 1)
	s.Must(api.Patch(s.Context(), s.set(), client.RawPatch(types.MergePatchType, []byte(undo))))
	suite.Same(s, "pods", before.identities(), s.split(1, 0).identities())
	suite.Same(s, "revisions", map[string]int64{first: 3, second: 2}, s.revisions())
}

func TestATakenRevisionNameRaisesTheCollisionCount(t *testing.T) {
	s := parallel(t)
	s.add(`apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: ` + inheritedRevision + `}, revision: 7, data: {other: content}`)
	s.kubectl("apply", "--filename", inheritedManifest)
	s.settled()
	status := s.set().Status
	suite.Same(s, "collisionCount", new(int32(1)), status.CollisionCount)
	suite.Same(s, "revisions", map[string]int64{inheritedRevision: 7, status.UpdateRevision: 1}, s.revisions())
	var revision appsv1.ControllerRevision
	s.get(status.UpdateRevision, &revision)
	suite.Same(s, "name", revision.Name, "web-"+revision.Labels["controller.kubernetes.io/hash"])
}

func TestHistoryIsTrimmedToItsLimitBesidesRevisionsInUse(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {replicas: 2, revisionHistoryLimit: 1, updateStrategy: {type: InPlaceIfPossible, partition: 1}}`)
	names := []string{s.set().Status.UpdateRevision}
	// With the only updated pod going first each time, the other stays behind.
	s.patch(`spec: {updateStrategy: {priorityStrategy: {weightPriority: [{weight: 1, matchSelector: {
		matchExpressions: [{key: ` + revisionLabel + `, operator: NotIn, values: [` + names[0] + `]}]}}]}}}`)
	for _, tag := range []string{"2", "3", "4"} {
		names = append(names, s.roll("lab.test/app:"+tag))
	}
	s.Eventually(func() error {
		return suite.Differs("revisions", map[string]int64{names[0]: 1, names[2]: 3, names[3]: 4}, s.revisions())
	})
	s.patch(`spec: {revisionHistoryLimit: -1}`)
	s.Eventually(func() error {
		return suite.Differs("revisions", map[string]int64{names[0]: 1, names[3]: 4}, s.revisions())
	})
}
