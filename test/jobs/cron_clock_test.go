package jobs

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

// These tests set the crons' clock, so none of them is parallel.

type clockStage struct {
	stage
	cron *unstructured.Unstructured
}

// newClockStage has a cron named "cron" whose last run was at that time.
func newClockStage(t *testing.T, lastRun, spec string) clockStage {
	s := clockStage{stage: newStage(t)}
	s.setClock(lastRun)
	s.cron = s.create(s.manifest("v1beta1", "AdvancedCronJob", "cron", "paused: true, "+spec))
	t.Cleanup(func() {
		s.Must(s.API.Delete(context.Background(), s.cron))
		cronTime.stopped.Store(nil)
	})
	s.patchStatus(s.cron, fmt.Sprintf("lastScheduleTime: %q", lastRun))
	s.Patch(s.cron, "spec: {paused: false}")
	return s
}

func (s clockStage) time(text string) time.Time {
	s.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	s.Must(err)
	return parsed
}

func (s clockStage) setClock(now string) { cronTime.stopped.Store(new(s.time(now))) }

// at lets the cron look at a time, and waits until it has. The next time that it
// then announces must differ from the one before.
func (s clockStage) at(now, last, next string) *v1beta1.AdvancedCronJob {
	s.Helper()
	s.setClock(now)
	s.Patch(s.cron, fmt.Sprintf("metadata: {annotations: {now: %q}}", now))
	cron := &v1beta1.AdvancedCronJob{}
	s.Eventually(func() error {
		if s.Get("cron", cron); cron.Status.NextScheduleTime == nil {
			return fmt.Errorf("no next time in %+v", cron.Status)
		}
		return suite.Differs("last and next time", []time.Time{s.time(last), s.time(next)}, []time.Time{cron.Status.LastScheduleTime.Time, cron.Status.NextScheduleTime.Time})
	})
	return cron
}

// ran checks that exactly these times have a BroadcastJob.
func (s clockStage) ran(times ...string) []v1beta1.BroadcastJob {
	s.Helper()
	var list v1beta1.BroadcastJobList
	s.Must(s.API.List(s.Context(), &list))
	var want, got []string
	for _, text := range times {
		want = append(want, fmt.Sprintf("cron-%d %s", s.time(text).Unix(), s.time(text).UTC().Format(time.RFC3339)))
	}
	for _, j := range list.Items {
		got = append(got, j.Name+" "+j.Annotations[pub.ScheduledAtAnnotation])
	}
	s.Must(suite.Differs("jobs", want, got))
	return list.Items
}

// idleJobs never end, because no node fits.
func idleJobs() string {
	return "template: {broadcastJobTemplate: {spec: {template: " + podTemplate("nodeSelector: {test: none}") + "}}}"
}

func TestCronRunsEachTimeOnceAcrossDaylightSavingAnOutageAndARestart(t *testing.T) {
	s := newClockStage(t, "2027-03-26T02:30:00+01:00", `schedule: "30 2 * * *", timeZone: Europe/Berlin, `+idleJobs())
	s.at("2027-03-27T02:29:59+01:00", "2027-03-26T02:30:00+01:00", "2027-03-27T02:30:00+01:00")
	// The 28th has no 02:30.
	s.at("2027-03-27T02:30:00+01:00", "2027-03-27T02:30:00+01:00", "2027-03-29T02:30:00+02:00")
	s.at("2027-03-29T02:30:01+02:00", "2027-03-29T02:30:00+02:00", "2027-03-30T02:30:00+02:00")
	s.Must(suite.Differs("warnings", 0, s.eventCount("TooManyMissedTimes")))

	// The manager is down for 215 days, and the 31st has 02:30 twice.
	s.restart(func() { s.setClock("2027-10-30T12:00:00+02:00") })
	s.at("2027-10-30T12:00:00+02:00", "2027-10-30T02:30:00+02:00", "2027-10-31T02:30:00+02:00")
	s.AwaitEvent("TooManyMissedTimes", "more than 100")
	s.at("2027-10-31T02:45:00+02:00", "2027-10-31T02:30:00+02:00", "2027-10-31T02:30:00+01:00")
	s.at("2027-10-31T02:45:00+01:00", "2027-10-31T02:30:00+01:00", "2027-11-01T02:30:00+01:00")
	s.ran("2027-03-27T02:30:00+01:00", "2027-03-29T02:30:00+02:00", "2027-10-30T02:30:00+02:00", "2027-10-31T02:30:00+02:00", "2027-10-31T02:30:00+01:00")
}

func TestATimeDoesNotRunAgainOnceItsJobIsGone(t *testing.T) {
	day := func(n int) string { return fmt.Sprintf("2027-01-%02dT02:30:00Z", n) }
	for name, way := range map[string]struct {
		cron, job string
		byHand    bool
	}{"TTL": {job: "completionPolicy: {type: Always, ttlSecondsAfterFinished: 0}"}, "history limit": {cron: "successfulJobsHistoryLimit: 0"}, "by hand, and a restart": {byHand: true}} {
		t.Run(name, func(t *testing.T) {
			s := newClockStage(t, day(1), `schedule: "30 2 * * *", timeZone: UTC, template: {broadcastJobTemplate: {spec: {template: `+
				podTemplate("nodeSelector: {kubernetes.io/hostname: node-1}")+", "+way.job+"}}}, "+way.cron)
			s.at(day(2), day(2), day(3))
			first := &s.ran(day(2))[0]
			if way.byHand {
				s.Must(s.API.Delete(s.Context(), first))
				s.restart(func() {})
			} else {
				s.finish(s.AwaitPods(1, scene.Ready)[0], corev1.PodSucceeded)
			}
			s.AwaitGone(s.API, first)
			// An edit that moves the next time shows that the cron has looked since.
			s.Patch(s.cron, `spec: {schedule: "30 2,14 * * *"}`)
			s.Must(suite.Differs("active jobs", nil, s.at(day(2), day(2), "2027-01-02T14:30:00Z").Status.Active))
			s.ran()
			s.at(day(3), day(3), "2027-01-03T14:30:00Z")
			s.ran(day(3))
		})
	}
}

func TestForbidRunsLateAndReplaceAtOnce(t *testing.T) {
	hour := func(n int) string { return fmt.Sprintf("2027-01-01T%02d:00:00Z", n) }
	s := newClockStage(t, hour(0), `schedule: "@hourly", timeZone: UTC, concurrencyPolicy: Forbid, `+idleJobs())
	s.at(hour(1), hour(1), hour(2))
	s.Must(suite.Differs("reason", "JobActive", waitsFor(s.at(hour(2), hour(1), hour(3)).Status.Conditions)))

	// A job that names its owner in the older version counts all the same.
	first := &s.ran(hour(1))[0]
	s.Patch(first, fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, kind: AdvancedCronJob, name: cron, uid: %q, controller: true}]}", s.cron.GetUID()))
	s.at(hour(3), hour(1), hour(4))
	s.Must(s.API.Delete(s.Context(), first))
	s.Eventually(func() error {
		return s.API.Get(s.Context(), client.ObjectKey{Name: fmt.Sprint("cron-", s.time(hour(3)).Unix())}, &v1beta1.BroadcastJob{})
	})
	s.Patch(s.cron, "spec: {concurrencyPolicy: Replace}")
	s.at(hour(4), hour(4), hour(5))
	s.ran(hour(4))
}

func TestManagerWithoutPullsOrScheduler(t *testing.T) {
	s := newStage(t)
	s.Must(refit.Stop())
	s.Must(startManager(s.Context(), "", false))
	defer s.restart(func() {})
	s.create(s.manifest("v1beta1", "AdvancedCronJob", "cron", `schedule: "@yearly", `+pullTemplate))
	s.Must(suite.Lacks(s.Warnings(), "ImagePullJobGate"))
	s.awaitCron(func(status *pub.AdvancedCronJobStatus) bool { return waitsFor(status.Conditions) == "FeatureGateOff" })
	s.broadcast("", "a")
	if affinity := s.podOn("a").Spec.Affinity; affinity != nil {
		t.Errorf("a bound pod has the affinity %v", affinity)
	}
}
