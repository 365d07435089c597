package probe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/v1alpha1"
)

// A NodePodProbe, with its status, has to fit into etcd's 1.5 MiB.
const (
	maxProbesPerNode = 1000
	maxBytesPerNode  = 512 << 10
)

// assign derives a node's whole spec from its pods. It counts the probes that
// found no room; older markers are served first, so a new one ousts nobody.
func assign(markers []marker, pods []corev1.Pod) (spec v1alpha1.NodePodProbeSpec, noRoom int) {
	pods = slices.Clone(pods)
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	probes := make([][]v1alpha1.ContainerProbe, len(pods))
	count, bytes := 0, 0
	for _, m := range markers {
		for i := range pods {
			if !m.matches(&pods[i]) {
				continue
			}
			for _, wanted := range m.Spec.Probes {
				fitted, err := fit(m.Name, wanted, &pods[i])
				if err != nil {
					continue
				}
				size := encodedSize(fitted)
				if count == maxProbesPerNode || bytes+size > maxBytesPerNode {
					noRoom++
					continue
				}
				count, bytes, probes[i] = count+1, bytes+size, append(probes[i], fitted)
			}
		}
	}
	for i := range pods {
		if pod := &pods[i]; probes[i] != nil {
			spec.PodProbes = append(spec.PodProbes,
				v1alpha1.PodProbe{Name: pod.Name, Namespace: pod.Namespace, UID: pod.UID, IP: pod.Status.PodIP, Probes: probes[i]})
		}
	}
	return spec, noRoom
}

// fit turns a named port into the pod's number for it.
func fit(markerName string, wanted v1alpha1.PodContainerProbe, pod *corev1.Pod) (v1alpha1.ContainerProbe, error) {
	fitted := v1alpha1.ContainerProbe{Name: markerName + separator + wanted.Name, ContainerName: wanted.ContainerName, Probe: *wanted.Probe.DeepCopy()}
	var err error
	switch probe := &fitted.Probe; {
	case probe.Exec != nil:
	case probe.HTTPGet != nil:
		probe.HTTPGet.Port, err = portNumber(probe.HTTPGet.Port, wanted.ContainerName, pod)
	case probe.TCPSocket != nil:
		probe.TCPSocket.Port, err = portNumber(probe.TCPSocket.Port, wanted.ContainerName, pod)
	default:
		err = errors.New("it has none of exec, httpGet and tcpSocket")
	}
	return fitted, err
}

func portNumber(port intstr.IntOrString, container string, pod *corev1.Pod) (intstr.IntOrString, error) {
	if port.Type == intstr.Int {
		return port, nil
	}
	for i := range pod.Spec.Containers {
		for _, declared := range pod.Spec.Containers[i].Ports {
			if pod.Spec.Containers[i].Name == container && declared.Name == port.StrVal {
				return intstr.FromInt32(declared.ContainerPort), nil
			}
		}
	}
	return port, fmt.Errorf("container %q has no port named %q; declare it or give the number", container, port.StrVal)
}

func encodedSize[T v1alpha1.ContainerProbe | v1alpha1.PodContainerProbe](probe T) int {
	encoded, _ := json.Marshal(probe) // what was decoded always encodes
	return len(encoded)
}
