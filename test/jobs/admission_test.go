package jobs

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func (s stage) refuses(object *unstructured.Unstructured, code int32, phrases ...string) {
	s.Helper()
	err := s.API.Create(s.Context(), object, client.DryRunAll)
	s.Refused(err, phrases...)
	if status, ok := errors.AsType[*apierrors.StatusError](err); !ok || status.ErrStatus.Code != code {
		s.Errorf("want code %d: %#v", code, err)
	}
}

func (s stage) has(object *unstructured.Unstructured, fields map[string]any) {
	s.Helper()
	for path, want := range fields {
		got, _, err := unstructured.NestedFieldNoCopy(object.Object, strings.Split("spec."+path, ".")...)
		s.Must(errors.Join(err, suite.Differs(path, want, got)))
	}
}

func TestBroadcastAdmission(t *testing.T) {
	s := parallelStage(t)
	template := "template: " + podTemplate("nodeSelector: {test: none}")
	for _, version := range []string{"v1alpha1", "v1beta1"} {
		s.has(s.create(s.manifest(version, "BroadcastJob", version, template)), map[string]any{
			"parallelism": int64(2147483647), "completionPolicy.type": "Always", "failurePolicy.type": "FailFast", "template.spec.dnsPolicy": "ClusterFirst",
		})
		for _, c := range [][]string{
			{"a.b", template, "metadata.name"},
			{strings.Repeat("a", 64), template, "63"},
			{"a", "template: {spec: {containers: [{name: a, image: a}]}}", "can only be Never or OnFailure"},
			{"a", "template: {metadata: {labels: {broadcastjob-name: a}}, spec: {restartPolicy: Never}}", "not allowed to preset", "spec.template.spec.containers"},
			{"a", "template: {spec: {containers: 1}}", "spec.template.spec.containers", "must be a list"},
			{"a", "completionPolicy: {type: Never, ttlSecondsAfterFinished: 1}, " + template, "can just work with Always"},
		} {
			s.refuses(s.manifest(version, "BroadcastJob", c[0], c[1]), http.StatusUnprocessableEntity, c[2:]...)
		}
	}
	s.create(s.manifest("v1beta1", "BroadcastJob", "odd", "parallelism: many, completionPolicy: {type: Soon}, failurePolicy: {type: Retry}, "+template))
	s.Must(suite.Lacks(s.Warnings(), "acts as 0", "acts as Always", "acts as Continue"))
}

func TestCronAdmission(t *testing.T) {
	s := parallelStage(t)
	const yearly = `schedule: "@yearly", `
	jobs := "template: {jobTemplate: {spec: {template: " + podTemplate("") + "}}}"
	pulls := func(spec string) string {
		return yearly + "template: {imageListPullJobTemplate: {spec: {" + spec + "}}}"
	}
	for _, c := range [][]string{
		{yearly + "template: {}", "must have one template"},
		{yearly + "template: {jobTemplate: {}, broadcastJobTemplate: {spec: {template: {}}}}", "can have only one template"},
		{yearly + "template: {jobTemplate: {spec: {template: {}}}}", "spec.template.jobTemplate.spec.template.spec.containers"},
		{yearly + "template: {jobTemplate: {spec: {backoffLimit: x}}}", "spec.template.jobTemplate.spec.backoffLimit"},
		{`schedule: "", ` + jobs, "cannot be empty"},
		{`schedule: "0 0 * * 7", ` + jobs, "spec.schedule"},
		{`schedule: "TZ=UTC", ` + jobs, "five fields"},
		{`schedule: "TZ=UTC @daily", timeZone: UTC, ` + jobs, "cannot use both timeZone field and TZ or CRON_TZ"},
		{yearly + "timeZone: local, " + jobs, "spec.timeZone"},
		{yearly + `timeZone: "", ` + jobs, "spec.timeZone"},
		{yearly + "startingDeadlineSeconds: -1, failedJobsHistoryLimit: -1, " + jobs, "startingDeadlineSeconds", "failedJobsHistoryLimit"},
		{"concurrencyPolicy: Allow, " + pulls("images: [a]"), "Replace or Forbid"},
		{pulls("images: [a, a], selector: {}, podSelector: {}"), "spec.template.imageListPullJobTemplate.spec.images[1]", "both selector and podSelector"},
		{pulls("images: [a], completionPolicy: {type: Never}"), "should be Always"},
		{pulls("images: [a], completionPolicy: {ttlSecondsAfterFinished: 1, activeDeadlineSeconds: 86401}"), "ttlSecondsAfterFinished", "86400"},
		{pulls("images: [a], completionPolicy: {activeDeadlineSeconds: 599}"), "pullPolicy.timeoutSeconds"},
	} {
		s.refuses(s.manifest("v1beta1", "AdvancedCronJob", "a", c[0]), http.StatusUnprocessableEntity, c[1:]...)
	}
	s.create(s.manifest("v1beta1", "AdvancedCronJob", strings.Repeat("a", 53), `schedule: "0 0 30 2 *", `+jobs))
	s.Must(suite.Lacks(s.Warnings(), "at most 52", "no date that exists"))

	images := s.create(s.manifest("v1beta1", "AdvancedCronJob", "images", pulls("images: [a]")))
	const pull = "template.imageListPullJobTemplate.spec."
	s.has(images, map[string]any{
		"concurrencyPolicy": "Replace", pull + "completionPolicy.type": "Always", pull + "pullPolicy.timeoutSeconds": int64(600),
		pull + "pullPolicy.backoffLimit": int64(3), pull + "imagePullPolicy": "IfNotPresent",
	})
	s.Patch(images, "spec: {template: {imageListPullJobTemplate: {spec: {images: [b]}}}}")

	const immutable = "updates to advancedcronjob spec for fields other than"
	s.Refused(s.TryPatch(images, "spec: {template: {imageListPullJobTemplate: null, jobTemplate: {spec: {template: "+podTemplate("")+"}}}}"), immutable)
	for key, template := range map[string]string{"jobTemplate": jobs, "broadcastJobTemplate": idleJobs()} {
		cron := s.create(s.manifest("v1alpha1", "AdvancedCronJob", strings.ToLower(key), yearly+template))
		s.has(cron, map[string]any{
			"paused": false, "concurrencyPolicy": "Allow", "successfulJobsHistoryLimit": int64(3), "failedJobsHistoryLimit": int64(1),
			"template." + key + ".spec.template.spec.dnsPolicy": "ClusterFirst",
		})
		s.Refused(s.TryPatch(cron, "spec: {template: {"+key+": {spec: {parallelism: 2}}}}"), immutable)
		// A manifest that is applied again lacks the defaults, and a typed client spells empty fields its own way.
		s.Patch(cron, `spec: {schedule: "0 0 2 1 *", `+template+"}")
		var typed v1beta1.AdvancedCronJob
		s.Eventually(func() error {
			s.Get(cron.GetName(), &typed)
			typed.Spec.Paused = new(true)
			return s.API.Update(s.Context(), &typed)
		})
	}
}

func TestEphemeralAdmission(t *testing.T) {
	s := parallelStage(t)
	for _, c := range [][]string{
		{"{}", "ephemeralContainers[0].name", "ephemeralContainers[0].image", "ephemeralContainers[0].imagePullPolicy", "ephemeralContainers[0].terminationMessagePolicy"},
		{"{" + debugger + "}, {" + debugger + "}", "ephemeralContainers[1].name: Duplicate"},
		{`{name: A_, image: " a"}`, "RFC 1123", "whitespace"},
		{"{" + debugger + ", ports: [{containerPort: 1}], resources: {limits: {cpu: 1}}, lifecycle: {}}", "ports: Forbidden: cannot be set for an Ephemeral Container", "resources", "lifecycle"},
		{"{" + debugger + ", volumeMounts: [{name: a, mountPath: /a, subPath: a}]}", "volumeMounts[0].subPath"},
		{"{" + debugger + `, env: [{name: "a=b"}], securityContext: {runAsUser: -1}}`, "ephemeralContainers[0].env[0].name", "ephemeralContainers[0].securityContext.runAsUser"},
		{"{" + debugger + ", command: sh}", "ephemeralContainers[0].command", "must be a list"},
	} {
		s.refuses(s.manifest("v1alpha1", "EphemeralJob", "a", "selector: {}, template: {ephemeralContainers: ["+c[0]+"]}"), http.StatusBadRequest, c[1:]...)
	}
	s.create(s.manifest("v1alpha1", "EphemeralJob", "a", "replicas: -1, selector: {}, template: {ephemeralContainers: [{"+debugger+", targetContainerName: app, volumeMounts: [{name: a, mountPath: /a}]}]}"))
}
