package kubeletconfig

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/internal/affinity/cpus"
)

// Affinity holds the kubelet's own policies. It is no patch, which an upgrade could replace: a kubelet
// does not start once its policy differs from the one in its state file.
type Affinity struct {
	CPUPolicy    string   `json:"cpuPolicy,omitempty"`
	CPUOptions   []string `json:"cpuOptions,omitempty"`
	ReservedCPUs string   `json:"reservedCPUs,omitempty"`
	MemoryPolicy string   `json:"memoryPolicy,omitempty"`
	// ReservedMemory holds NODE=SIZE.
	ReservedMemory []string `json:"reservedMemory,omitempty"`
	TopologyPolicy string   `json:"topologyPolicy,omitempty"`
	TopologyScope  string   `json:"topologyScope,omitempty"`
}

// Given reports whether the kubelet is to allocate.
func (a Affinity) Given() bool { return a.CPUPolicy == "static" || a.MemoryPolicy == "BestEffort" }

func (a Affinity) validate() error {
	var faults []error
	oneOf := func(flag, value string, allowed ...string) {
		if value != "" && !slices.Contains(allowed, value) {
			faults = append(faults, fmt.Errorf("%s is %q: give one of %s", flag, value, strings.Join(allowed, ", ")))
		}
	}
	oneOf("--cpu-manager-policy", a.CPUPolicy, "none", "static")
	oneOf("--memory-manager-policy", a.MemoryPolicy, "None", "BestEffort")
	oneOf("--topology-manager-policy", a.TopologyPolicy, "none", "best-effort", "restricted", "single-numa-node")
	oneOf("--topology-manager-scope", a.TopologyScope, "container", "pod")
	for _, option := range a.CPUOptions {
		oneOf("--cpu-manager-policy-options", option, "full-pcpus-only", "strict-cpu-reservation", "distribute-cpus-across-numa")
	}
	reserved, err := cpus.Parse(a.ReservedCPUs)
	switch static := a.CPUPolicy == "static"; {
	case err != nil:
		faults = append(faults, fmt.Errorf("--reserved-cpus: %w", err))
	case static == reserved.Empty() || !static && len(a.CPUOptions) > 0:
		faults = append(faults, errors.New("--cpu-manager-policy=static and --reserved-cpus go together, and the options need both"))
	}
	if (a.MemoryPolicy == "BestEffort") != (len(a.ReservedMemory) > 0) {
		faults = append(faults, errors.New("--memory-manager-policy=BestEffort and --reserved-memory go together"))
	}
	if !a.Given() && (a.TopologyPolicy != "" && a.TopologyPolicy != "none" || a.TopologyScope != "") {
		faults = append(faults, errors.New("the topology manager has nothing to align: give --cpu-manager-policy or --memory-manager-policy"))
	}
	_, err = a.reservations()
	return errors.Join(append(faults, err)...)
}

func (a Affinity) reservations() (list []any, err error) {
	for _, item := range a.ReservedMemory {
		node, size, _ := strings.Cut(item, "=")
		id, badID := strconv.ParseUint(node, 10, 16)
		if amount, err := resource.ParseQuantity(size); badID != nil || err != nil || amount.Sign() <= 0 {
			return nil, fmt.Errorf("--reserved-memory %q: write NUMA-NODE=SIZE, such as 0=500Mi", item)
		}
		list = append(list, map[string]any{"numaNode": int64(id), "limits": map[string]any{"memory": size}})
	}
	return list, nil
}

func (a Affinity) apply(fields map[string]any) error {
	if !a.Given() {
		return nil
	}
	for name, value := range map[string]string{
		"cpuManagerPolicy": a.CPUPolicy, "reservedSystemCPUs": a.ReservedCPUs, "memoryManagerPolicy": a.MemoryPolicy,
		"topologyManagerPolicy": a.TopologyPolicy, "topologyManagerScope": a.TopologyScope,
	} {
		if value != "" {
			fields[name] = value
		}
	}
	reserved, err := a.reservations()
	if reserved != nil {
		fields["reservedMemory"] = reserved
	}
	for _, option := range a.CPUOptions {
		err = errors.Join(err, unstructured.SetNestedField(fields, "true", "cpuManagerPolicyOptions", option))
	}
	return errors.Join(err, unstructured.SetNestedField(fields, true, "featureGates", "WindowsCPUAndMemoryAffinity"))
}
