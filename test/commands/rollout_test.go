package commands_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/cli/rollouts"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

func TestEachKindIsPausedPromotedAndUndone(t *testing.T) {
	t.Parallel()
	for _, kind := range slices.Sorted(maps.Keys(manifests)) {
		t.Run(kind, func(t *testing.T) {
			s := parallel(t)
			set := s.Add(manifests[kind](s, knobs{}))
			target := kind + "/" + set.GetName()
			if s.settle(target); kind == "SidecarSet" {
				s.cloneSet(3, "", "")
			}
			s.settle(target)
			uids, running := s.Pods(all), func(tag string) func(*corev1.Pod) bool {
				return func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == s.image(tag) }
			}
			s.Must(suite.Lacks(s.refit("rollout", "pause", target, "--dry-run"), "paused (dry run)"))
			s.Must(suite.Lacks(s.refit("rollout", "pause", target), set.GetName()+" paused"))
			s.Must(suite.Lacks(s.refit("rollout", "pause", target), "already paused"))
			s.Patch(set, manifests[kind](s, knobs{image: 1, partition: 2}))
			s.Eventually(func() error {
				picture, err := decoded[rollouts.Picture](s, "", "rollout", "status", target, "--watch=false")
				s.Must(err)
				return suite.Differs("status", []string{"Progressing", "Paused"}, []string{string(picture.Phase), picture.Reason})
			})
			_, err := s.try("", "rollout", "status", target, "--timeout", "1s")
			s.Refused(err, "exit 1", "not over after 1s")

			s.refit("rollout", "resume", target)
			s.Must(suite.Lacks(s.refit("rollout", "status", target), "Held: ", "HeldByPartition"))
			if updated := len(s.Pods(running("1"))); updated == 0 || updated == 3 {
				t.Fatalf("at the partition %d pods are updated", updated)
			}
			s.refit("rollout", "promote", target)
			s.Must(suite.Lacks(s.refit("rollout", "status", target), "Complete: 3 of 3 pods updated, 3 available"))
			s.Must(suite.Differs("promoted pods", 3, len(s.Pods(running("1")))))

			s.Must(suite.Lacks(s.refit("rollout", "history", target), s.image("0"), s.image("1")))
			s.Must(suite.Lacks(s.refit("rollout", "history", target, "--revision", "1"), "image: "+s.image("0")))
			_, err = s.try("", "rollout", "undo", target, "--to-revision", "77")
			s.Refused(err, "no revision 77")
			s.refit("rollout", "undo", target, "--to-revision", "1")
			s.settle(target)
			for i, pod := range s.AwaitPods(3, running("0")) {
				s.Must(suite.Differs("UID", uids[i].UID, pod.UID))
			}
		})
	}
}

func TestStatusFailsOnARolloutThatCannotEnd(t *testing.T) {
	t.Parallel()
	t.Run("deadline", func(t *testing.T) {
		s := parallel(t)
		set := s.cloneSet(1, "", "")
		cluster.Kubelets().FailImage(s.image("2"))
		s.Patch(set, "spec: {progressDeadlineSeconds: 1, "+s.withImage("2")+"}")
		_, err := s.try("", "rollout", "status", "cloneset/web")
		s.Refused(err, "exit 1", "ProgressDeadlineExceeded", "refit why cloneset/web")
		s.refit("rollout", "undo", "cloneset/web")
		s.AwaitPods(1, scene.Ready)
	})
	t.Run("InPlaceOnly", func(t *testing.T) {
		s := parallel(t)
		set := s.cloneSet(1, "", "")
		s.Patch(set, "spec: {template: {spec: {hostname: other}}, updateStrategy: {rollingUpdate: {paused: true}}}")
		s.Patch(set, "spec: {updateStrategy: {rollingUpdate: {paused: false, podUpdatePolicy: InPlaceOnly}}}")
		s.Must(suite.Lacks(s.awaitChain("cloneset/web", "CannotUpdateInPlace").Message, "spec.template.spec.hostname"))
		out, err := s.try("", "rollout", "status", "cloneset/web", "-o", "yaml")
		s.Refused(err, "exit 1", "CannotUpdateInPlace")
		if !strings.Contains(out, "phase: Failed") {
			t.Error(out)
		}
	})
}

func TestRestartRefusesWhatItCannotDo(t *testing.T) {
	s := parallel(t)
	s.Add(`apiVersion: v1, kind: Pod, metadata: {name: duo}, spec: {containers: [{name: app, image: x}, {name: side, image: x}]}`)
	s.AwaitPods(1, scene.Ready)
	for args, want := range map[string]string{
		"duo": "give -c with one of app, side", "pod/duo -c db": `no container "db"`, "cloneset/web": "give one of pod", "duo -c app --timeout 1s": "at least 3s",
		"duo -c app --timeout 3s": "exceeded the activeDeadlineSeconds",
	} {
		_, err := s.try("", append([]string{"restart"}, strings.Fields(args)...)...)
		s.Refused(err, want)
	}
}
