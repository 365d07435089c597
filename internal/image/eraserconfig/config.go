// Package eraserconfig reads the files that configure cleanup: the EraserConfig,
// the Trivy scanner's settings within it, and exclusion lists.
package eraserconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Key is the file's name in its ConfigMap.
const Key = "controller_manager_config.yaml"

const (
	latestVersion = "eraser.sh/v1alpha3"
	// defaultTrivyImage is the release that the scanner is tested with.
	defaultTrivyImage = "ghcr.io/aquasecurity/trivy:0.70.0"
	eraserScannerRepo = "ghcr.io/eraser-dev/eraser-trivy-scanner"
)

// Config is an EraserConfig that has been checked, with its defaults.
type Config struct {
	Runtime      Runtime
	OTLPEndpoint string
	// Scheduled is components.collector.enabled.
	Scheduled, BeginImmediately    bool
	RepeatInterval                 time.Duration
	SuccessRatio                   float64
	DelayOnSuccess, DelayOnFailure time.Duration
	// NodeTimeout bounds a node's part of a run, without the scan.
	NodeTimeout time.Duration
	Filter      NodeFilter
	Scanner     Scanner
	// Warnings tell of settings that are valid but may not do what was meant.
	Warnings []string
}

// Scanner describes the scanner's pod.
type Scanner struct {
	Enabled bool
	Image   string
	// Own says that Image only supplies Trivy, which Refit's scanner drives.
	Own       bool
	Resources corev1.ResourceRequirements
	Volumes   []corev1.Volume
	// Settings is components.scanner.config, whose format is the scanner's.
	Settings          string
	Profile           Profile
	PullSecrets       []string
	PriorityClassName string
	PodLabels         map[string]string
}

// Profile switches a scanner's profiling endpoint.
type Profile struct {
	Enabled bool `json:"enabled"`
	Port    int  `json:"port"`
}

// Default is in force while there is no file. It schedules nothing.
func Default() *Config {
	f := defaultFile()
	f.APIVersion = latestVersion
	config, _ := f.check() // a test shows that the defaults pass
	return config
}

// Parse reads a file of any version. An error names each line or key at fault.
func Parse(text []byte) (*Config, error) {
	f := defaultFile()
	unknown, err := decodeYAML(text, f)
	if err != nil {
		return nil, err
	}
	config, err := f.check()
	if err != nil {
		return nil, err
	}
	if unknown != nil {
		config.Warnings = append(config.Warnings, "ignoring "+strings.TrimPrefix(unknown.Error(), "json: "))
	}
	return config, nil
}

func (f *file) check() (*Config, error) {
	if f.APIVersion != latestVersion && f.APIVersion != "eraser.sh/v1alpha2" && f.APIVersion != "eraser.sh/v1alpha1" {
		return nil, fmt.Errorf("apiVersion: %q is unknown; give %s, v1alpha2 or v1alpha1", f.APIVersion, latestVersion)
	}
	var bad faults
	m, parts := &f.Manager, &f.Components
	c := &Config{
		Runtime:          readRuntime(m.Runtime, f.APIVersion == latestVersion, &bad),
		OTLPEndpoint:     m.OTLPEndpoint,
		Scheduled:        parts.Collector.Enabled,
		BeginImmediately: m.Scheduling.BeginImmediately,
		RepeatInterval:   bad.duration("manager.scheduling.repeatInterval", m.Scheduling.RepeatInterval, time.Second),
		SuccessRatio:     m.ImageJob.SuccessRatio,
		DelayOnSuccess:   bad.duration("manager.imageJob.cleanup.delayOnSuccess", m.ImageJob.Cleanup.DelayOnSuccess, 0).Truncate(time.Second),
		DelayOnFailure:   bad.duration("manager.imageJob.cleanup.delayOnFailure", m.ImageJob.Cleanup.DelayOnFailure, 0).Truncate(time.Second),
		NodeTimeout:      bad.duration("manager.imageJob.nodeTimeout", m.ImageJob.NodeTimeout, time.Second),
		Filter:           readFilter(m.NodeFilter.Type, m.NodeFilter.Selectors, &bad),
		Scanner:          f.scanner(&bad),
	}
	if c.SuccessRatio < 0 || c.SuccessRatio > 1 {
		bad.add("manager.imageJob.successRatio", "%v is out of range; give 0 to 1", c.SuccessRatio)
	}
	if _, _, err := net.SplitHostPort(c.OTLPEndpoint); c.OTLPEndpoint != "" && (err != nil || strings.ContainsAny(c.OTLPEndpoint, "/@ ")) {
		bad.add("manager.otlpEndpoint", "give host:port, without a scheme or a path")
	}
	c.Warnings = f.warnings(c)
	return c, errors.Join(bad...)
}

func (f *file) scanner(bad *faults) Scanner {
	m, given := &f.Manager, f.Components.Scanner
	s := Scanner{
		Enabled: given.Enabled, Volumes: given.Volumes, Settings: given.Config,
		Profile: m.Profile, PullSecrets: m.PullSecrets, PriorityClassName: m.PriorityClassName,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}},
	}
	if f.APIVersion == latestVersion {
		s.PodLabels = m.AdditionalPodLabels
		if err := metav1validation.ValidateLabels(s.PodLabels, field.NewPath("manager", "additionalPodLabels")).ToAggregate(); err != nil {
			*bad = append(*bad, err)
		}
	}
	named := given.Image.Repo != "" || given.Image.Tag != ""
	switch {
	case named && given.TrivyImage != "":
		bad.add("components.scanner.trivyImage", "this picks Refit's scanner, and image picks another; remove one")
	case named:
		s.Image = strings.TrimSuffix(cmp.Or(given.Image.Repo, eraserScannerRepo)+":"+given.Image.Tag, ":")
	default:
		s.Image, s.Own = cmp.Or(given.TrivyImage, defaultTrivyImage), true
	}
	amount := func(list corev1.ResourceList, name corev1.ResourceName, key, text string) {
		if text == "" {
			return
		}
		quantity, err := resource.ParseQuantity(text)
		if list[name] = quantity; err != nil || quantity.Sign() < 0 {
			bad.add("components.scanner."+key, "%q is no quantity; give one such as 500Mi or 100m", text)
		}
	}
	amount(s.Resources.Requests, corev1.ResourceMemory, "request.mem", given.Request.Mem)
	amount(s.Resources.Requests, corev1.ResourceCPU, "request.cpu", given.Request.CPU)
	amount(s.Resources.Limits, corev1.ResourceMemory, "limit.mem", given.Limit.Mem)
	return s
}

func (f *file) warnings(c *Config) []string {
	var warnings []string
	warn := func(applies bool, text string) {
		if applies {
			warnings = append(warnings, text)
		}
	}
	parts, windows := &f.Components, map[string]string{corev1.LabelOSStable: string(corev1.Windows)}
	coversWindows := c.Filter.Skips(windows) == ""
	warn(parts.Collector.shapesAPod() || parts.Remover.shapesAPod() || parts.Eraser.shapesAPod(),
		"the images and resources of collector and remover have no effect: each node's agent does their work")
	warn(c.Filter.include && coversWindows, "manager.nodeFilter has type include, and its selectors pick every Windows node")
	if c.Scanner.Enabled {
		trivy, err := ParseTrivy(c.Scanner.Settings)
		warn(!c.Scheduled, "components.scanner is enabled, but nothing is scanned unless components.collector is too")
		warn(coversWindows && !c.Scanner.Own, "on Windows nodes the scanner runs as SYSTEM on the host")
		warn(err == nil && trivy.DeleteFailedImages,
			"a Trivy scanner condemns every unused image if its database is out of reach; set deleteFailedImages: false in components.scanner.config to keep them")
		warn(err != nil && c.Scanner.Own, fmt.Sprint("every scan will fail: components.scanner.config: ", err))
	}
	return warnings
}
