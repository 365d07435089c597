// Package reviewtest runs tables of manifests through a kind's validator. Its
// stand-in for the API server finds no fault with any template.
package reviewtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/workload/review"
)

const valid = `metadata: {name: web, namespace: shop}, spec: {selector: {matchLabels: {app: web}},
	template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}}`

// Case is one request in v1beta1, and its verdict.
type Case struct {
	Gates string
	// Old and Spec are fields, in YAML, that are merged into a minimal spec. Without Old the set is created.
	Old, Spec string
	// Fault and Warning are "path: phrase". Empty means that there is none.
	Fault, Warning string
	// Answers are the server's bodies, in YAML, by path.
	Answers map[string]string
}

// Run checks each case.
func Run[A, B any](t *testing.T, kind func(features.Gates) review.Kind[A, B], cases map[string]Case) {
	t.Helper()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			gates, err := features.Parse(test.Gates)
			must(t, err)
			validator, err := kind(gates).Validator(review.Options{Gates: gates, Config: &rest.Config{Host: serve(t, test.Answers)}})
			must(t, err)
			var request admission.Request
			request.Kind.Version, request.Operation, request.Object.Raw = "v1beta1", admissionv1.Create, manifest(t, test.Spec)
			if test.Old != "" {
				request.Operation, request.OldObject.Raw = admissionv1.Update, manifest(t, test.Old)
			}
			response := validator.Handle(t.Context(), request)
			var faults []string
			if !response.Allowed {
				if response.Result.Code != http.StatusUnprocessableEntity {
					t.Fatalf("refused with %v", response.Result)
				}
				for _, cause := range response.Result.Details.Causes {
					faults = append(faults, cause.Field+": "+cause.Message)
				}
			}
			expect(t, "faults", faults, test.Fault)
			expect(t, "warnings", response.Warnings, test.Warning)
		})
	}
}

func serve(t *testing.T, answers map[string]string) (url string) {
	bodies := map[string][]byte{}
	for path, fields := range answers {
		bodies[path] = toJSON(t, fields)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch body, found := bodies[request.URL.Path]; {
		case request.Method == http.MethodPost:
			w.WriteHeader(http.StatusCreated)
		case found:
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body) // The verdict shows a failure.
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func expect(t *testing.T, what string, got []string, want string) {
	t.Helper()
	path, phrase, _ := strings.Cut(want, ": ")
	if want == "" && len(got) == 0 || len(got) == 1 && strings.HasPrefix(got[0], path+": ") && strings.Contains(got[0], phrase) {
		return
	}
	t.Errorf("%s:\n got %q\nwant %q", what, got, want)
}

func manifest(t *testing.T, spec string) []byte {
	t.Helper()
	merged, err := jsonpatch.MergePatch(toJSON(t, valid), toJSON(t, "spec: {"+spec+"}"))
	must(t, err)
	return merged
}

func toJSON(t *testing.T, fields string) []byte {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("{" + strings.ReplaceAll(fields, "\t", " ") + "}"))
	must(t, err)
	return encoded
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
