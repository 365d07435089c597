package probe

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
)

const (
	maxProbesPerMarker = 64
	maxBytesPerProbe   = 16 << 10
)

// reservedNames can be neither a probe's name nor its condition type.
var reservedNames = []corev1.PodConditionType{
	corev1.PodScheduled, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, pub.KruisePodReady, pub.InPlaceUpdateReady,
}

// reservedConditions are the other conditions that Kubernetes or Refit acts on.
var reservedConditions = []corev1.PodConditionType{
	corev1.PodReadyToStartContainers, corev1.DisruptionTarget, corev1.PodResizePending, corev1.PodResizeInProgress,
	corev1.AllContainersRestarting, "SidecarTerminated", "SidecarSetUpgradable", "refit.dev/CPUsPinned",
}

func checkSpec(spec *v1alpha1.PodProbeMarkerSpec) field.ErrorList {
	faults := rolloutvalidation.Selector(spec.Selector, field.NewPath("spec", "selector"))
	path := field.NewPath("spec", "probes")
	switch {
	case len(spec.Probes) == 0:
		return append(faults, field.Required(path, "give at least one probe"))
	case len(spec.Probes) > maxProbesPerMarker:
		return append(faults, field.TooMany(path, len(spec.Probes), maxProbesPerMarker))
	}
	names, conditions := map[string]bool{}, map[string]bool{}
	for i, probe := range spec.Probes {
		at := path.Index(i)
		if encodedSize(probe) > maxBytesPerProbe {
			faults = append(faults, field.Forbidden(at, fmt.Sprintf("a probe may take %d bytes as JSON; move a long script into the image", maxBytesPerProbe)))
			continue
		}
		if names[probe.Name] {
			faults = append(faults, field.Invalid(at.Child("name"), probe.Name, "must be unique in the marker"))
		}
		if probe.PodConditionType != "" && conditions[probe.PodConditionType] {
			faults = append(faults, field.Invalid(at.Child("podConditionType"), probe.PodConditionType, "must be unique in the marker"))
		}
		names[probe.Name], conditions[probe.PodConditionType] = true, true
		faults = slices.Concat(faults, checkNames(probe, at), checkHandler(probe.Probe.ProbeHandler, at.Child("probe")),
			checkNumbers(probe.Probe, at.Child("probe")), checkMarks(probe, at))
	}
	return faults
}

func checkNames(probe v1alpha1.PodContainerProbe, path *field.Path) (faults field.ErrorList) {
	switch {
	case probe.Name == "":
		faults = append(faults, field.Required(path.Child("name"), "name the probe"))
	case strings.Contains(probe.Name, separator):
		faults = append(faults, field.Invalid(path.Child("name"), probe.Name, "must not contain "+separator))
	case slices.Contains(reservedNames, corev1.PodConditionType(probe.Name)):
		faults = append(faults, field.Invalid(path.Child("name"), probe.Name, "this name is reserved; choose another"))
	}
	if probe.ContainerName == "" {
		faults = append(faults, field.Required(path.Child("containerName"), "name the container to probe"))
	}
	return faults
}

func checkHandler(handler corev1.ProbeHandler, path *field.Path) (faults field.ErrorList) {
	given := 0
	if handler.Exec != nil {
		given++
		if len(handler.Exec.Command) == 0 {
			faults = append(faults, field.Required(path.Child("exec", "command"), "give the program and its arguments"))
		}
	}
	if handler.HTTPGet != nil {
		given++
		faults = append(faults, checkHTTP(handler.HTTPGet, path.Child("httpGet"))...)
	}
	if handler.TCPSocket != nil {
		given++
		faults = append(faults, checkTarget(handler.TCPSocket.Host, handler.TCPSocket.Port, path.Child("tcpSocket"))...)
	}
	switch {
	case given == 0:
		faults = append(faults, field.Required(path, "must specify a handler type: exec, httpGet or tcpSocket; grpc is not run"))
	case given > 1:
		faults = append(faults, field.Forbidden(path, "may not specify more than 1 handler type; make a probe for each"))
	}
	return faults
}

func checkTarget(host string, port intstr.IntOrString, path *field.Path) (faults field.ErrorList) {
	if host != "" {
		faults = append(faults, field.Invalid(path.Child("host"), host, "host field in probes is not allowed; remove it, and the probe goes to the pod's IP"))
	}
	problems := validation.IsValidPortNum(int(port.IntVal))
	if port.Type == intstr.String {
		problems = validation.IsValidPortName(port.StrVal)
	}
	for _, problem := range problems {
		faults = append(faults, field.Invalid(path.Child("port"), port, problem))
	}
	return faults
}

func checkHTTP(get *corev1.HTTPGetAction, path *field.Path) field.ErrorList {
	faults := checkTarget(get.Host, get.Port, path)
	if get.Path == "" {
		faults = append(faults, field.Required(path.Child("path"), "give a path, such as /"))
	} else if _, err := url.Parse(get.Path); err != nil {
		faults = append(faults, field.Invalid(path.Child("path"), get.Path, "must be the path of a URL; escape special characters, % as %25"))
	}
	if schemes := []corev1.URIScheme{corev1.URISchemeHTTP, corev1.URISchemeHTTPS}; get.Scheme != "" && !slices.Contains(schemes, get.Scheme) {
		faults = append(faults, field.NotSupported(path.Child("scheme"), get.Scheme, schemes))
	}
	for i, header := range get.HTTPHeaders {
		for _, problem := range validation.IsHTTPHeaderName(header.Name) {
			faults = append(faults, field.Invalid(path.Child("httpHeaders").Index(i).Child("name"), header.Name, problem))
		}
	}
	return faults
}

func checkNumbers(probe corev1.Probe, path *field.Path) field.ErrorList {
	check := func(name string, value int32) field.ErrorList {
		return apivalidation.ValidateNonnegativeField(int64(value), path.Child(name))
	}
	return slices.Concat(check("initialDelaySeconds", probe.InitialDelaySeconds), check("timeoutSeconds", probe.TimeoutSeconds),
		check("periodSeconds", probe.PeriodSeconds), check("successThreshold", probe.SuccessThreshold), check("failureThreshold", probe.FailureThreshold))
}

func checkMarks(probe v1alpha1.PodContainerProbe, path *field.Path) (faults field.ErrorList) {
	if probe.PodConditionType != "" {
		faults = checkConditionType(probe.PodConditionType, path.Child("podConditionType"))
	} else if len(probe.MarkerPolicy) == 0 {
		faults = append(faults, field.Required(path, "give podConditionType or markerPolicy, or the result would show nowhere"))
	}
	seen := map[v1alpha1.ProbeState]bool{}
	for i, policy := range probe.MarkerPolicy {
		at := path.Child("markerPolicy").Index(i)
		if seen[policy.State] {
			faults = append(faults, field.Invalid(at.Child("state"), policy.State, "must be unique in the probe; merge the policies"))
		}
		seen[policy.State] = true
		faults = append(faults, checkPolicy(policy, at)...)
	}
	return faults
}

func checkConditionType(kind string, path *field.Path) field.ErrorList {
	if t := corev1.PodConditionType(kind); slices.Contains(reservedNames, t) || slices.Contains(reservedConditions, t) {
		return field.ErrorList{field.Invalid(path, kind, "this condition is reserved; use a type of your own, and list it in the pod's readinessGates to affect readiness")}
	}
	return metav1validation.ValidateLabelName(kind, path)
}

func checkPolicy(policy v1alpha1.ProbeMarkerPolicy, path *field.Path) field.ErrorList {
	faults := slices.Concat(metav1validation.ValidateLabels(policy.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(policy.Annotations, path.Child("annotations")))
	if states := []v1alpha1.ProbeState{v1alpha1.ProbeSucceeded, v1alpha1.ProbeFailed}; !slices.Contains(states, policy.State) {
		faults = append(faults, field.NotSupported(path.Child("state"), policy.State, states))
	}
	if len(policy.Labels)+len(policy.Annotations) == 0 {
		faults = append(faults, field.Required(path, "give labels or annotations"))
	}
	return faults
}
