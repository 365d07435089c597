package kubeletconfig

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestTheKubeletsOwnPoliciesComeWithTheirGate(t *testing.T) {
	settings := Settings{Affinity: Affinity{
		CPUPolicy: "static", CPUOptions: []string{"full-pcpus-only"}, ReservedCPUs: "0-1",
		MemoryPolicy: "BestEffort", ReservedMemory: []string{"0=500Mi"}, TopologyPolicy: "restricted", TopologyScope: "pod",
	}}
	config, err := Render([]byte("{kind: KubeletConfiguration, featureGates: {Other: true}}"), settings, windows)
	text, unread := yaml.YAMLToJSON(config.YAML)
	if err != nil || unread != nil || settings.Validate() != nil {
		t.Fatal(err, unread, settings.Validate())
	}
	for _, want := range []string{
		`"cpuManagerPolicy":"static"`, `"cpuManagerPolicyOptions":{"full-pcpus-only":"true"}`, `"reservedSystemCPUs":"0-1"`,
		`"memoryManagerPolicy":"BestEffort"`, `"reservedMemory":[{"limits":{"memory":"500Mi"},"numaNode":0}]`,
		`"topologyManagerPolicy":"restricted"`, `"topologyManagerScope":"pod"`, `{"Other":true,"WindowsCPUAndMemoryAffinity":true}`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %s in %s", want, text)
		}
	}
}

func TestPoliciesThatWouldStopTheKubeletNameTheirFlag(t *testing.T) {
	for want, affinity := range map[string]Affinity{
		"--reserved-cpus go together":   {CPUPolicy: "static"},
		"--reserved-cpus: ":             {CPUPolicy: "static", ReservedCPUs: "3-1"},
		"--memory-manager-policy is":    {MemoryPolicy: "Static"},
		"--reserved-memory go together": {MemoryPolicy: "BestEffort"},
		"NUMA-NODE=SIZE":                {MemoryPolicy: "BestEffort", ReservedMemory: []string{"1Gi"}},
		"nothing to align":              {TopologyPolicy: "restricted"},
	} {
		if err := (Settings{Affinity: affinity}).Validate(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %s", affinity, err, want)
		}
	}
}
