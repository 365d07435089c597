package pub

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kjson "sigs.k8s.io/json"
)

// SidecarContainer has all the fields of a container (see "kubectl explain
// pod.spec.containers"), and these that say how it is injected.
//
// +kubebuilder:pruning:PreserveUnknownFields
type SidecarContainer struct {
	// JSON is the container's own fields. They are not decoded, so that one
	// malformed set cannot make a whole list unreadable.
	JSON []byte `json:"-"`

	SidecarSettings `json:",inline"`
}

// MarshalJSON writes the container and its settings as one object.
func (c SidecarContainer) MarshalJSON() ([]byte, error) {
	settings, err := json.Marshal(c.SidecarSettings)
	switch {
	case err != nil || len(c.JSON) == 0:
		return settings, err
	case string(settings) == "{}":
		return c.JSON, nil
	}
	var fields map[string]json.RawMessage
	for _, part := range [][]byte{c.JSON, settings} {
		if err := json.Unmarshal(part, &fields); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// UnmarshalJSON decodes only the settings, whose shape the schema guarantees.
func (c *SidecarContainer) UnmarshalJSON(data []byte) error {
	*c = SidecarContainer{}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &c.SidecarSettings); err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for _, setting := range []string{"podInjectPolicy", "upgradeStrategy", "shareVolumePolicy", "shareVolumeDevicePolicy", "transferEnv", "resourcesPolicy"} {
		delete(fields, setting)
	}
	if len(fields) == 0 {
		return nil
	}
	own, err := json.Marshal(fields)
	c.JSON = slices.Clip(own)
	return err
}

// SidecarVolumes is a list of core/v1 Volumes kept as JSON, for the same reason.
//
// +kubebuilder:validation:Type=""
type SidecarVolumes struct {
	JSON []byte `json:"-"`
}

// MarshalJSON returns the list as it was written.
func (v SidecarVolumes) MarshalJSON() ([]byte, error) { return orNull(v.JSON), nil }

// UnmarshalJSON keeps the list without decoding it.
func (v *SidecarVolumes) UnmarshalJSON(data []byte) error {
	v.JSON = unlessNull(data)
	return nil
}

// The values of a sidecar's settings.
const (
	BeforeAppContainer = "BeforeAppContainer"
	AfterAppContainer  = "AfterAppContainer"
	ColdUpgrade        = "ColdUpgrade"
	HotUpgrade         = "HotUpgrade"
	SharingEnabled     = "enabled"
	SharingDisabled    = "disabled"
	TargetsSum         = "sum"
	TargetsMax         = "max"
)

// The order and the tags of the fields from here on are frozen: their JSON is
// what the hashes on pods are made of.

// SidecarSettings say how a container is injected and updated.
type SidecarSettings struct {
	// PodInjectPolicy is BeforeAppContainer (the default in containers) or
	// AfterAppContainer (the default in initContainers).
	PodInjectPolicy string `json:"podInjectPolicy,omitempty"`
	// UpgradeStrategy says how the container gets a new image.
	// +optional
	UpgradeStrategy SidecarUpgradeStrategy `json:"upgradeStrategy,omitzero"`
	// ShareVolumePolicy gives the sidecar the mounts of the pod's own containers.
	// +optional
	ShareVolumePolicy SidecarSharing `json:"shareVolumePolicy,omitzero"`
	// ShareVolumeDevicePolicy gives it their block devices.
	ShareVolumeDevicePolicy *SidecarSharing `json:"shareVolumeDevicePolicy,omitempty"`
	// TransferEnv copies variables from the pod's own containers.
	TransferEnv []SidecarTransferEnv `json:"transferEnv,omitempty"`
	// ResourcesPolicy works the sidecar's resources out from the pod's, at
	// injection. It cannot be combined with resources.
	ResourcesPolicy *SidecarResourcesPolicy `json:"resourcesPolicy,omitempty"`
}

// SidecarUpgradeStrategy says how a container gets a new image.
type SidecarUpgradeStrategy struct {
	// UpgradeType is ColdUpgrade (the default), which restarts the container, or
	// HotUpgrade, which starts the new one beside the old. It cannot change.
	UpgradeType string `json:"upgradeType,omitempty"`
	// HotUpgradeEmptyImage is what the idle one of the two containers runs. It
	// must accept the same command, hooks and probes, and do nothing.
	HotUpgradeEmptyImage string `json:"hotUpgradeEmptyImage,omitempty"`
}

// SidecarSharing switches sharing on or off.
type SidecarSharing struct {
	// Type is enabled or disabled.
	Type string `json:"type,omitempty"`
}

// SidecarTransferEnv copies variables from one container. What is missing is skipped.
type SidecarTransferEnv struct {
	// SourceContainerName names the container.
	SourceContainerName string `json:"sourceContainerName,omitempty"`
	// SourceContainerNameFrom reads that name from the pod instead.
	SourceContainerNameFrom *SidecarNameSource `json:"sourceContainerNameFrom,omitempty"`
	// EnvName is one variable to copy.
	EnvName string `json:"envName,omitempty"`
	// EnvNames are more of them.
	EnvNames []string `json:"envNames,omitempty"`
}

// SidecarNameSource says where a pod holds a container's name.
type SidecarNameSource struct {
	// FieldRef is metadata.labels['KEY'] or metadata.annotations['KEY'].
	FieldRef *corev1.ObjectFieldSelector `json:"fieldRef,omitempty"`
}

// SidecarResourcesPolicy works a sidecar's resources out from the pod's.
type SidecarResourcesPolicy struct {
	// TargetContainersMode combines the targets' values: sum or max.
	// +kubebuilder:validation:Enum=sum;max
	// +required
	TargetContainersMode string `json:"targetContainersMode,omitempty"`
	// TargetContainersNameRegex picks the targets among the pod's own containers
	// and native sidecars. It is not anchored.
	// +kubebuilder:default=".*"
	TargetContainersNameRegex string `json:"targetContainersNameRegex,omitempty"`
	// ResourcesExpr holds the expressions.
	ResourcesExpr SidecarResourcesExpr `json:"resourcesExpr"`
}

// SidecarResourcesExpr holds expressions such as "max(cpu*50%, 100m)".
type SidecarResourcesExpr struct {
	// Limits are worked out from the targets' limits. If a target lacks one, so
	// does the sidecar.
	Limits *SidecarExpressions `json:"limits,omitempty"`
	// Requests are worked out from the targets' requests. A missing one counts as 0.
	Requests *SidecarExpressions `json:"requests,omitempty"`
}

// SidecarExpressions has an expression for each resource. An empty one sets nothing.
type SidecarExpressions struct {
	// CPU may use the variable cpu.
	CPU string `json:"cpu,omitempty"`
	// Memory may use the variable memory.
	Memory string `json:"memory,omitempty"`
}
