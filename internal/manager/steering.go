package manager

import (
	"context"

	"github.com/spf13/pflag"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/pod/podstate"
	"refit.dev/refit/internal/pod/spread"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/settings"
)

// SpreadOptions configures WorkloadSpreads and PersistentPodStates.
type SpreadOptions struct {
	Workers, StateWorkers int
	CheckAuthor           bool
}

func defaultSpreadOptions() SpreadOptions { return SpreadOptions{Workers: 3, StateWorkers: 3} }

func (o *SpreadOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.Workers, "workloadspread-workers", o.Workers, "WorkloadSpreads counted at once.")
	flags.IntVar(&o.StateWorkers, "persistentpodstate-workers", o.StateWorkers, "PersistentPodStates recorded at once.")
	flags.BoolVar(&o.CheckAuthor, "workloadspread-check-author", o.CheckAuthor, "Admit a WorkloadSpread only from someone who may update its target.")
}

// steering is what admission shares with the controllers that say where pods go.
type steering struct {
	spreads *spread.Spreads
	states  *podstate.States
}

func (w *wiring) buildSteering() {
	source := settings.Source{Live: w.manager.GetAPIReader(), Namespace: w.Webhook.Namespace}
	w.steering = steering{spreads: spread.New(w.manager, source), states: podstate.New(w.manager, source)}
}

func (w *wiring) steeringControllers() []controller {
	owned := &target.Pods{Cache: w.manager.GetCache()}
	all := []controller{{name: "persistentpodstate", needs: resources(v1beta1.GroupVersion, "persistentpodstates"), add: func() error {
		return w.steering.states.Add(w.manager, podstate.Options{
			Workers: w.Spreads.StateWorkers, RateLimiter: limiterOf[podstate.Request](w.Retry), Recorder: w.recorder("persistentpodstate-controller"),
			Pods: owned, Namespace: w.WatchNamespace, AdvancedStartOrdinal: w.Gates.Enabled(features.StatefulSetStartOrdinal),
		})
	}}}
	if !w.Gates.Enabled(features.WorkloadSpread) {
		return all
	}
	return append(all, controller{name: "workloadspread", needs: resources(v1beta1.GroupVersion, "workloadspreads"), add: func() error {
		return w.steering.spreads.Add(w.manager, spread.Options{
			Options:  runtimecontroller.Options{MaxConcurrentReconciles: w.Spreads.Workers, RateLimiter: w.Retry.limiter()},
			Recorder: w.recorder("workloadspread-controller"), Pods: owned, Namespace: w.WatchNamespace,
		})
	}})
}

func (w *wiring) steeringWebhooks() error {
	judge, err := podtemplate.NewJudge(w.manager.GetConfig())
	w.admit("validate", "workloadspread", spread.Validator{
		Spreads: w.steering.spreads, Judge: judge, Enabled: w.Gates.Enabled(features.WorkloadSpread), CheckAuthor: w.Spreads.CheckAuthor,
	})
	w.admit("validate", "persistentpodstate", admission.HandlerFunc(w.steering.states.Validate))
	return err
}

// whereWatched keeps a step from the namespaces that the cache does not cover.
func (w *wiring) whereWatched(step pods.Step) []pods.Step {
	return []pods.Step{func(ctx context.Context, creation *pods.Creation) error {
		if w.WatchNamespace != "" && w.WatchNamespace != creation.Pod.Namespace {
			return nil
		}
		return step(ctx, creation)
	}}
}
