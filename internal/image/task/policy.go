package task

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
)

const (
	defaultTimeoutSeconds = 600
	defaultBackoffLimit   = 3
)

// DefaultPolicy fills in what is unset.
func DefaultPolicy(policy *pub.PullPolicy) {
	policy.TimeoutSeconds = cmp.Or(policy.TimeoutSeconds, new(int32(defaultTimeoutSeconds)))
	policy.BackoffLimit = cmp.Or(policy.BackoffLimit, new(int32(defaultBackoffLimit)))
}

// DefaultTemplate fills in what both kinds of job have defaults for.
func DefaultTemplate(template *pub.ImagePullJobTemplate) {
	template.CompletionPolicy.Type = cmp.Or(template.CompletionPolicy.Type, pub.CompleteAlways)
	template.PullPolicy = cmp.Or(template.PullPolicy, &pub.PullPolicy{})
	DefaultPolicy(template.PullPolicy)
}

// DefaultJob fills in an ImagePullJob's defaults.
func DefaultJob(spec *pub.ImagePullJobSpec) {
	DefaultTemplate(&spec.ImagePullJobTemplate)
	spec.ImagePullPolicy = cmp.Or(spec.ImagePullPolicy, pub.PullIfNotPresent)
}

// Limits is a policy as it is enforced, in seconds.
type Limits struct {
	Timeout, Retries int32
	// Deadline is nil if there is none.
	Deadline *int64
}

// LimitsOf reads a policy, which may be nil. Values that make no sense count as unset.
func LimitsOf(policy *pub.ImageTagPullPolicy) Limits {
	limits := Limits{Timeout: defaultTimeoutSeconds, Retries: defaultBackoffLimit}
	if policy == nil {
		return limits
	}
	if policy.TimeoutSeconds != nil && *policy.TimeoutSeconds > 0 {
		limits.Timeout = *policy.TimeoutSeconds
	}
	if policy.BackoffLimit != nil && *policy.BackoffLimit >= 0 {
		limits.Retries = *policy.BackoffLimit
	}
	limits.Deadline = policy.ActiveDeadlineSeconds
	return limits
}

// Seconds stops at 68 years, so that sums of durations cannot overflow.
func Seconds[N int32 | int64](count N) time.Duration {
	return time.Duration(min(max(count, 0), math.MaxInt32)) * time.Second
}

// Parallelism reads that field of a job.
func Parallelism(value *intstr.IntOrString) (int, error) {
	if value == nil {
		return 1, nil
	}
	count, err := strconv.Atoi(value.String())
	switch {
	case strings.HasSuffix(value.StrVal, "%"):
		return 0, errors.New("parallelism does not support percentage; give a number of nodes")
	case err != nil:
		return 0, errors.New("parallelism must be a valid integer")
	case count < 0:
		return 0, errors.New("parallelism must be non-negative")
	}
	return count, nil
}
