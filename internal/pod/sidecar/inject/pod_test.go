package inject

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/pod/sidecar/record"
	. "refit.dev/refit/internal/pod/sidecar/sidecartest"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// try names the sets a, b, c... It also checks that a second pass changes nothing.
func try(t *testing.T, podText string, specs ...string) (*corev1.Pod, []string, error) {
	t.Helper()
	pod := Parse[corev1.Pod](t, "{"+podText+"}")
	var chosen []Choice
	for i, fields := range specs {
		set := Set(t, string(rune('a'+i)), fields)
		chosen = append(chosen, Choice{set.Name, set.Latest})
	}
	warnings, err := Into(pod, chosen, false, noon)
	if err == nil {
		again := pod.DeepCopy()
		_, err = Into(again, chosen, false, noon.Add(time.Hour))
		Equal(t, "after a second pass", pod, again)
	}
	return pod, warnings, err
}

func into(t *testing.T, podText string, specs ...string) *corev1.Pod {
	t.Helper()
	pod, warnings, err := try(t, podText, specs...)
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	return pod
}

func names(containers []corev1.Container) string {
	var all []string
	for _, container := range containers {
		all = append(all, container.Name)
	}
	return strings.Join(all, " ")
}

const plainPod = `spec: {containers: [{name: app}]}`

func TestSidecarsTakeTheirPlaces(t *testing.T) {
	pod := into(t, `spec: {initContainers: [{name: own}], containers: [{name: app}, {name: twin, image: mine}, {name: last}]}`,
		`containers: [{name: z}, {name: tail, podInjectPolicy: AfterAppContainer}, {name: twin, image: theirs}], initContainers: [{name: i3}, {name: i2, podInjectPolicy: BeforeAppContainer}]`,
		`containers: [{name: b}], initContainers: [{name: i1}, {name: i0, restartPolicy: Always}]`)
	Equal(t, "containers", "z b app twin last tail", names(pod.Spec.Containers))
	Equal(t, "init containers", "i2 own i0 i1 i3", names(pod.Spec.InitContainers))
	Equal(t, "the namesake's image", "theirs", record.Container(pod, "twin").Image)
	entries, _ := record.Entries(pod, record.HashAnnotation)
	Equal(t, "tracked", [][]string{{"tail", "twin", "z"}, {"b", "i0"}}, [][]string{entries["a"].Sidecars, entries["b"].Sidecars})

	pod = Parse[corev1.Pod](t, plainPod)
	_, err := Into(pod, []Choice{{"a", Set(t, "a", `containers: [{name: z}, {name: b}]`).Latest}}, true, noon)
	Equal(t, "sorted by name", "b z app<nil>", fmt.Sprint(names(pod.Spec.Containers), err))
}

func TestAnnotationsHaveTheirExactForm(t *testing.T) {
	const fields = `initContainers: [{name: once}]`
	pod, latest := into(t, `metadata: {annotations: {kruise.io/sidecarset-injected-list: other}}, `+plainPod, fields), Set(t, "a", fields).Latest
	const entry = `{"a":{"updateTimestamp":"2026-01-02T12:00:00Z","hash":%q,"sidecarSetName":"a","sidecarList":[]%s}}`
	Equal(t, "annotations", map[string]string{
		record.InjectedAnnotation:         "a,other",
		record.HashAnnotation:             fmt.Sprintf(entry, latest.Hash, `,"controllerRevision":"`+latest.Revision+`"`),
		record.HashWithoutImageAnnotation: fmt.Sprintf(entry, latest.HashWithoutImage, ""),
	}, pod.Annotations)
}

func TestEnvMountsAndDevicesAreShared(t *testing.T) {
	pod := into(t, `metadata: {labels: {main: app}}, spec: {volumes: [{name: conf, hostPath: {path: /own}}], imagePullSecrets: [{name: one}, {name: one}], containers: [
		{name: app, env: [{name: B, value: b}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: OWN, value: app}, {name: DIR, value: d}],
		 volumeMounts: [{name: logs, mountPath: /logs, subPathExpr: "$(DIR)/$(B)"}, {name: other, mountPath: /conf}], volumeDevices: [{name: disk, devicePath: /dev/x}]},
		{name: foreign, env: [{name: IS_INJECTED, value: "true"}], volumeMounts: [{name: private, mountPath: /private}]}]}`,
		`imagePullSecrets: [{name: two}, {name: one}], volumes: [{name: conf}, {name: unused}, {name: scratch}], containers: [{name: side,
		env: [{name: OWN, value: side}], volumeMounts: [{name: conf, mountPath: /conf}, {name: scratch, mountPath: /tmp}],
		shareVolumePolicy: {type: enabled}, shareVolumeDevicePolicy: {type: enabled}, transferEnv: [
			{sourceContainerName: foreign, sourceContainerNameFrom: {fieldRef: {fieldPath: "metadata.labels['main']"}}, envName: B, envNames: [OWN, A, MISSING]},
			{sourceContainerName: nobody, envName: DIR}]}]`)
	side := pod.Spec.Containers[0]
	Equal(t, "the sidecar", Parse[corev1.Container](t, `{env: [{name: OWN, value: side}, {name: IS_INJECTED, value: "true"},
		{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B, value: b}, {name: DIR, value: d}],
		volumeMounts: [{name: conf, mountPath: /conf}, {name: scratch, mountPath: /tmp}, {name: logs, mountPath: /logs, subPathExpr: "$(DIR)/$(B)"}],
		volumeDevices: [{name: disk, devicePath: /dev/x}]}`), &corev1.Container{Env: side.Env, VolumeMounts: side.VolumeMounts, VolumeDevices: side.VolumeDevices})
	Equal(t, "the pod", Parse[corev1.PodSpec](t, `{volumes: [{name: conf, hostPath: {path: /own}}, {name: scratch, emptyDir: {}}], imagePullSecrets: [{name: one}, {name: two}]}`),
		&corev1.PodSpec{Volumes: pod.Spec.Volumes, ImagePullSecrets: pod.Spec.ImagePullSecrets})
}

func TestAHotUpgradeContainerBecomesTwoSlots(t *testing.T) {
	pod := into(t, plainPod, `containers: [{name: c, image: real, upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: empty}}]`)
	Equal(t, "containers", "c-1 c-2 app", names(pod.Spec.Containers))
	Equal(t, "images", []string{"real", "empty"}, []string{pod.Spec.Containers[0].Image, pod.Spec.Containers[1].Image})
	Equal(t, "env", *Parse[[]corev1.EnvVar](t, `[{name: IS_INJECTED, value: "true"},
		{name: SIDECARSET_VERSION, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.annotations['version.sidecarset.kruise.io/c-2']"}}},
		{name: SIDECARSET_VERSION_ALT, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.annotations['versionalt.sidecarset.kruise.io/c-2']"}}}]`), pod.Spec.Containers[1].Env)
	Equal(t, "the working slot", `{"c":"c-1"}`, pod.Annotations[record.WorkingAnnotation])
}

func policy(mode, rest string) string {
	return `containers: [{name: side, resourcesPolicy: {targetContainersMode: ` + mode + `, ` + rest + `}}]`
}

func TestResourcesFollowThePods(t *testing.T) {
	const pod = `spec: {containers: [{name: app, resources: {limits: {cpu: 200m, memory: 1Gi}, requests: {memory: 512Mi}}}, {name: side, resources: {limits: {cpu: 9}}}],
		initContainers: [{name: once, resources: {limits: {cpu: 9}}}, {name: native, restartPolicy: Always, resources: {limits: {cpu: 400m}}}]}`
	const expressions = `resourcesExpr: {limits: {cpu: "max(cpu*50%, 100m)", memory: memory/2}, requests: {memory: memory/4}}`
	for fields, want := range map[string]string{
		policy("sum", expressions):                                   `{limits: {cpu: 300m}, requests: {memory: 128Mi}}`,
		policy("max", expressions):                                   `{limits: {cpu: 200m}, requests: {memory: 128Mi}}`,
		policy("sum", `targetContainersNameRegex: pp, `+expressions): `{limits: {cpu: 100m, memory: 512Mi}, requests: {memory: 128Mi}}`,
	} {
		Equal(t, fields, *Parse[corev1.ResourceRequirements](t, want), record.Container(into(t, pod, fields), "side").Resources)
	}
}

func TestARefusalNamesTheSetAndTheField(t *testing.T) {
	const windows, linux = `spec: {os: {name: windows}, containers: [{name: app}]}`, `spec: {os: {name: linux}, containers: [{name: app}]}`
	for _, c := range []struct{ pod, fields, want string }{
		{windows, `containers: [{name: s, securityContext: {runAsUser: 0}}]`, "spec.containers[0].securityContext.runAsUser: Forbidden: cannot be set for a windows pod"},
		{windows, `initContainers: [{name: s, securityContext: {capabilities: {}}}]`, "spec.initContainers[0].securityContext.capabilities"},
		{windows, `containers: [{name: s, lifecycle: {stopSignal: SIGUSR1}}]`, "spec.containers[0].lifecycle.stopSignal"},
		{linux, `containers: [{name: s, securityContext: {windowsOptions: {}}}]`, "spec.containers[0].securityContext.windowsOptions"},
		{`spec: {containers: [{name: app, securityContext: {windowsOptions: {hostProcess: true}}}]}`, `containers: [{name: s}]`, "spec.containers[0].securityContext.windowsOptions.hostProcess"},
		{plainPod, policy("sum", `targetContainersNameRegex: nothing, resourcesExpr: {}`), "no containers match"},
		{plainPod, policy("sum", `resourcesExpr: {requests: {memory: memory-1Mi}}`), "resourcesExpr.requests.memory"},
		{`spec: {containers: [{name: app, resources: {limits: {cpu: 1}}}]}`, policy("sum", `resourcesExpr: {limits: {cpu: cpu}, requests: {cpu: "2"}}`), "more than the limit of 1"},
		{`spec: {containers: [{name: a, resources: {requests: {cpu: 1m}}}, {name: b, resources: {requests: {cpu: "1e999999999"}}}]}`, policy("sum", `resourcesExpr: {requests: {cpu: cpu}}`), "larger than"},
		{`metadata: {annotations: {kruise.io/sidecarset-hash: "[]"}}, ` + plainPod, `containers: [{name: s}]`, "annotation kruise.io/sidecarset-hash is unreadable"},
		{`metadata: {annotations: {k: text}}, ` + plainPod, `patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {k: "{}"}}]`, "spec.patchPodMetadata: annotation k"},
	} {
		if _, _, err := try(t, c.pod, c.fields); err == nil || !strings.HasPrefix(err.Error(), "SidecarSet a: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.fields, err, c.want)
		}
	}
	into(t, `spec: {os: {name: windows}, securityContext: {windowsOptions: {hostProcess: true}}, containers: [{name: app}]}`, `containers: [{name: s, securityContext: {runAsNonRoot: true}}]`)
}

func TestOfTwoSetsWithOneNameTheFirstWins(t *testing.T) {
	pod, warnings, err := try(t, plainPod, `containers: [{name: side, image: first}]`, `containers: [{name: more}, {name: side, image: second}]`)
	Equal(t, "error", nil, err)
	Equal(t, "the pod", []string{"side app", "first", "a"}, []string{names(pod.Spec.Containers), pod.Spec.Containers[0].Image, pod.Annotations[record.InjectedAnnotation]})
	Equal(t, "warnings", []string{"SidecarSet b is not injected: SidecarSet a also has a container side"}, warnings)
}

func FuzzInto(f *testing.F) {
	set := Set(f, "a", `containers: [{name: c, image: real, shareVolumePolicy: {type: enabled}, upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: e},
		transferEnv: [{sourceContainerNameFrom: {fieldRef: {fieldPath: "metadata.annotations['from']"}}, envName: A}]}]`)
	f.Add(`{"a":"old"}`, "app")
	f.Add(`{"a":{"hash":"`+set.Latest.Hash+`"}}`, "$(A)$($(")
	f.Fuzz(func(t *testing.T, recorded, text string) {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: text, VolumeMounts: []corev1.VolumeMount{{SubPathExpr: text}}}}}}
		pod.Annotations = map[string]string{"from": text, record.InjectedAnnotation: text, record.HashAnnotation: recorded, record.WorkingAnnotation: recorded}
		if _, err := Into(pod, []Choice{{"a", set.Latest}}, false, noon); err == nil && !carries(pod, Choice{"a", set.Latest}) {
			t.Errorf("admitted without its sidecar: %v", pod)
		}
	})
}
