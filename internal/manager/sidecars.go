package manager

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/pod/launch"
	"refit.dev/refit/internal/pod/sidecar"
	"refit.dev/refit/internal/pod/sidecar/admit"
	"refit.dev/refit/internal/pod/sidecar/history"
	"refit.dev/refit/internal/pod/sidecar/inject"
	"refit.dev/refit/internal/pod/terminator"
	"refit.dev/refit/internal/podtemplate"
)

// SidecarOptions configures SidecarSets and the terminator.
type SidecarOptions struct {
	SetWorkers, TerminatorWorkers int
}

func defaultSidecarOptions() SidecarOptions {
	return SidecarOptions{SetWorkers: 3, TerminatorWorkers: 3}
}

func (o *SidecarOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.SetWorkers, "sidecarset-workers", o.SetWorkers, "SidecarSets reconciled at once.")
	flags.IntVar(&o.TerminatorWorkers, "sidecarterminator-workers", o.TerminatorWorkers, "Finished pods whose sidecars are stopped at once.")
}

var sidecarSets = v1beta1.GroupVersion.WithResource("sidecarsets")

// sidecarCache is what admission shares with the controller, which starts later.
type sidecarCache struct {
	// indexed is closed once the catalog and the cache's sets can be asked.
	indexed chan struct{}
	catalog *inject.Catalog
}

func (w *wiring) sidecarRevisions() *history.Store {
	store := &history.Store{Namespace: w.Webhook.Namespace, Writer: w.manager.GetClient(), Live: w.manager.GetAPIReader()}
	if w.WatchNamespace == "" || w.WatchNamespace == store.Namespace {
		store.Cached = w.manager.GetCache()
	}
	return store
}

func (w *wiring) sidecarControllers() []controller {
	all := []controller{{name: "sidecarset", needs: resources(v1beta1.GroupVersion, sidecarSets.Resource), add: func() error {
		ctx, cache := context.Background(), w.manager.GetCache()
		w.sidecars.catalog = inject.NewCatalog(cache)
		if err := errors.Join(w.indexWorkloads(), w.sidecars.catalog.Index(ctx, cache), admit.IndexClaims(ctx, cache)); err != nil {
			return err
		}
		close(w.sidecars.indexed)
		w.rollouts.Include(&v1beta1.SidecarSetList{})
		return sidecar.Add(w.manager, sidecar.Options{
			Workers: w.Sidecars.SetWorkers, RateLimiter: w.Retry.limiter(), Recorder: w.recorder("sidecarset-controller"),
			Clock: clock.RealClock{}, Revisions: w.sidecarRevisions(), Steps: w.steps, WatchNamespace: w.WatchNamespace,
		})
	}}}
	if w.Gates.Enabled(features.PodWebhook) {
		all = append(all, controller{name: "container-launch-priority", add: func() error {
			return launch.Add(w.manager, launch.Options{
				RateLimiter: w.Retry.limiter(), Recorder: w.recorder("container-launch-priority-controller"), WatchNamespace: w.WatchNamespace,
			})
		}})
	}
	if w.Gates.Enabled(features.SidecarTerminator) {
		all = append(all, controller{name: "sidecarterminator", needs: resources(v1beta1.GroupVersion, "containerrecreaterequests"), add: func() error {
			return terminator.Add(w.manager, terminator.Options{
				Workers: w.Sidecars.TerminatorWorkers, RateLimiter: w.Retry.limiter(), Recorder: w.recorder("sidecarterminator-controller"),
			})
		}})
	}
	return all
}

// cachedSidecarSets waits until the cache has its indexes. Reads then wait until it is filled.
func (w *wiring) cachedSidecarSets(ctx context.Context) (client.Reader, error) {
	select {
	case <-w.sidecars.indexed:
		return w.manager.GetCache(), nil
	case <-ctx.Done():
		return nil, fmt.Errorf("the manager has not read the SidecarSets yet; try again: %w", ctx.Err())
	}
}

func (w *wiring) sidecarWebhooks() error {
	judge, err := podtemplate.NewJudge(w.manager.GetConfig())
	w.admit("mutate", "sidecarset", admission.HandlerFunc(admit.Mutate))
	w.admit("validate", "sidecarset", &admit.Validator{
		Live: w.manager.GetAPIReader(), Cached: w.cachedSidecarSets, Judge: judge, Namespace: w.Webhook.Namespace,
		AllowPrivileged: w.AllowPrivileged, PatchesByDefault: w.Gates.Enabled(features.SidecarSetPatchPodMetadataDefaultsAllowed),
	})
	return err
}

// sidecarSteps are injection and then launch priority.
func (w *wiring) sidecarSteps() []pods.Step {
	revisions := w.sidecarRevisions()
	return []pods.Step{func(ctx context.Context, creation *pods.Creation) error {
		select {
		case <-w.sidecars.indexed:
		default: // Without their CRD there are no sets, and the wait would never end.
			if _, err := w.manager.GetRESTMapper().KindFor(sidecarSets); meta.IsNoMatchError(err) {
				return nil
			}
			if _, err := w.cachedSidecarSets(ctx); err != nil {
				return err
			}
		}
		injector := inject.Injector{
			Catalog: w.sidecars.catalog, Live: w.manager.GetAPIReader(), Revisions: revisions,
			SortContainers: w.Gates.Enabled(features.EnableSortSidecarContainerByName),
		}
		return injector.Step(ctx, creation)
	}, launch.Step}
}
