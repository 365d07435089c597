// Package inplace decides what can change on a running pod, and takes a pod
// through such a change. All progress is kept on the pod, in the formats that
// OpenKruise uses, so any step can be repeated and either can resume it.
package inplace

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
)

// Rules says which kinds of change are switched on.
type Rules struct {
	// Resize lets cpu and memory change in place.
	Resize bool
	// RestartForEnv restarts containers whose env reads a changed label or
	// annotation. Without it such keys are plain metadata.
	RestartForEnv bool
}

// Change is the way from one template to another. The live pod plays no part
// in it, so injected sidecars and edits by hand survive.
type Change struct {
	containers containerChanges
	metadata   metadataChange
	obstacle   string
}

// containerChanges is, by container name, what has to be written.
type containerChanges struct {
	Images    map[string]string
	EnvKeys   map[string]envKeys
	Resources map[string]corev1.ResourceRequirements
}

var (
	imagePath    = regexp.MustCompile(`^containers\[\d+\]\.image$`)
	resourcePath = regexp.MustCompile(`^containers\[\d+\]\.resources\.(limits|requests)\.(cpu|memory)$`)
)

// Allow reports whether one difference between pod specs can be made in place.
func (r Rules) Allow(difference podtemplate.Difference) bool {
	return difference.Replaced && (imagePath.MatchString(difference.Path) || r.Resize && resourcePath.MatchString(difference.Path))
}

// Impossible is a change that cannot be made in place, for the given cause.
func Impossible(cause string) *Change { return &Change{obstacle: cause} }

// Compare finds the change between two templates.
func Compare(from, to *podtemplate.Template, rules Rules) *Change {
	for _, difference := range podtemplate.SpecDifferences(from, to) {
		switch {
		case rules.Allow(difference):
		case Rules{Resize: true}.Allow(difference):
			return Impossible(fmt.Sprintf("spec.template.spec.%s changes, and gate InPlaceWorkloadVerticalScaling is off", difference.Path))
		default:
			return Impossible(fmt.Sprintf("spec.template.spec.%s cannot change in place", difference.Path))
		}
	}
	if was, will := qosClass(&from.Spec), qosClass(&to.Spec); was != will {
		return Impossible(fmt.Sprintf("the QoS class would change from %s to %s", was, will))
	}

	change := &Change{containers: newContainerChanges(), metadata: diffMetadata(&from.ObjectMeta, &to.ObjectMeta)}
	for i := range to.Spec.Containers {
		was, will := &from.Spec.Containers[i], &to.Spec.Containers[i]
		if was.Image != will.Image {
			change.containers.Images[will.Name] = will.Image
		}
		if resized := diffResources(was.Resources, will.Resources); len(resized.Limits)+len(resized.Requests) > 0 {
			change.containers.Resources[will.Name] = resized
		}
		if keys, reads := change.metadata.keysReadBy(will); reads && rules.RestartForEnv {
			change.containers.EnvKeys[will.Name] = keys
		}
	}
	for _, keys := range change.containers.EnvKeys {
		change.metadata.omit(keys)
	}
	return change
}

// Possible reports whether the templates allow the change, whatever the pod.
func (c *Change) Possible() bool { return c.obstacle == "" }

// Obstacle says why the change cannot be made to this pod in place. It is empty
// if it can.
func (c *Change) Obstacle(pod *corev1.Pod) string {
	agentReports := func() bool {
		_, reports := pod.Annotations[pub.RuntimeContainersAnnotation]
		return reports
	}
	switch {
	case c.obstacle != "":
		return c.obstacle
	case len(c.containers.EnvKeys) > 0 && !podedit.HasGate(pod, pub.InPlaceUpdateReady):
		return "env reads a changed label or annotation, and the pod lacks the InPlaceUpdateReady gate"
	case len(c.containers.EnvKeys) > 0 && !agentReports():
		return "env reads a changed label or annotation, and no node agent is there to restart the container"
	case len(c.containers.Resources) > 0 && pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows:
		return "Windows pods cannot be resized"
	}
	return ""
}

// Summary says what changes, such as "image of app, metadata".
func (c *Change) Summary() string {
	var parts []string
	add := func(what string, containers []string) {
		if len(containers) > 0 {
			parts = append(parts, what+" of "+strings.Join(containers, " and "))
		}
	}
	add("image", slices.Sorted(maps.Keys(c.containers.Images)))
	add("resources", slices.Sorted(maps.Keys(c.containers.Resources)))
	add("env", slices.Sorted(maps.Keys(c.containers.EnvKeys)))
	if !c.metadata.empty() || len(parts) == 0 {
		parts = append(parts, "metadata")
	}
	return strings.Join(parts, ", ")
}

func newContainerChanges() containerChanges {
	return containerChanges{map[string]string{}, map[string]envKeys{}, map[string]corev1.ResourceRequirements{}}
}

// merge lays later changes over c, which must come from newContainerChanges.
func (c containerChanges) merge(later containerChanges) {
	maps.Copy(c.Images, later.Images)
	for name, keys := range later.EnvKeys {
		c.EnvKeys[name] = c.EnvKeys[name].with(keys)
	}
	for name, resized := range later.Resources {
		c.Resources[name] = withResources(c.Resources[name], resized)
	}
}

func (c containerChanges) concerns(name string) bool {
	_, image := c.Images[name]
	_, env := c.EnvKeys[name]
	_, resources := c.Resources[name]
	return image || env || resources
}

func (c containerChanges) empty() bool { return len(c.Images)+len(c.EnvKeys)+len(c.Resources) == 0 }

// owedBy keeps only what the pod has yet to be given.
func (c containerChanges) owedBy(pod *corev1.Pod) containerChanges {
	owed := newContainerChanges()
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		if image := c.Images[container.Name]; image != "" && image != container.Image {
			owed.Images[container.Name] = image
		}
		if keys, ok := c.EnvKeys[container.Name]; ok {
			owed.EnvKeys[container.Name] = keys
		}
		if resized, ok := c.Resources[container.Name]; ok && !hasResources(container.Resources, resized) {
			owed.Resources[container.Name] = resized
		}
	}
	return owed
}

// restartAny reports whether a container of the pod will restart.
func (c containerChanges) restartAny(pod *corev1.Pod) bool {
	return len(c.Images)+len(c.EnvKeys) > 0 || slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		return restartsOnResize(&container, c.Resources[container.Name])
	})
}
