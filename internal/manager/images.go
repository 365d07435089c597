package manager

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/image/admit"
	"refit.dev/refit/internal/image/listjob"
	"refit.dev/refit/internal/image/nodeimage"
	"refit.dev/refit/internal/image/pulljob"
	"refit.dev/refit/internal/image/store"
)

// ImageOptions configures the image controllers.
type ImageOptions struct {
	NodeImageWorkers, JobWorkers int
	CreationDelay                time.Duration
	Retention                    pullRetention
	// SecretNamespace is the one in which agents may read Secrets.
	SecretNamespace string
}

func defaultImageOptions() ImageOptions {
	return ImageOptions{NodeImageWorkers: 3, JobWorkers: 3, CreationDelay: 30 * time.Second, Retention: 300, SecretNamespace: "kruise-daemon-config"}
}

func (o *ImageOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.NodeImageWorkers, "nodeimage-workers", o.NodeImageWorkers, "NodeImages reconciled at once.")
	flags.IntVar(&o.JobWorkers, "imagepulljob-workers", o.JobWorkers, "Pull jobs reconciled at once.")
	flags.DurationVar(&o.CreationDelay, "nodeimage-creation-delay", o.CreationDelay, "How long a node must have been Ready to get a NodeImage.")
	flags.Var(&o.Retention, "default-ttlseconds-for-always-nodeimage", "Seconds added to how long a finished pull stays in a NodeImage.")
}

func (o *ImageOptions) readEnvironment(getenv func(string) string) error {
	o.SecretNamespace = cmp.Or(getenv("KRUISE_DAEMON_CONFIG_NS"), o.SecretNamespace)
	if len(validation.IsDNS1123Label(o.SecretNamespace)) > 0 {
		return fmt.Errorf("KRUISE_DAEMON_CONFIG_NS is %q: give the name of a namespace", o.SecretNamespace)
	}
	return nil
}

func (w *wiring) imageControllers() []controller {
	if !w.Gates.Enabled(features.KruiseDaemon) {
		return nil
	}
	images := store.NewNodeImages(w.manager.GetClient(), w.manager.GetAPIReader())
	jobs := w.Gates.Enabled(features.ImagePullJobGate)
	nodes := controller{name: "nodeimage", needs: resources(v1beta1.GroupVersion, "imagepulljobs", "nodeimages"), add: func() error {
		return nodeimage.Add(w.manager, nodeimage.Options{
			Images: images, WatchJobs: jobs, CreationDelay: w.Images.CreationDelay, Workers: w.Images.NodeImageWorkers,
			RateLimiter: w.Retry.limiter(), Recorder: w.recorder("nodeimage-controller"), Clock: clock.RealClock{},
		})
	}}
	if !jobs {
		return []controller{nodes}
	}
	pulls := controller{name: "imagepulljob", needs: nodes.needs, add: func() error {
		return pulljob.Add(w.manager, pulljob.Options{
			Images: images, SecretNamespace: w.Images.SecretNamespace, RetentionSeconds: int64(w.Images.Retention), Workers: w.Images.JobWorkers,
			RateLimiter: w.Retry.limiter(), Recorder: w.recorder("imagepulljob-controller"), Clock: clock.RealClock{},
		})
	}}
	lists := controller{name: "imagelistpulljob", needs: resources(v1beta1.GroupVersion, "imagepulljobs", "imagelistpulljobs"), add: func() error {
		return listjob.Add(w.manager, listjob.Options{
			Images: images, Workers: w.Images.JobWorkers,
			RateLimiter: w.Retry.limiter(), Recorder: w.recorder("imagelistpulljob-controller"), Clock: clock.RealClock{},
		})
	}}
	return []controller{nodes, pulls, lists}
}

func (w *wiring) imageWebhooks() error {
	for kind, handlers := range map[string]admit.Handlers{
		"nodeimage": admit.NodeImage(w.Gates), "imagepulljob": admit.ImagePullJob(w.Gates), "imagelistpulljob": admit.ImageListPullJob(w.Gates),
	} {
		w.admit("mutate", kind, handlers.Mutator)
		w.admit("validate", kind, handlers.Validator)
	}
	return nil
}

// pullRetention is a number of seconds, up to 31 days.
type pullRetention int

func (r *pullRetention) String() string { return strconv.Itoa(int(*r)) }
func (*pullRetention) Type() string     { return "int" }

func (r *pullRetention) Set(text string) error {
	seconds, err := strconv.Atoi(text)
	if err != nil || seconds < 0 || seconds > 31*24*60*60 {
		return errors.New("give 0 to 2678400 seconds (31 days)")
	}
	*r = pullRetention(seconds)
	return nil
}
