package predownload

import (
	"cmp"
	"math"

	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
)

const defaultTimeoutSeconds = 300

// Settings tune a workload's pulls. The zero value has the defaults.
type Settings struct {
	// Parallelism is 1 if nil. 0 pauses the pulls.
	Parallelism     *int32
	TimeoutSeconds  int32
	MinUpdatedReady int32
}

// ReadSettings takes each setting from the strategy, which may be nil, or else
// from its annotation. Percentages are of replicas, rounded up. What is
// unreadable or negative counts as unset.
func ReadSettings(annotations map[string]string, strategy *pub.InPlaceUpdateStrategy, replicas int32) Settings {
	strategy = cmp.Or(strategy, &pub.InPlaceUpdateStrategy{})
	parallelism := annotations[pub.PreDownloadParallelismAnnotation]
	if strategy.ImagePreDownloadParallelism != nil {
		parallelism = strategy.ImagePreDownloadParallelism.String()
	}
	return Settings{
		Parallelism:     amount(parallelism, replicas),
		TimeoutSeconds:  *cmp.Or(strategy.ImagePreDownloadTimeoutSeconds, amount(annotations[pub.PreDownloadTimeoutAnnotation], 0), new(int32)),
		MinUpdatedReady: *cmp.Or(strategy.ImagePreDownloadMinUpdatedReadyPods, amount(annotations[pub.PreDownloadMinReadyAnnotation], replicas), new(int32)),
	}
}

func amount(text string, total int32) *int32 {
	if text == "" {
		return nil
	}
	count, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(text)), int(total), true)
	if err != nil || count < 0 || count > math.MaxInt32 {
		return nil
	}
	return new(int32(count))
}

func (s Settings) orDefaults() Settings {
	s.Parallelism = cmp.Or(s.Parallelism, new(int32(1)))
	if s.TimeoutSeconds <= 0 {
		s.TimeoutSeconds = defaultTimeoutSeconds
	}
	return s
}
