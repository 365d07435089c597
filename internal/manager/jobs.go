package manager

import (
	"errors"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	imageadmit "refit.dev/refit/internal/image/admit"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/job/admit"
	"refit.dev/refit/internal/job/broadcast"
	"refit.dev/refit/internal/job/cron"
	"refit.dev/refit/internal/job/ephemeral"
	"refit.dev/refit/internal/workload/review"
)

// ephemeralJobWorkers has no flag in OpenKruise.
const ephemeralJobWorkers = 3

// JobOptions configures the job controllers.
type JobOptions struct {
	BroadcastWorkers, CronWorkers int
	AssignPodsByScheduler         bool
	// CronClock is the time by which crons fall due.
	CronClock clock.PassiveClock
}

func defaultJobOptions() JobOptions {
	return JobOptions{BroadcastWorkers: 3, CronWorkers: 3, AssignPodsByScheduler: true, CronClock: clock.RealClock{}}
}

func (o *JobOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.BroadcastWorkers, "broadcastjob-workers", o.BroadcastWorkers, "BroadcastJobs reconciled at once.")
	flags.IntVar(&o.CronWorkers, "advancedcronjob-workers", o.CronWorkers, "AdvancedCronJobs reconciled at once.")
	flags.BoolVar(&o.AssignPodsByScheduler, "assign-bcj-pods-by-scheduler", o.AssignPodsByScheduler, "Tie a BroadcastJob's pod to its node by affinity rather than by nodeName.")
}

func (w *wiring) jobControllers() []controller {
	options := func(kind string, workers int, now clock.PassiveClock) job.Options {
		return job.Options{Workers: workers, RateLimiter: w.Retry.backoff(), Recorder: w.recorder(kind + "-controller"), Clock: now}
	}
	pulls := w.Gates.Enabled(features.ImagePullJobGate)
	crons := controller{name: "advancedcronjob", needs: resources(v1beta1.GroupVersion, "broadcastjobs", "advancedcronjobs"), add: func() error {
		return cron.Add(w.manager, options("advancedcronjob", w.Jobs.CronWorkers, w.Jobs.CronClock), pulls)
	}}
	if pulls {
		crons.needs = append(crons.needs, v1beta1.GroupVersion.WithResource("imagelistpulljobs"))
	}
	return []controller{
		crons,
		{name: "broadcastjob", needs: resources(v1beta1.GroupVersion, "broadcastjobs"), add: func() error {
			return broadcast.Add(w.manager, options("broadcastjob", w.Jobs.BroadcastWorkers, clock.RealClock{}), w.budgets, w.Jobs.AssignPodsByScheduler)
		}},
		{name: "ephemeraljob", needs: resources(v1alpha1.GroupVersion, "ephemeraljobs"), add: func() error {
			return ephemeral.Add(w.manager, options("ephemeraljob", ephemeralJobWorkers, clock.RealClock{}))
		}},
	}
}

func (w *wiring) jobWebhooks() error {
	options := review.Options{Gates: w.Gates, Config: w.manager.GetConfig(), AllowPrivileged: w.AllowPrivileged}
	broadcasts, crons := admit.BroadcastJob(), admit.AdvancedCronJob(w.judgePulls)
	broadcastValidator, broadcastErr := broadcasts.Validator(options)
	cronValidator, cronErr := crons.Validator(options)
	ephemeralValidator, ephemeralErr := admit.EphemeralJob(options)
	if err := errors.Join(broadcastErr, cronErr, ephemeralErr); err != nil {
		return err
	}
	w.admit("mutate", "broadcastjob", broadcasts.Mutator(options))
	w.admit("validate", "broadcastjob", broadcastValidator)
	w.admit("mutate", "advancedcronjob", crons.Mutator(options))
	w.admit("validate", "advancedcronjob", cronValidator)
	w.admit("validate", "ephemeraljob", ephemeralValidator)
	return nil
}

func (w *wiring) judgePulls(spec *pub.ImageListPullJobSpec) (field.ErrorList, admission.Warnings) {
	faults, warnings := imageadmit.JudgeList(spec)
	if !w.Gates.Enabled(features.ImagePullJobGate) {
		warnings = append(warnings, "feature-gate ImagePullJobGate is not enabled, so no job will start until it is")
	}
	return faults, warnings
}
