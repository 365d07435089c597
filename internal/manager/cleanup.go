package manager

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"

	"refit.dev/refit/api/apps/v1beta1"
	eraserv1 "refit.dev/refit/api/eraser/v1"
	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/image/cleanup"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/internal/image/policy"
	"refit.dev/refit/internal/image/store"
)

// CleanupOptions configures image cleanup.
type CleanupOptions struct {
	// ConfigName is the ConfigMap, in the manager's namespace, that holds the EraserConfig.
	ConfigName string
	// WorkerImage is Refit's own image, and PullSecrets are added to scanners' pods.
	WorkerImage string
	PullSecrets []string
}

func (o *CleanupOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.WorkerImage, "worker-image", o.WorkerImage, "Refit's own image, which scanners' pods need.")
	flags.String("remover-image", "", "Accepted for compatibility; has no effect.")
}

func (o *CleanupOptions) readEnvironment(getenv func(string) string) error {
	o.PullSecrets = append(o.PullSecrets, strings.Fields(strings.ReplaceAll(getenv("ERASER_PULL_SECRET_NAMES"), ",", " "))...)
	o.ConfigName = cmp.Or(getenv("ERASER_CONFIGMAP_NAME"), o.ConfigName)
	if len(validation.IsDNS1123Subdomain(o.ConfigName)) > 0 {
		return fmt.Errorf("ERASER_CONFIGMAP_NAME is %q: give the name of a ConfigMap", o.ConfigName)
	}
	return nil
}

func (w *wiring) cleanupControllers() []controller {
	if !w.Gates.Enabled(features.KruiseDaemon) {
		return nil
	}
	eraser, refit, apps := eraserv1.GroupVersion.WithResource, refitv1alpha1.GroupVersion.WithResource, v1beta1.GroupVersion.WithResource
	needs := []schema.GroupVersionResource{
		eraser("imagelists"), eraser("imagejobs"), refit("nodecleanups"), refit("imagepolicies"), refit("nodeimagepolicies"), apps("nodeimages"),
	}
	if w.Gates.Enabled(features.ImagePullJobGate) {
		needs = append(needs, apps("imagepulljobs"), apps("imagelistpulljobs"))
	}
	return []controller{{name: "cleanup", needs: needs, add: w.addCleanup}}
}

func (w *wiring) addCleanup() error {
	objects, err := store.AddCleanups(w.manager, w.Webhook.Namespace)
	if err != nil {
		return err
	}
	recorder := w.recorder("cleanup-controller")
	source := holds.New(holds.Options{
		Client: w.manager.GetClient(), Live: w.manager.GetAPIReader(), Namespace: w.Webhook.Namespace, ConfigName: w.Cleanup.ConfigName,
		PullJobs: w.Gates.Enabled(features.ImagePullJobGate), Recorder: recorder,
	})
	return errors.Join(
		cleanup.Add(w.manager, cleanup.Options{
			Holds: source, Cache: objects, Image: w.Cleanup.WorkerImage, PullSecrets: w.Cleanup.PullSecrets,
			Metrics: w.metrics, RateLimiter: w.Retry.limiter, Recorder: recorder, Clock: clock.RealClock{},
		}),
		policy.Add(w.manager, policy.Options{
			Holds: source, Cleanups: objects, Images: store.NewNodeImages(w.manager.GetClient(), w.manager.GetAPIReader()), SecretNamespace: w.Images.SecretNamespace,
			RateLimiter: w.Retry.limiter, Recorder: w.recorder("imagepolicy-controller"), Clock: clock.RealClock{},
		}))
}
