package podtemplate

import (
	"encoding/json"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The defaults in this file are frozen. They are part of every stored revision,
// so with one more or one fewer, applying an unchanged manifest would start a
// rollout. They work on JSON as it was written, and pass over any part that has
// the wrong shape.

// DefaultOptions selects the defaults that are optional.
type DefaultOptions struct {
	// HostPorts gives each port of a hostNetwork pod its containerPort as hostPort.
	HostPorts bool
}

// Default fills in a pod template.
func Default(template Tree, options DefaultOptions) {
	spec := child(template, "spec")
	fillZero(spec, "dnsPolicy", string(corev1.DNSClusterFirst))
	fillZero(spec, "restartPolicy", string(corev1.RestartPolicyAlways))
	fillZero(spec, "schedulerName", corev1.DefaultSchedulerName)
	fillNull(spec, "securityContext", Tree{})
	fillNull(spec, "terminationGracePeriodSeconds", int64(30))
	roundUp(child(spec, "overhead"))

	hostPorts := options.HostPorts && spec["hostNetwork"] == true
	for _, container := range children(spec, "containers") {
		fillZero(container, "imagePullPolicy", string(corev1.PullAlways))
		defaultContainer(container, hostPorts)
	}
	for _, container := range children(spec, "initContainers") {
		image, _ := container["image"].(string)
		fillZero(container, "imagePullPolicy", string(pullPolicyByTag(image)))
		defaultContainer(container, hostPorts)
	}
	for _, volume := range children(spec, "volumes") {
		defaultVolume(volume)
	}
}

// DefaultSidecars fills in the containers and volumes of a SidecarSet's spec.
func DefaultSidecars(spec Tree) {
	for _, container := range append(children(spec, "containers"), children(spec, "initContainers")...) {
		image, _ := container["image"].(string)
		fillZero(container, "imagePullPolicy", string(pullPolicyByTag(image)))
		fillNull(container, "resources", Tree{})
		// A sidecar's startupProbe has never had defaults, and they would change its hash.
		startup, given := container["startupProbe"]
		delete(container, "startupProbe")
		if defaultContainer(container, false); given {
			container["startupProbe"] = startup
		}
	}
	for _, volume := range children(spec, "volumes") {
		defaultVolume(volume)
	}
}

// DefaultClaim fills in a claim template.
func DefaultClaim(claim Tree) {
	fillNull(claim, "status", Tree{})
	fillZero(child(claim, "status"), "phase", string(corev1.ClaimPending))
	roundUp(child(claim, "status", "capacity"))
	roundUp(child(claim, "spec", "resources", "limits"))
	roundUp(child(claim, "spec", "resources", "requests"))
}

func defaultContainer(container Tree, hostPorts bool) {
	fillZero(container, "terminationMessagePath", corev1.TerminationMessagePathDefault)
	fillZero(container, "terminationMessagePolicy", string(corev1.TerminationMessageReadFile))
	for _, port := range children(container, "ports") {
		fillZero(port, "protocol", string(corev1.ProtocolTCP))
		if number, ok := port["containerPort"].(int64); ok && hostPorts {
			fillZero(port, "hostPort", number)
		}
	}
	for _, variable := range children(container, "env") {
		fillZero(child(variable, "valueFrom", "fieldRef"), "apiVersion", "v1")
	}
	roundUp(child(container, "resources", "limits"))
	roundUp(child(container, "resources", "requests"))
	for _, name := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		probe := child(container, name)
		fillZero(probe, "timeoutSeconds", int64(1))
		fillZero(probe, "periodSeconds", int64(10))
		fillZero(probe, "successThreshold", int64(1))
		fillZero(probe, "failureThreshold", int64(3))
		defaultHTTPGet(probe)
	}
	defaultHTTPGet(child(container, "lifecycle", "postStart"))
	defaultHTTPGet(child(container, "lifecycle", "preStop"))
}

func defaultHTTPGet(handler Tree) {
	fillZero(child(handler, "httpGet"), "path", "/")
	fillZero(child(handler, "httpGet"), "scheme", string(corev1.URISchemeHTTP))
}

func pullPolicyByTag(image string) corev1.PullPolicy {
	if named, err := reference.ParseNormalizedNamed(image); err == nil {
		if tagged, ok := reference.TagNameOnly(named).(reference.Tagged); ok && tagged.Tag() == "latest" {
			return corev1.PullAlways
		}
	}
	return corev1.PullIfNotPresent
}

func defaultVolume(volume Tree) {
	if !hasSource(volume) {
		volume["emptyDir"] = Tree{}
	}
	fillNull(child(volume, "hostPath"), "type", "")
	for _, source := range []string{"secret", "configMap", "downwardAPI", "projected"} {
		fillNull(child(volume, source), "defaultMode", int64(0o644))
	}
	defaultDownwardAPI(volume)
	for _, source := range children(child(volume, "projected"), "sources") {
		defaultDownwardAPI(source)
		fillNull(child(source, "serviceAccountToken"), "expirationSeconds", int64(3600))
	}
}

// hasSource takes any other field for a source: a newer Kubernetes has more.
func hasSource(volume Tree) bool {
	for key, value := range volume {
		if key != "name" && value != nil {
			return true
		}
	}
	return false
}

func defaultDownwardAPI(source Tree) {
	for _, item := range children(child(source, "downwardAPI"), "items") {
		fillZero(child(item, "fieldRef"), "apiVersion", "v1")
	}
}

// roundUp rewrites only the quantities that are finer than 1m.
func roundUp(quantities Tree) {
	for name, written := range quantities {
		var quantity resource.Quantity
		encoded, err := json.Marshal(written)
		if err == nil && json.Unmarshal(encoded, &quantity) == nil && !quantity.RoundUp(resource.Milli) {
			quantities[name] = quantity.String()
		}
	}
}

// fillZero sets a field for which Kubernetes reads 0 or "" as unset.
func fillZero[T string | int64](object Tree, key string, value T) {
	var zero T
	if object != nil && (object[key] == nil || object[key] == zero) {
		object[key] = value
	}
}

// fillNull sets a field for which 0 or "" is a value of its own.
func fillNull[T string | int64 | Tree](object Tree, key string, value T) {
	if object != nil && object[key] == nil {
		object[key] = value
	}
}

// child returns the object at a path, or nil.
func child(object Tree, path ...string) Tree {
	for _, key := range path {
		object, _ = object[key].(Tree)
	}
	return object
}

// children returns the objects in a list.
func children(object Tree, key string) []Tree {
	items, _ := object[key].([]any)
	var trees []Tree
	for _, item := range items {
		if tree, ok := item.(Tree); ok {
			trees = append(trees, tree)
		}
	}
	return trees
}
