package cron

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/job"
)

var eight = time.Date(2027, 3, 1, 8, 0, 0, 0, time.UTC)

func cronOf(schedule, zone string) *v1beta1.AdvancedCronJob {
	cron := &v1beta1.AdvancedCronJob{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(eight)}}
	cron.Spec.Schedule, cron.Spec.TimeZone = schedule, &zone
	return cron
}

func TestOnlyTheLatestTimeRunsAndOnlyWithinItsDeadline(t *testing.T) {
	const none = -1
	for name, c := range map[string]struct {
		schedule   string
		later, due time.Duration
		deadline   *int64
		manyMissed bool
		reason     string
	}{
		"late":                {schedule: "0 * * * *", later: 200 * time.Minute, due: 3 * time.Hour},
		"too late":            {schedule: "0 * * * *", later: 200 * time.Minute, deadline: new(int64(600)), due: none, reason: missedRun},
		"in time":             {schedule: "0 * * * *", later: 185 * time.Minute, deadline: new(int64(600)), due: 3 * time.Hour},
		"100 times":           {schedule: "0 * * * *", later: 100 * time.Hour, due: 100 * time.Hour},
		"five days":           {schedule: "0 * * * *", later: 120 * time.Hour, due: 120 * time.Hour, manyMissed: true},
		"deadline 0":          {schedule: "0 * * * *", later: time.Hour, deadline: new(int64(0)), due: none, reason: missedRun},
		"not yet":             {schedule: "0 * * * *", later: 59 * time.Minute, due: none},
		"clock set back":      {schedule: "0 * * * *", later: -5 * time.Hour, due: none},
		"interval":            {schedule: "@every 1h", later: 2*time.Hour + 5*time.Second, deadline: new(int64(10)), due: 2 * time.Hour},
		"years of seconds":    {schedule: "@every 1s", later: 50000 * time.Hour, due: 50000 * time.Hour, manyMissed: true},
		"impossible":          {schedule: "0 0 31 4 *", due: none, reason: neverDue},
		"stored and unusable": {schedule: "soon", due: none, reason: job.InvalidSpec},
	} {
		cron := cronOf(c.schedule, "UTC")
		cron.Status.LastScheduleTime, cron.Spec.StartingDeadlineSeconds = job.Stamp(eight), c.deadline
		d, want := decide(cron, nil, &alarm.Alarm{Now: eight.Add(c.later)}), eight.Add(c.due)
		if c.due == none {
			want = time.Time{}
		}
		if !d.due.Equal(want) || d.manyMissed != c.manyMissed || d.waiting.Reason != c.reason {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func TestItsOwnAlarmsTakeACronThroughAYear(t *testing.T) {
	cron, now, runs := cronOf("30 2 * * *", "Europe/Berlin"), eight, map[string]int{}
	for now.Before(eight.AddDate(0, 10, 0)) {
		wake := &alarm.Alarm{Now: now}
		if d := decide(cron, nil, wake); !d.due.IsZero() {
			runs[d.due.Format("01-02")]++
			cron.Status.LastScheduleTime = job.Stamp(d.due)
		} else {
			now = wake.At
		}
	}
	for day := eight.AddDate(0, 0, 1); day.Year() == 2027; day = day.AddDate(0, 0, 1) {
		date := day.Format("01-02")
		if want := 1 + map[string]int{"03-28": -1, "10-31": 1}[date]; runs[date] != want {
			t.Errorf("%s had %d runs, not %d", date, runs[date], want)
		}
	}
}

func TestHistoryGoesOldestFirstAndMovesTheLastTimeOnlyForward(t *testing.T) {
	var children []child
	for i, outcome := range []outcome{failed, succeeded, active, succeeded, failed, succeeded, succeeded} {
		start := eight.Add(time.Duration(i) * time.Hour)
		children = append([]child{{ObjectReference: corev1.ObjectReference{Name: string(rune('z' - i))}, outcome: outcome, scheduled: start, started: start}}, children...)
	}
	cron := cronOf("@hourly", "UTC")
	cron.Spec.Paused = new(true)
	for stored, want := range map[time.Duration]time.Duration{0: 6 * time.Hour, 9 * time.Hour: 9 * time.Hour} {
		cron.Status.LastScheduleTime = job.Stamp(eight.Add(stored))
		d := decide(cron, children, &alarm.Alarm{Now: eight.Add(20 * time.Hour)})
		var expired []string
		for _, c := range d.expired {
			expired = append(expired, c.Name)
		}
		if !cmp.Equal(expired, []string{"y", "z"}) || len(d.status.Active) != 1 || !d.due.IsZero() || !d.status.LastScheduleTime.Time.Equal(eight.Add(want)) {
			t.Errorf("expired %q of %+v", expired, d)
		}
	}
}
