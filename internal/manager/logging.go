package manager

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/component-base/logs/json"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Logging sets up the logs of the whole process, so it is main's and not Run's.
type Logging struct {
	format         string
	flushFrequency time.Duration
	klogFlags      flag.FlagSet
}

// AddFlags adds the format's flags and all of klog's.
func (l *Logging) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&l.format, "logging-format", "text", "Form of log lines: text or json.")
	flags.DurationVar(&l.flushFrequency, "log-flush-frequency", 5*time.Second, "Longest time that a line for a log file is buffered.")
	klog.InitFlags(&l.klogFlags)
	flags.AddGoFlagSet(&l.klogFlags)
}

// Apply sends klog's, controller-runtime's and the standard library's lines to one log.
func (l *Logging) Apply() error {
	if l.flushFrequency <= 0 {
		return fmt.Errorf("--log-flush-frequency is %s: give a positive duration", l.flushFrequency)
	}
	switch l.format {
	case "text":
	case "json":
		verbosity, err := strconv.ParseUint(l.klogFlags.Lookup("v").Value.String(), 10, 31)
		if err != nil {
			return fmt.Errorf("--v must not be negative: %w", err)
		}
		logger, _ := json.NewJSONLogger(logsapi.VerbosityLevel(verbosity), json.AddNopSync(os.Stderr), nil, nil)
		klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))
	default:
		return fmt.Errorf("--logging-format is %q: give text or json", l.format)
	}
	klog.StartFlushDaemon(l.flushFrequency)
	klog.CopyStandardLogTo("INFO")
	log.SetLogger(klog.Background())
	return nil
}
