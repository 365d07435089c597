package manager

import (
	"github.com/spf13/pflag"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/admission/protection"
	"refit.dev/refit/internal/admission/refusals"
	"refit.dev/refit/internal/pod/budget"
	"refit.dev/refit/internal/settings"
)

// GuardOptions configures budgets and deletion protection.
type GuardOptions struct {
	BudgetWorkers int
	// LogDirectory holds protection.log.
	LogDirectory string
}

func defaultGuardOptions() GuardOptions { return GuardOptions{BudgetWorkers: 3, LogDirectory: "/log"} }

func (o *GuardOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.BudgetWorkers, "podunavailablebudget-workers", o.BudgetWorkers, "PodUnavailableBudgets counted at once.")
	flags.StringVar(&o.LogDirectory, "protection-log-path", o.LogDirectory, "Directory of protection.log. If it cannot be written, refusals go to standard error.")
}

// guards are what admission and the workloads share.
type guards struct {
	refusals  *refusals.Book
	budgets   *budget.Guard
	deletions protection.Guard
}

func (w *wiring) buildGuards() (err error) {
	w.refusals, err = refusals.New(w.Guards.LogDirectory, w.metrics)
	live := w.manager.GetAPIReader()
	readers := budget.Readers{Client: w.manager.GetClient(), Live: live, Settings: settings.Source{Live: live, Namespace: w.Webhook.Namespace}}
	w.budgets = budget.NewGuard(readers, w.Gates, w.recorder("pub-controller"), w.refusals)
	w.deletions = protection.Guard{Gates: w.Gates, Live: live, Refusals: w.refusals}
	return err
}

func (w *wiring) guardControllers() []controller {
	if !budget.Enabled(w.Gates) {
		return nil
	}
	return []controller{{name: "podunavailablebudget", needs: resources(policy.GroupVersion, "podunavailablebudgets"), add: func() error {
		return budget.Add(w.manager, w.budgets.Readers, w.recorder("podunavailablebudget-controller"),
			runtimecontroller.Options{MaxConcurrentReconciles: w.Guards.BudgetWorkers, RateLimiter: w.Retry.limiter()})
	}}}
}

func (w *wiring) guardWebhooks() error {
	w.answer("/mutate-policy-kruise-io-podunavailablebudget", admission.HandlerFunc(budget.KeepInStep))
	w.answer("/validate-policy-kruise-io-podunavailablebudget", budget.Validator{Gates: w.Gates, Live: w.manager.GetAPIReader()})
	// OpenKruise's configuration has a path for each built-in kind.
	for _, name := range []string{"deletion", "apps-deployment", "apps-replicaset", "apps-statefulset", "namespace", "service", "ingress", "customresourcedefinition"} {
		w.answer("/validate-"+name, w.deletions)
	}
	return nil
}
