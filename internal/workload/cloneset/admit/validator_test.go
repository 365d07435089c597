package admit

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/workload/review"
)

// These tests cover the local rules. test/workloads covers those that need a
// real API server's answer.

const valid = `
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "app:1", resources: {limits: {cpu: 1}}}]}`

func validWith(patch string) []byte {
	return must(jsonpatch.MergePatch(jsonOf(valid), jsonOf("{"+patch+"}")))
}

// validate runs against a server that gives one answer to every request.
func validate(t *testing.T, gates string, answer int, request admission.Request) admission.Response {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(answer) }))
	defer server.Close()
	return must(Kind().Validator(review.Options{Gates: must(features.Parse(gates)), Config: &rest.Config{Host: server.URL}})).Handle(t.Context(), request)
}

// expectLines matches lines against "path: phrase", in order.
func expectLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	matches := len(got) == len(want)
	for i := 0; matches && i < len(want); i++ {
		path, phrase, _ := strings.Cut(want[i], ": ")
		matches = strings.HasPrefix(got[i], path+": ") && strings.Contains(got[i], phrase)
	}
	if !matches {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

type verdictTest struct {
	version, gates string
	// old and patch are merge patches for a valid set. Without old it is created.
	old, patch       string
	faults, warnings []string
}

func (test verdictTest) run(t *testing.T) {
	var old []byte
	if test.old != "" {
		old = validWith(test.old)
	}
	response := validate(t, test.gates, http.StatusCreated, requestFor(test.version, validWith(test.patch), old))
	var faults []string
	if !response.Allowed {
		if response.Result.Code != http.StatusUnprocessableEntity {
			t.Fatalf("refused with %v", response.Result)
		}
		for _, cause := range response.Result.Details.Causes {
			faults = append(faults, cause.Field+": "+cause.Message)
		}
	}
	expectLines(t, "faults", faults, test.faults)
	expectLines(t, "warnings", response.Warnings, test.warnings)
}

func lines(each ...string) []string { return each }

const rollingPath = "spec.updateStrategy.rollingUpdate."

func rolling(fields string) string {
	return `spec: {updateStrategy: {rollingUpdate: {` + fields + `}}}`
}

func TestCreation(t *testing.T) {
	for name, test := range map[string]verdictTest{
		"valid":              {version: beta},
		"on delete in alpha": {version: alpha, patch: `spec: {updateStrategy: {type: OnDelete}}`},
		"surge alone":        {version: beta, patch: rolling(`maxUnavailable: 0, maxSurge: 1%`)},
		"large partition":    {version: beta, patch: rolling(`partition: 150%`)},
		"no budget, no pods": {version: alpha, patch: `spec: {replicas: 0, updateStrategy: {maxUnavailable: 0}, scaleStrategy: {maxUnavailable: 10%}}`},
		"no deadline":        {version: alpha, patch: `spec: {progressDeadlineSeconds: 2147483647, minReadySeconds: 2147483647}`},

		"negative replicas": {version: beta, patch: `spec: {replicas: -1}`, faults: lines("spec.replicas: greater than or equal to 0")},
		"empty selector":    {version: beta, patch: `spec: {selector: {matchLabels: null}}`, faults: lines("spec.selector: empty selector")},
		"other selector":    {version: beta, patch: `spec: {selector: {matchLabels: {app: db}}}`, faults: lines("spec.template.metadata.labels: does not match template")},
		"alpha type":        {version: alpha, patch: `spec: {updateStrategy: {type: RollingUpdate}}`, faults: lines("spec.updateStrategy.type: must be")},
		"beta type":         {version: beta, patch: `spec: {updateStrategy: {type: ReCreate}}`, faults: lines("spec.updateStrategy.type: must be")},
		"policy":            {version: beta, patch: rolling(`podUpdatePolicy: OnDelete`), faults: lines(rollingPath + "podUpdatePolicy: must be")},
		"no budget":         {version: beta, patch: rolling(`maxUnavailable: 0%`), faults: lines(rollingPath + "maxUnavailable: should not both be less than 1")},
		"surge in place":    {version: beta, patch: rolling(`podUpdatePolicy: InPlaceOnly, maxSurge: 1`), faults: lines(rollingPath + "maxSurge: can not use maxSurge")},
		"number too large":  {version: beta, patch: rolling(`partition: 99999999999`), faults: lines(rollingPath + "partition: int32")},
		"amounts": {
			version: alpha, patch: `spec: {updateStrategy: {partition: -1, maxUnavailable: "1", maxSurge: x}}`,
			faults: lines("spec.updateStrategy.partition: 0", "spec.updateStrategy.maxUnavailable: percentage", "spec.updateStrategy.maxSurge: percentage"),
		},
		"pre-download": {
			version: beta,
			patch:   rolling(`inPlaceUpdateStrategy: {imagePreDownloadParallelism: 5%, imagePreDownloadTimeoutSeconds: -1, imagePreDownloadMinUpdatedReadyPods: -1}`),
			faults: lines(rollingPath+"inPlaceUpdateStrategy.imagePreDownloadParallelism: percentage",
				rollingPath+"inPlaceUpdateStrategy.imagePreDownloadTimeoutSeconds: 0", rollingPath+"inPlaceUpdateStrategy.imagePreDownloadMinUpdatedReadyPods: 0"),
		},
		"repeated name": {
			version: beta, patch: `spec: {scaleStrategy: {podsToDelete: [a, a]}}`,
			faults:   lines("spec.scaleStrategy.podsToDelete[1]: duplicated items"),
			warnings: lines("spec.scaleStrategy.podsToDelete[0]: find pod", "spec.scaleStrategy.podsToDelete[1]: find pod"),
		},
		"shapes": {
			version: beta, patch: `spec: {template: {spec: {containers: {}}}, volumeClaimTemplates: [{spec: x}]}`,
			faults: lines("spec.volumeClaimTemplates[0].spec: must be an object", "spec.template.spec.containers: must be a list"),
		},
		"privileged": {
			version: beta, patch: `spec: {template: {spec: {containers: [{securityContext: {privileged: true}}]}}}`,
			faults: lines("spec.template.spec.containers[0].securityContext.privileged: --allow-privileged"),
		},
		"alpha deadline": {version: alpha, patch: `spec: {progressDeadlineSeconds: 5, minReadySeconds: 5}`, faults: lines("spec.progressDeadlineSeconds: greater than minReadySeconds")},

		"beta deadline": {version: beta, patch: `spec: {progressDeadlineSeconds: -1}`, warnings: lines("spec.progressDeadlineSeconds: greater than minReadySeconds")},
		"fractions":     {version: beta, patch: rolling(`partition: 0.5%, maxSurge: 12.5%`), warnings: lines(rollingPath + "maxSurge: honoured")},
		"negative amounts": {
			version: beta, patch: rolling(`partition: -5%, maxUnavailable: -1, maxSurge: 1`),
			warnings: lines(rollingPath+"partition: holds every pod", rollingPath+"maxUnavailable: counts as unset"),
		},
		"negative history": {version: beta, patch: `spec: {revisionHistoryLimit: -1}`, warnings: lines("spec.revisionHistoryLimit: counts as 0")},
		"zero scale limit": {version: beta, patch: `spec: {scaleStrategy: {maxUnavailable: 0}}`, warnings: lines("spec.scaleStrategy.maxUnavailable: no limit")},
		"bad scale limit":  {version: alpha, patch: `spec: {scaleStrategy: {maxUnavailable: few}}`, warnings: lines("spec.scaleStrategy.maxUnavailable: no limit")},
		"name of 52":       {version: beta, patch: `metadata: {name: ` + strings.Repeat("a", 52) + `}`},
		"name of 247":      {version: beta, patch: `metadata: {name: ` + strings.Repeat("a", 247) + `}`, warnings: lines("metadata.name: bare hash")},
		"name of 248":      {version: beta, patch: `metadata: {name: ` + strings.Repeat("a", 248) + `}`, warnings: lines("metadata.name: no pod")},
	} {
		t.Run(name, test.run)
	}
}

func TestUpdate(t *testing.T) {
	const (
		container = "spec.template.spec.containers[0]."
		resized   = `template: {spec: {containers: [{name: app, image: "app:2", resources: {limits: {cpu: 2}}}]}}`
		inPlace   = `updateStrategy: {type: InPlaceOnly}, `
		resizes   = "InPlaceWorkloadVerticalScaling=true"
		broken    = `template: x, updateStrategy: {type: Sideways}`
	)
	for name, test := range map[string]verdictTest{
		"selector": {
			version: beta, old: `spec: {}`, patch: `spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}}`,
			faults: lines("spec.selector: updates to cloneset spec"),
		},
		"in place metadata": {version: alpha, old: `spec: {}`, patch: `spec: {` + inPlace + `template: {metadata: {labels: {a: b}}}}`},
		"resize":            {version: alpha, gates: resizes, old: `spec: {}`, patch: `spec: {` + inPlace + resized + `}`},
		"resize without the gate": {
			version: alpha, old: `spec: {}`, patch: `spec: {` + inPlace + resized + `}`,
			faults: lines(container + "resources.limits.cpu: only allowed to update images"),
		},
		"added resource": {
			version: alpha, gates: resizes, old: `spec: {}`,
			patch:  `spec: {` + inPlace + `template: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}`,
			faults: lines(container + "resources.limits.memory: only allowed to update images"),
		},
		"beta only warns": {
			version: beta, old: `spec: {}`, patch: `spec: {updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceOnly}}, ` + resized + `}`,
			warnings: lines(container + "resources.limits.cpu: only allowed to update images"),
		},
		"finalizer of an invalid set": {version: beta, old: `metadata: {finalizers: [a/b]}, spec: {` + broken + `}`, patch: `spec: {revisionHistoryLimit: 10, ` + broken + `}`},
		"trimming an invalid set": {
			version: alpha, old: `spec: {scaleStrategy: {podsToDelete: [a, b, b]}, ` + broken + `}`, patch: `spec: {scaleStrategy: {podsToDelete: [b, b]}, ` + broken + `}`,
		},
		"emptying the list": {version: alpha, old: `spec: {scaleStrategy: {podsToDelete: [a]}, ` + broken + `}`, patch: `spec: {` + broken + `}`},
		"mending":           {version: alpha, old: `spec: {` + broken + `}`, patch: `spec: {updateStrategy: {type: InPlaceOnly}}`},
		"repeating a known name": {
			version: beta, old: `spec: {scaleStrategy: {podsToDelete: [a, b]}}`, patch: `spec: {scaleStrategy: {podsToDelete: [a, a]}}`,
			faults: lines("spec.scaleStrategy.podsToDelete[1]: duplicated items"),
		},
		"scaling an invalid set": {
			version: beta, old: `spec: {` + broken + `}`, patch: `spec: {replicas: 9, ` + broken + `}`,
			faults: lines("spec.updateStrategy.type: must be", "spec.template: must be an object"),
		},
	} {
		t.Run(name, test.run)
	}
}

func TestWithoutAVerdictFromTheServerTheSetIsAdmittedWithAWarning(t *testing.T) {
	for patch, warnings := range map[string][]string{
		`spec: {replicas: 9}`:                                   nil,
		`spec: {template: {spec: {hostname: a}}}`:               {"spec.template: not checked"},
		`spec: {volumeClaimTemplates: [{metadata: {name: a}}]}`: {"spec.template: not checked"},
		`spec: {scaleStrategy: {podsToDelete: [a]}}`:            {"spec.scaleStrategy.podsToDelete: not checked"},
	} {
		response := validate(t, "", http.StatusForbidden, requestFor(alpha, validWith(patch), jsonOf(valid)))
		if !response.Allowed {
			t.Errorf("%s was refused: %v", patch, response.Result)
		}
		expectLines(t, patch, response.Warnings, warnings)
	}
}
