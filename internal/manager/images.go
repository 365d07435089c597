package manager

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"
)

// ImageOptions configures the image controllers.
type ImageOptions struct {
	NodeImageWorkers, JobWorkers int
	CreationDelay                time.Duration
	Retention                    pullRetention
}

func defaultImageOptions() ImageOptions {
	return ImageOptions{NodeImageWorkers: 3, JobWorkers: 3, CreationDelay: 30 * time.Second, Retention: 300}
}

func (o *ImageOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.NodeImageWorkers, "nodeimage-workers", o.NodeImageWorkers, "NodeImages reconciled at once.")
	flags.IntVar(&o.JobWorkers, "imagepulljob-workers", o.JobWorkers, "Pull jobs reconciled at once.")
	flags.DurationVar(&o.CreationDelay, "nodeimage-creation-delay", o.CreationDelay, "How long a node must have been Ready to get a NodeImage.")
	flags.Var(&o.Retention, "default-ttlseconds-for-always-nodeimage", "Seconds added to how long a finished pull stays in a NodeImage.")
}

func (w *wiring) imageControllers() []controller { return nil }

func (w *wiring) imageWebhooks() error { return nil }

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
