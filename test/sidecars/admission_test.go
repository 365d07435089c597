package sidecars

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/suite"
)

func (s *scene) invalid(err error, phrases ...string) {
	s.Helper()
	s.RefusedAs(err, http.StatusUnprocessableEntity, phrases...)
}

func (s *scene) trySet(metadata, spec string) error {
	return api.Create(s.Context(), s.object(kindSet, "metadata: {"+metadata+"}, spec: {"+spec+"}"), client.DryRunAll)
}

func TestAnInvalidSetIsRefusedByField(t *testing.T) {
	s := parallel(t)
	with := func(fields string) string {
		return selected + `, containers: [{name: side, image: "side:1", ` + fields + `}]`
	}
	policy := func(expressions string) string {
		return with(`resourcesPolicy: {targetContainersMode: sum, resourcesExpr: {` + expressions + `}}`)
	}
	valid := with(``)
	for spec, want := range map[string]string{
		side("1"):                                        "spec.selector: Required",
		valid + `, namespaceSelector: {}`:                "spec.namespaceSelector",
		valid + `, customVersion: "a b"`:                 "spec.customVersion",
		valid + `, volumes: {name: v}`:                   "spec.volumes: Invalid value: must be a list",
		selected:                                         "spec.containers: Required",
		with(`env: [{name: A, value: 1}]`):               "spec.containers[0].env[0].value",
		with(`podInjectPolicy: Beside`):                  "spec.containers[0].podInjectPolicy",
		with(`shareVolumePolicy: {type: x}`):             "spec.containers[0].shareVolumePolicy.type",
		with(`volumeMounts: [{name: v, mountPath: /v}]`): "spec.containers[0].volumeMounts[0].name: Not found",
		with(`transferEnv: [{sourceContainerNameFrom: {fieldRef: {fieldPath: spec.x}}}]`):                                                "transferEnv[0].sourceContainerNameFrom.fieldRef",
		with(`upgradeStrategy: {upgradeType: HotUpgrade}`):                                                                               "hotUpgradeEmptyImage: Required",
		strings.Replace(with(`upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: e}`), "side", strings.Repeat("s", 62), 1): "at most 61",
		policy(``):                             "resourcesExpr: Required",
		policy(`limits: {cpu: cpu*cpu}`):       "limits.cpu",
		policy(`requests: {memory: MEMORY*2}`): "requests.memory",
		selected + `, initContainers: [{name: i, image: i, restartPolicy: Always}]`:  "state NotUpdate",
		valid + `, updateStrategy: {partition: 0%, selector: {matchLabels: {a: b}}}`: "partition and selector",
		valid + `, updateStrategy: {maxUnavailable: -1}`:                             "spec.updateStrategy.maxUnavailable",
		valid + `, updateStrategy: {partition: 1.5%}`:                                "spec.updateStrategy.partition",
		valid + `, updateStrategy: {scatterStrategy: [{key: "", value: a}]}`:         "scatterStrategy[0].key",
		valid + `, injectionStrategy: {revision: {}}`:                                "give revisionName or customVersion",
		valid + `, injectionStrategy: {revision: {customVersion: v9}}`:               "no such revision",
		valid + `, patchPodMetadata: [{annotations: {k: a}}, {annotations: {k: b}}]`: "list each key once",
	} {
		s.invalid(s.trySet(``, spec), want)
	}
	s.invalid(s.trySet(`name: dotted.name`, valid), "metadata.name")
	for _, spec := range []string{
		policy(`limits: {memory: memory-100Mi}`),
		valid + `, updateStrategy: {maxUnavailable: 0, partition: 200%}`,
		selected + `, updateStrategy: {type: NotUpdate}, initContainers: [{name: i, image: i, restartPolicy: Always}]`,
		with(`securityContext: {windowsOptions: {hostProcess: true}}`),
	} {
		s.Must(s.trySet(``, spec))
	}
	s.warned(func(c client.Client) error {
		return c.Create(s.Context(), s.object(kindSet, `spec: {`+with(`imagePolicy: x`)+`, updateStrategy: {type: Never}}`), client.DryRunAll)
	}, "spec.updateStrategy.type: supported values", `unknown field "containers[0].imagePolicy" is not injected`)
}

func TestAnUpdateMayRemoveContainersButNotAddOrRetypeThem(t *testing.T) {
	s := parallel(t)
	s.createSet(`containers: [{name: a, image: a}, {name: b, image: b}]`)
	s.invalid(s.tryPatch(s.set(), `spec: {containers: [{name: a, image: a}, {name: c, image: c}]}`), "spec.containers[1].name", "cannot be added")
	s.invalid(s.tryPatch(s.set(), `spec: {containers: [{name: a, image: a, upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: e}}]}`), "upgradeType")
	s.patchSet(`containers: [{name: b, image: b}], initContainers: [{name: new, image: i}]`)
}

func TestSetsThatSelectTheSamePodsMustNotConflict(t *testing.T) {
	s := parallel(t)
	const mounting = `containers: [{name: %, image: i, volumeMounts: [{name: v, mountPath: /v}]}], volumes: `
	other, here := strings.Replace(mounting, "%", "other", 1), `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}, `
	s.createSet(here + strings.Replace(mounting, "%", "first", 1) + `[{name: v}]`)
	const rival, first = `name: NAME-rival`, `containers: [{name: first, image: i}]`
	s.invalid(s.trySet(rival, selected+", "+first), "container first is in conflict with SidecarSet "+s.name)
	s.invalid(s.trySet(rival, selected+", "+other+`[{name: v, hostPath: {path: /}}]`), "volume v is in conflict")
	s.Must(s.trySet(rival, selected+", "+other+`[{name: v, emptyDir: {}}]`))
	s.Must(s.trySet(rival, selected+`, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: elsewhere}}, `+first))
	s.warned(func(c client.Client) error {
		return c.Create(s.Context(), s.object(kindSet, `metadata: {`+rival+`}, spec: {selector: {matchExpressions: [{key: k, operator: Exists}]}, `+first+`}`), client.DryRunAll)
	}, "container first is in conflict")
}

func TestACanaryDisplacesItsBaseAndBothStayEditable(t *testing.T) {
	s := parallel(t)
	const metadata = `name: NAME-canary, annotations: {apps.kruise.io/sidecarset-canary: "true", apps.kruise.io/sidecarset-base: NAME}`
	spec := `selector: {matchLabels: {scene: NAME, canary: "true"}}, ` + side("2")
	s.invalid(s.trySet(metadata, spec), "create the base first", "state NotUpdate")
	s.createSet(side("1"))
	canary := s.create(kindSet, `metadata: {`+metadata+`}, spec: {updateStrategy: {type: NotUpdate}, `+spec+`}`)
	s.patchSet(`revisionHistoryLimit: 3`)
	s.invalid(s.tryPatch(canary, `metadata: {annotations: {apps.kruise.io/sidecarset-base: other}}`), "cannot be added or changed")

	s.create(kindPod, `metadata: {name: early, labels: {scene: NAME, canary: "true"}}, spec: {containers: [`+app+`]}`)
	suite.Same(s, "images", []string{"lab.test/side:2", "lab.test/side:1"}, []string{s.pod("early").Spec.Containers[0].Image, s.createPod("usual").Spec.Containers[0].Image})
}

func TestPatchesNeedTheWhitelistEvenThroughAPin(t *testing.T) {
	s := parallel(t)
	patching := func(key string) string { return side("1") + `, patchPodMetadata: [{annotations: {` + key + `: "7"}}]` }
	s.invalid(s.trySet(``, selected+", "+patching("oom-score")), "annotation oom-score is not allowed")
	settings := s.create("apiVersion: v1, kind: ConfigMap", `metadata: {name: kruise-configuration, namespace: kruise-system}, data: {SidecarSet_PatchPodMetadata_WhiteList:
		"\ufeff{\"Rules\": [{\"allowedAnnotationKeyExprs\": [\"^oom\"]},\r\n{\"selector\": {\"matchLabels\": {\"trusted\": \"true\"}}, \"allowedAnnotationKeyExprs\": [\"\"]}]}\r\n"}`)
	s.invalid(s.trySet(``, selected+", "+patching("other")), "annotation other is not allowed")
	s.Must(s.trySet(`labels: {trusted: "true"}`, selected+", "+patching("other")))
	s.start(1, patching("oom-score"))
	suite.Same(s, "the annotation", "7", s.pod("p0").Annotations["oom-score"])

	patched := s.set().Status.LatestRevision
	s.patchSet(`patchPodMetadata: null`)
	pin := `spec: {injectionStrategy: {revision: {revisionName: ` + patched + `}}}`
	s.Must(s.tryPatch(settings, `data: {SidecarSet_PatchPodMetadata_WhiteList: "{"}`))
	s.invalid(s.tryPatch(s.set(), pin), "SidecarSet_PatchPodMetadata_WhiteList of ConfigMap kruise-system/kruise-configuration is not the JSON expected")
	s.Must(api.Delete(s.Context(), settings))
	s.invalid(s.tryPatch(s.set(), pin), "spec.injectionStrategy.revision", "annotation oom-score is not allowed")
	s.invalid(s.trySet(`name: NAME-thief`, selected+`, containers: [{name: other, image: i}], injectionStrategy: {revision: {revisionName: `+patched+`}}`), "no such revision")
}

func TestAnAlphaManifestReadsBackAsWrittenAndAppliesWithoutChange(t *testing.T) {
	s := parallel(t)
	manifest := string(s.json(kindAlphaSet + `, metadata: {name: NAME, labels: {apps.kruise.io/sidecarset-custom-version: v1}}, spec: {namespace: NAME, ` + selected + `, ` + side("1") + `}`))
	for _, flags := range [][]string{{"--server-side"}, {"--server-side"}, nil} {
		s.kubectl(manifest, append([]string{"apply", "--filename", "-"}, flags...)...)
	}
	var alpha v1alpha1.SidecarSet
	s.get(s.name, &alpha)
	beta := s.set()
	suite.Same(s, "in v1alpha1", []string{s.name, "v1"}, []string{alpha.Spec.Namespace, alpha.Labels[pub.SidecarSetCustomVersionLabel]})
	suite.Same(s, "in v1beta1", []string{s.name, "v1"}, []string{beta.Spec.NamespaceSelector.MatchLabels["kubernetes.io/metadata.name"], beta.Spec.CustomVersion})
	suite.Same(s, "generation", 1, beta.Generation)
	suite.Same(s, "containers", "side app", namesOf(s.createPod("inside").Spec.Containers))
	outside := s.create(kindPod, `metadata: {namespace: default, labels: {scene: NAME}}, spec: {containers: [`+app+`]}`)
	containers, _, _ := unstructured.NestedSlice(outside.Object, "spec", "containers")
	suite.Same(s, "containers in another namespace", 1, len(containers))
}

func TestAStoredSetThatIsFaultyHarmsOnlyItsOwnPods(t *testing.T) {
	s := alone(t)
	const lenient = `containers: [{name: lenient, image: i, upgradeStrategy: {upgradeType: HotUpgrade}}]`
	var unchecked *unstructured.Unstructured
	s.withoutRefit(func() {
		s.create(kindSet, `metadata: {finalizers: [lab.test/hold]}, spec: {`+selected+`, containers: [{name: broken, image: [1]}], volumes: 5}`)
		unchecked = s.create(kindSet, `metadata: {name: NAME-lenient}, spec: {selector: {matchLabels: {scene: NAME-lenient}}, `+lenient+`}`)
	})
	s.waitsFor("InvalidSpec", "spec.containers[0].image")
	s.Eventually(func() error {
		err := api.Create(s.Context(), s.object(kindPod, `metadata: {labels: {scene: NAME}}, spec: {containers: [`+app+`]}`), client.DryRunAll)
		return suite.Lacks(fmt.Sprint(err), "SidecarSet "+s.name, "spec.containers[0].image")
	})
	alone(t).start(1, side("1"))
	s.warned(func(c client.Client) error {
		return c.Patch(s.Context(), unchecked, client.RawPatch(types.MergePatchType, s.json(`spec: {revisionHistoryLimit: 2}`)))
	}, "hotUpgradeEmptyImage")
	s.Must(api.Delete(s.Context(), s.set()))
	s.Must(s.tryPatch(s.set(), `metadata: {finalizers: null}`))
}
