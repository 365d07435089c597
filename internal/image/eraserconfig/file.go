package eraserconfig

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// file is an EraserConfig of any version, as written.
type file struct {
	APIVersion string `json:"apiVersion"`
	Manager    struct {
		// Runtime is a name, or from v1alpha3 on an object.
		Runtime      json.RawMessage `json:"runtime"`
		OTLPEndpoint string          `json:"otlpEndpoint"`
		LogLevel     string          `json:"logLevel"`
		Scheduling   struct {
			RepeatInterval   string `json:"repeatInterval"`
			BeginImmediately bool   `json:"beginImmediately"`
		} `json:"scheduling"`
		Profile  Profile `json:"profile"`
		ImageJob struct {
			SuccessRatio float64 `json:"successRatio"`
			NodeTimeout  string  `json:"nodeTimeout"`
			Cleanup      struct {
				DelayOnSuccess string `json:"delayOnSuccess"`
				DelayOnFailure string `json:"delayOnFailure"`
			} `json:"cleanup"`
		} `json:"imageJob"`
		PullSecrets         []string          `json:"pullSecrets"`
		PriorityClassName   string            `json:"priorityClassName"`
		AdditionalPodLabels map[string]string `json:"additionalPodLabels"`
		NodeFilter          struct {
			Type      string   `json:"type"`
			Selectors []string `json:"selectors"`
		} `json:"nodeFilter"`
	} `json:"manager"`
	Components struct {
		Collector component `json:"collector"`
		Scanner   component `json:"scanner"`
		Remover   component `json:"remover"`
		// Eraser is v1alpha1's name for Remover.
		Eraser component `json:"eraser"`
	} `json:"components"`

	// Eraser's charts write these, and nothing reads them.
	Kind           json.RawMessage `json:"kind"`
	Health         json.RawMessage `json:"health"`
	Metrics        json.RawMessage `json:"metrics"`
	Webhook        json.RawMessage `json:"webhook"`
	LeaderElection json.RawMessage `json:"leaderElection"`
}

type component struct {
	Enabled bool `json:"enabled"`
	Image   struct {
		Repo string `json:"repo"`
		Tag  string `json:"tag"`
	} `json:"image"`
	TrivyImage string          `json:"trivyImage"`
	Request    amounts         `json:"request"`
	Limit      amounts         `json:"limit"`
	Config     string          `json:"config"`
	Volumes    []corev1.Volume `json:"volumes"`
}

type amounts struct {
	Mem string `json:"mem"`
	CPU string `json:"cpu"`
}

func (c component) shapesAPod() bool {
	return c.Image.Repo != "" || c.Image.Tag != "" || c.Request != amounts{} || c.Limit != amounts{}
}

func defaultFile() *file {
	f := &file{}
	m, scanner := &f.Manager, &f.Components.Scanner
	m.Scheduling.RepeatInterval, m.Scheduling.BeginImmediately = "24h", true
	m.Profile.Port = 6060
	m.ImageJob.SuccessRatio, m.ImageJob.NodeTimeout = 1, "15m"
	m.ImageJob.Cleanup.DelayOnSuccess, m.ImageJob.Cleanup.DelayOnFailure = "0s", "24h"
	m.NodeFilter.Type = "exclude"
	scanner.Request, scanner.Limit = amounts{Mem: "500Mi", CPU: "1000m"}, amounts{Mem: "2Gi"}
	return f
}
