package jobs

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const pullTemplate = `template: {imageListPullJobTemplate: {spec: {images: ["example.com/app:1"], selector: {names: [absent]}}}}`

func (s stage) awaitCron(reached func(*pub.AdvancedCronJobStatus) bool) *v1beta1.AdvancedCronJob {
	s.Helper()
	cron := &v1beta1.AdvancedCronJob{}
	s.Eventually(func() error {
		if s.Get("cron", cron); !reached(&cron.Status) {
			return fmt.Errorf("the status is %+v", cron.Status)
		}
		return nil
	})
	return cron
}

// overdueCron has one run due, and no other for years.
func (s stage) overdueCron(template string) {
	s.Helper()
	cron := s.create(s.manifest("v1beta1", "AdvancedCronJob", "cron", `schedule: "@every 100000h", `+template))
	s.patchStatus(cron, fmt.Sprintf("lastScheduleTime: %q", time.Now().Add(-100001*time.Hour).Format(time.RFC3339)))
}

func TestCronExampleIsDueAtNightInBerlin(t *testing.T) {
	s := parallelStage(t)
	s.applyExample("cron")
	berlin, err := time.LoadLocation("Europe/Berlin")
	s.Must(err)
	s.Eventually(func() error {
		var cron v1beta1.AdvancedCronJob
		if s.Get("uptime", &cron); cron.Status.NextScheduleTime == nil {
			return fmt.Errorf("the status is %+v", cron.Status)
		}
		return suite.Differs("next run", "BroadcastJob 03:30", cron.Status.Type+cron.Status.NextScheduleTime.In(berlin).Format(" 15:04"))
	})
}

func TestCronWakesByItselfAndTrimsItsJobs(t *testing.T) {
	s := parallelStage(t)
	cron := s.create(s.manifest("v1alpha1", "AdvancedCronJob", "cron", `schedule: "@every 1s", concurrencyPolicy: Forbid, successfulJobsHistoryLimit: 1,
  template: {jobTemplate: {metadata: {labels: {team: a}, annotations: {note: b}}, spec: {backoffLimit: 7, template: `+podTemplate("")+"}}}"))
	for range 2 {
		s.finish(s.AwaitPods(1, scene.Ready)[0], corev1.PodSucceeded)
	}
	last := s.AwaitPods(1, scene.Ready)[0]
	s.Patch(cron, "spec: {paused: true}")
	s.awaitCron(func(status *pub.AdvancedCronJobStatus) bool { return waitsFor(status.Conditions) == "Paused" })
	s.finish(last, corev1.PodSucceeded)
	s.awaitCron(func(status *pub.AdvancedCronJobStatus) bool { return status.Type == "Job" && len(status.Active) == 0 })
	var jobs batchv1.JobList
	s.Eventually(func() error {
		s.Must(s.API.List(s.Context(), &jobs))
		return suite.Differs("jobs", 1, len(jobs.Items))
	})
	if j := jobs.Items[0]; j.Name != last.OwnerReferences[0].Name || j.Labels["team"] != "a" || j.Annotations["note"] != "b" || *j.Spec.BackoffLimit != 7 {
		t.Errorf("the job that is left is %+v", j)
	}
}

func TestCronPullsImages(t *testing.T) {
	s := parallelStage(t)
	s.overdueCron(pullTemplate)
	s.AwaitEvent("SuccessfulCreate", "ImageListPullJob")
	var list v1beta1.ImageListPullJobList
	s.Must(s.API.List(s.Context(), &list))
	if len(list.Items) != 1 || list.Items[0].Spec.Images[0] != "example.com/app:1" {
		t.Fatalf("jobs: %+v", list.Items)
	}
	s.awaitCron(func(status *pub.AdvancedCronJobStatus) bool {
		return status.Type == "ImageListPullJob" && len(status.Active) == 0
	})
}

func TestCronSaysWhyItsJobIsRefused(t *testing.T) {
	s := parallelStage(t)
	s.overdueCron(`template: {jobTemplate: {spec: {template: {spec: {containers: [{name: run, image: "example.com/run:1"}]}}}}}`)
	s.Must(suite.Lacks(s.Warnings(), "spec.template.jobTemplate.spec.template.spec.restartPolicy", "will be refused"))
	s.AwaitEvent("FailedCreate", "restartPolicy")
	s.awaitCron(func(status *pub.AdvancedCronJobStatus) bool { return waitsFor(status.Conditions) == "FailedCreate" })
}

func TestImageTemplateSurvivesAnOlderClient(t *testing.T) {
	s := parallelStage(t)
	s.create(s.manifest("v1beta1", "AdvancedCronJob", "cron", `schedule: "@yearly", `+pullTemplate))
	before := s.awaitCron(func(status *pub.AdvancedCronJobStatus) bool { return status.Type != "" })
	var list v1alpha1.AdvancedCronJobList
	s.Must(s.API.List(s.Context(), &list))
	old := &list.Items[0]
	old.Spec.Paused, old.Annotations = new(true), nil
	s.Must(s.API.Update(s.Context(), old))
	after := s.awaitCron(func(status *pub.AdvancedCronJobStatus) bool { return waitsFor(status.Conditions) == "Paused" })
	s.Must(suite.Differs("template", before.Spec.Template, after.Spec.Template))
	s.Must(suite.Differs("annotations", nil, after.Annotations))
	s.Must(s.API.Delete(s.Context(), old, client.PropagationPolicy("Foreground")))
	s.AwaitGone(s.API, old)
}
