package kubelet

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	zones = 3
	// Addresses count up from 10.0.0.0 for nodes and 10.128.0.0 for pods.
	nodeNetwork = 10 << 24
	podNetwork  = 10<<24 | 128<<16
)

// machine is the size of every node.
func machine() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
	}
}

func address(number uint32) string {
	var bytes [4]byte
	binary.BigEndian.PutUint32(bytes[:], number)
	return netip.AddrFrom4(bytes).String()
}

func (k *Kubelets) registerNodes(ctx context.Context) error {
	version, err := k.client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("reading the server's version: %w", err)
	}
	for i := range k.opts.Nodes {
		name, ip := fmt.Sprintf("node-%d", i+1), address(nodeNetwork+uint32(i+1))
		capacity := machine()
		capacity[corev1.ResourcePods] = *resource.NewQuantity(int64(k.opts.PodsPerNode), resource.DecimalSI)
		now := metav1.Now()
		if _, err := k.client.CoreV1().Nodes().Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
				corev1.LabelHostname:     name,
				corev1.LabelOSStable:     string(corev1.Linux),
				corev1.LabelArchStable:   runtime.GOARCH,
				corev1.LabelTopologyZone: fmt.Sprintf("zone-%c", 'a'+i%zones),
			}},
			Status: corev1.NodeStatus{
				Capacity:    capacity,
				Allocatable: capacity,
				Addresses:   []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: ip}, {Type: corev1.NodeHostName, Address: name}},
				Conditions: []corev1.NodeCondition{{
					Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "this node is simulated",
					LastHeartbeatTime: now, LastTransitionTime: now,
				}},
				NodeInfo: corev1.NodeSystemInfo{
					KubeletVersion: version.GitVersion, OperatingSystem: string(corev1.Linux), Architecture: runtime.GOARCH,
					OSImage: "Simulated", ContainerRuntimeVersion: runtimeScheme + "0",
				},
			},
		}, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("registering %s: %w", name, err)
		}
		k.nodeIPs[name] = ip
	}
	return nil
}
