package workloads

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

const (
	createdLabel = "apps.kruise.io/pre-predownload-created"
	ignoredLabel = "apps.kruise.io/image-predownload-ignored"
	twoImages    = `template: {metadata: {annotations: {note: kept}}, spec: {` + inPlaceGate + `, imagePullSecrets: [{name: key}],
		containers: [{name: app, image: "lab.test/app:1"}, {name: side, image: "lab.test/side:1"}]}}`
)

var preDownloading = setup{gates: "PreDownloadImageForInPlaceUpdate=true,PreDownloadImageForDaemonSetUpdate=true"}

// decided waits until the update revision has the label, and returns it.
func (s *scene) decided(label string) *appsv1.ControllerRevision {
	s.Helper()
	revision, name := &appsv1.ControllerRevision{}, s.reports(func(*summary) bool { return true }).Status.UpdateRevision
	s.Eventually(func() error {
		s.get(s.name+"-"+strings.TrimPrefix(name, s.name+"-"), revision)
		return suite.Differs(fmt.Sprint(label, " among ", revision.Labels), "true", revision.Labels[label])
	})
	return revision
}

func (s *scene) pullJobs() []v1beta1.ImagePullJob {
	s.Helper()
	var list v1beta1.ImagePullJobList
	s.list(&list)
	return list.Items
}

func startForPreDownload(t *testing.T, kind kind, spec, strategy string) *scene {
	t.Helper()
	t.Parallel()
	s := alone(t, preDownloading).of(kind)
	s.start(inBeta + `metadata: {annotations: {` + pub.PreDownloadParallelismAnnotation + `: "2", ` + pub.PreDownloadTimeoutAnnotation + `: "40"}},
		spec: {` + twoImages + `, updateStrategy: {rollingUpdate: {` + strategy + `}}, ` + spec + `}`)
	return s
}

func TestARolloutPullsItsChangedImagesAheadAndClearsUp(t *testing.T) {
	alone(t, preDownloading)
	for kind, test := range map[kind]struct{ spec, strategy string }{
		cloneSet: {`replicas: 4`, `podUpdatePolicy: InPlaceIfPossible,
			inPlaceUpdateStrategy: {imagePreDownloadParallelism: 2, imagePreDownloadTimeoutSeconds: 40}`},
		statefulSet: {`replicas: 4, ` + inParallel, `podUpdatePolicy: InPlaceIfPossible`},
		daemonSet:   {``, `rollingUpdateType: Standard`},
	} {
		t.Run(kind.name, func(t *testing.T) {
			s := startForPreDownload(t, kind, test.spec, `partition: 2, `+test.strategy)
			suite.Same(s, "jobs before a rollout", nil, s.pullJobs())
			s.setImage(newImage)
			revision, jobs := s.decided(createdLabel), s.pullJobs()
			if len(jobs) != 1 {
				s.Fatalf("want one job, got %+v", jobs)
			}
			job, all := jobs[0], s.settled()
			suite.Same(s, "name and image", []string{revision.Name + "-app", newImage}, []string{job.Name, job.Spec.Image})
			suite.Same(s, "controlled by the set", true, metav1.IsControlledBy(&job, s.summary()))
			suite.Same(s, "template label", "web", job.Labels["app"])
			suite.Same(s, "secrets", []string{"key"}, job.Spec.PullSecrets)
			suite.Same(s, "parallelism", "2", job.Spec.Parallelism.String())
			suite.Same(s, "back-off, timeout and time to live", []int32{1, 40, 600},
				[]int32{*job.Spec.PullPolicy.BackoffLimit, *job.Spec.PullPolicy.TimeoutSeconds, *job.Spec.CompletionPolicy.TTLSecondsAfterFinished})
			suite.Same(s, "sandbox annotations", map[string]string{"note": "kept"}, job.Spec.SandboxConfig.Annotations)
			selector, err := metav1.LabelSelectorAsSelector(job.Spec.PodSelector)
			s.Must(err)
			selected := all.where(func(pod *corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) })
			suite.Same(s, "pods selected", all.running(oldImage).names(), selected.names())
			suite.Same(s, "old pods", 2, len(selected))
			s.event("Normal", "CreatedImagePullJob", job.Name)

			s.patch(inBeta + `spec: {updateStrategy: {rollingUpdate: {partition: 0}}}`)
			s.split(0, len(all))
			s.vanished(&job)
		})
	}
}

func TestARolloutThatCannotGainFromAPreDownloadGetsNone(t *testing.T) {
	alone(t, preDownloading)
	const inPlace = `paused: true, podUpdatePolicy: InPlaceIfPossible`
	for name, test := range map[string]struct {
		kind                   kind
		spec, strategy, change string
	}{
		"a small CloneSet":            {cloneSet, `replicas: 3`, inPlace, ``},
		"a CloneSet that recreates":   {cloneSet, `replicas: 4`, `paused: true`, ``},
		"a CloneSet all at once":      {cloneSet, `replicas: 4`, inPlace + `, maxUnavailable: 100%`, ``},
		"a CloneSet's new command":    {cloneSet, `replicas: 4`, inPlace, newCommand},
		"a small StatefulSet":         {statefulSet, `replicas: 3, ` + inParallel, inPlace, ``},
		"a StatefulSet all at once":   {statefulSet, `replicas: 4, ` + inParallel, inPlace + `, maxUnavailable: 4`, ``},
		"a StatefulSet's new command": {statefulSet, `replicas: 4, ` + inParallel, inPlace, newCommand},
		"a DaemonSet all at once":     {daemonSet, ``, `paused: true, maxUnavailable: 3`, ``},
	} {
		t.Run(name, func(t *testing.T) {
			s := startForPreDownload(t, test.kind, test.spec, test.strategy)
			if test.change != "" {
				s.setContainer("command", test.change)
			}
			s.setImage(newImage)
			s.decided(ignoredLabel)
			suite.Same(s, "jobs", nil, s.pullJobs())
		})
	}
	t.Run("a DaemonSet under OnDelete", func(t *testing.T) {
		s := startForPreDownload(t, daemonSet, ``, ``)
		s.patch(`spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}`)
		s.setImage(newImage)
		s.decided(ignoredLabel)
		suite.Same(s, "jobs", nil, s.pullJobs())
	})
}
