package stop

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Hosts are the names, addresses and CIDR ranges that a hook may give as its
// host, besides the pod's own addresses. "*" is any.
type Hosts []string

// Check refuses an entry that could never match.
func (h Hosts) Check() error {
	for _, entry := range h {
		_, notRange := netip.ParsePrefix(entry)
		_, notAddress := netip.ParseAddr(entry)
		if entry != "*" && notRange != nil && notAddress != nil && len(validation.IsDNS1123Subdomain(strings.ToLower(entry))) > 0 {
			return fmt.Errorf("%q is not a host name, an IP address, a CIDR range or *", entry)
		}
	}
	return nil
}

func (h Hosts) allow(pod *corev1.Pod, host string) bool {
	if host == "" || host == pod.Status.PodIP || slices.Contains(pod.Status.PodIPs, corev1.PodIP{IP: host}) {
		return true
	}
	address, _ := netip.ParseAddr(host) // a name lies in no range
	return slices.ContainsFunc(h, func(entry string) bool {
		network, err := netip.ParsePrefix(entry)
		return entry == "*" || strings.EqualFold(entry, host) || err == nil && network.Contains(address)
	})
}
