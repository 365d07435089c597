package workloads

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

func TestEveryFaultIsNamedAtOnce(t *testing.T) {
	s := parallel(t)
	const manifest = `spec: {
		selector: {matchLabels: {app: db}}, progressDeadlineSeconds: -1,
		scaleStrategy: {podsToDelete: [nobody]},
		updateStrategy: {type: Sideways, partition: -1, maxSurge: some, scatterStrategy: [{key: "", value: a}]},
		volumeClaimTemplates: [{metadata: {name: data}}, {metadata: {name: Not_A_Name}}],
		template: {metadata: {annotations: {"a b": c}}, spec: {
			restartPolicy: Sometimes, activeDeadlineSeconds: 5, volumes: [{name: data}],
			containers: [{name: app, ports: [{containerPort: 70000}]}]}}}`
	want := []string{
		"spec.progressDeadlineSeconds",
		"spec.scaleStrategy.podsToDelete[0]",
		"spec.template.metadata.annotations",
		"spec.template.metadata.labels",
		"spec.template.spec.activeDeadlineSeconds",
		"spec.template.spec.containers[0].image",
		"spec.template.spec.containers[0].ports[0].containerPort",
		"spec.template.spec.restartPolicy",
		"spec.template.spec.volumes[0].name",
		"spec.updateStrategy.maxSurge",
		"spec.updateStrategy.partition",
		"spec.updateStrategy.scatterStrategy[0].key",
		"spec.updateStrategy.type",
		"spec.volumeClaimTemplates[1].metadata.name",
	}
	suite.Same(s, "fields", want, s.refusedAt(api.Create(s.Context(), s.manifest(manifest))))
	output, _ := s.tryApply(manifest)
	s.Says(output, want...)
}

func TestAFaultThatTheServerWouldCatchFirstHidesNoOther(t *testing.T) {
	s := parallel(t)
	refused := func(fields string) []string {
		return s.refusedAt(api.Create(s.Context(), s.manifest(`spec: {updateStrategy: {type: Sideways}, `+fields+`}`)))
	}
	suite.Same(s, "fields", []string{"spec.replicas", "spec.updateStrategy.type"}, refused(`replicas: -1`))
	suite.Same(s, "fields", []string{"spec.selector", "spec.updateStrategy.type"}, refused(`selector: null`))
	suite.Same(s, "fields", []string{"spec.template.metadata.labels", "spec.template.spec.containers", "spec.updateStrategy.type"}, refused(`template: null`))
	s.name = "Not_A_Name"
	suite.Same(s, "fields", []string{"metadata.name", "spec.updateStrategy.type"}, refused(``))
}

func TestATemplateOfTheWrongShapeIsNamedByPath(t *testing.T) {
	s := parallel(t)
	err := api.Create(s.Context(), s.manifest(`spec: {volumeClaimTemplates: {},
		template: {spec: {containers: [{name: app, image: a, env: [{name: PIN, value: 4711}]}]}}}`))
	suite.Same(s, "fields", []string{"spec.template.spec.containers[0].env[0].value", "spec.volumeClaimTemplates"}, s.refusedAt(err))
}

func TestHarmfulSettingsAreAdmittedWithWarnings(t *testing.T) {
	s := parallel(t)
	s.Says(s.apply(inBeta+`spec: {
		replicas: 0, revisionHistoryLimit: -1, progressDeadlineSeconds: 0,
		scaleStrategy: {maxUnavailable: 0, podsToDelete: [nobody]},
		updateStrategy: {rollingUpdate: {maxUnavailable: 12.5%}},
		template: {spec: {containers: [{name: app, image: a, comand: [sh]}]}}}`),
		"Warning: spec.revisionHistoryLimit", "Warning: spec.progressDeadlineSeconds", "Warning: spec.scaleStrategy.maxUnavailable",
		"Warning: spec.scaleStrategy.podsToDelete[0]", "Warning: spec.updateStrategy.rollingUpdate.maxUnavailable",
		`Warning: unknown field "spec.template.spec.containers[0].comand"`)
}

func TestAGoodManifestGetsDefaultsAndNoWarning(t *testing.T) {
	s := parallel(t)
	suite.Same(s, "output", "cloneset.apps.kruise.io/web created\n", s.apply(inBeta+`spec: {replicas: 0}`))
	suite.Same(s, "defaults", `10 {"enablePVCReuse":false} {"rollingUpdate":{"maxSurge":0,"maxUnavailable":"20%","partition":0,"podUpdatePolicy":"ReCreate"},"type":"RollingUpdate"} Always`,
		s.kubectl("get", "clone", "web", "--output",
			"jsonpath={.spec.revisionHistoryLimit} {.spec.scaleStrategy} {.spec.updateStrategy} {.spec.template.spec.containers[0].imagePullPolicy}"))
}

func TestAPolicyAgainstPodTemplatesDoesNotBarCloneSets(t *testing.T) {
	s := parallel(t)
	s.forbid("podtemplates", "CREATE", "false")
	s.Eventually(func() error {
		if output := s.apply(`spec: {replicas: 0}`, "--dry-run=server"); !strings.Contains(output, "Warning: spec.template: not checked") {
			return errors.New(output)
		}
		return nil
	})
}

func TestUpdatesThatAreRefused(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {updateStrategy: {type: InPlaceOnly}}`)
	stranger := s.add(`apiVersion: v1, kind: Pod, metadata: {name: stranger, labels: {app: web}}, spec: {containers: [{name: app, image: a}]}`)
	for patch, field := range map[string]string{
		`spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}}`: "spec.selector",
		`spec: {template: {spec: {hostname: other}}}`:                                     "spec.template.spec.hostname",
		`spec: {scaleStrategy: {podsToDelete: [` + stranger.GetName() + `]}}`:             "spec.scaleStrategy.podsToDelete[0]",
	} {
		suite.Same(s, patch, []string{field}, s.refusedAt(s.tryPatch(patch)))
	}
}

func TestAStoredInvalidSetCanBeTrimmedAndDeleted(t *testing.T) {
	s := parallel(t)
	s.create(inBeta + `metadata: {labels: {` + skipAdmission + `: ""}, finalizers: [lab.test/hold]},
		spec: {template: text, scaleStrategy: {podsToDelete: [a, b]}}`)
	s.patch(`metadata: {labels: null}`)
	suite.Same(s, "refused", []string{"spec.template"}, s.refusedAt(s.tryPatch(`spec: {replicas: 2}`)))
	s.patch(inBeta + `spec: {scaleStrategy: {podsToDelete: null}}`)
	set := s.set()
	s.Must(api.Delete(s.Context(), set))
	s.patch(`metadata: {finalizers: null}`)
	s.vanished(set)
}

func TestDeletionProtection(t *testing.T) {
	s := alone(t, setup{gates: "ResourcesDeletionProtection=true"})
	s.create(`metadata: {labels: {` + pub.DeleteProtectionLabel + `: Cascading}}`)
	err := api.Delete(s.Context(), s.set())
	if !apierrors.IsForbidden(err) {
		s.Fatalf("want status 403, got %v", err)
	}
	s.Says(err.Error(), "forbidden by ResourcesProtectionDeletion")
	s.scale(0)
	s.Must(api.Delete(s.Context(), s.set()))
}
